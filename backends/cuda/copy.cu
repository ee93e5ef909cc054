#include "tulle/backends/cuda/any_array.h"
#include "tulle/backends/cuda/launch.cuh"
#include "tulle/backends/walk.h"

namespace tulle::internal::cuda {
namespace {

template <class To>
void copy(CudaContext& context, const Tensor& from, const Tensor& to) {
  const Walk<2> walk(to.shape(), {&from, &to});
  const AnyArray source(from);
  Stored<To>* target = Array<To>(to).data();
  for_each(context, to.numel(), [=] TULLE_DEVICE(int64_t i) {
    const std::array<int64_t, 2> at = walk.offsets(i);
    target[at[1]] = source.get<Stored<To>, kAllTypes>(at[0]);
  });
}

template <class T>
void fill(CudaContext& context, const Tensor& out, double value) {
  Stored<T>* target = Array<T>(out).data();
  const auto element = convert<Stored<T>>(value);
  for_each(context, out.numel(), [=] TULLE_DEVICE(int64_t i) { target[i] = element; });
}

void Copy(CudaContext& context, const Tensor& from, const Tensor& to) {
  visit<kAllTypes>(to.dtype(), [&]<class To>() { copy<To>(context, from, to); });
}

void Fill(CudaContext& context, const Tensor& out, double value) {
  visit<kAllTypes>(out.dtype(), [&]<class T>() { fill<T>(context, out, value); });
}

}  // namespace

void register_copy() {
  register_kernel(kCopy, "Copy", kDense, kAllTypes, Copy);
  register_kernel(kFill, "Fill", kDense, kAllTypes, Fill);
}

}  // namespace tulle::internal::cuda
