#include "tulle/core/dispatch.h"

#include "tulle/core/capture.h"
#include "tulle/core/check.h"

namespace tulle {

using namespace internal;

Tensor detail::copy_of(const Tensor& x, DType dtype) {
  const Tensor values = x.stored_values();
  const Tensor copy = Tensor::allocate(values.shape(), dtype, x.device());
  dispatch(kCopy, values, copy);
  return x.with_stored_values(copy);
}

Tensor detail::packed(const Tensor& x, DType dtype) {
  return x.is_contiguous() && x.dtype() == dtype ? x : copy_of(x, dtype);
}

void detail::DispatchKey::add(const Tensor& x) {
  // A kernel may read on other threads, or through its pointers for writing.
  if (x.defined() && x.storage()->version() != 0) x.data<std::byte>();
  if (tensors_ == 0) {
    device = x.device();
    dtype = x.dtype();
    layouts.first = x.layout();
    if (const Capture* capture = Capture::current(); capture && capture->device() != device) {
      Capture::forbid("run an op on another device");
    }
  } else if (x.defined()) {
    require(x.device() == device, "devices differ, {} and {}; move one with .to(device)", device,
            x.device());
    if (tensors_ == 1) layouts.second = x.layout();
  }
  ++tensors_;
}

}  // namespace tulle
