#pragma once

#include <type_traits>

#include "tulle/core/registry.h"

namespace tulle {

namespace detail {

/// (from, to): writes `from` into the view `to`, broadcast to its shape and converted to its type.
inline constinit const Op<void(const Tensor&, const Tensor&)> kCopy("copy", Views::accepted);

/// `x` with its elements in row-major order and in the given type: `x` itself if they already are.
/// Not recorded on a tape.
Tensor packed(const Tensor& x, DType dtype);
inline Tensor packed(const Tensor& x) { return packed(x, x.dtype()); }

/// The same, but always in new storage.
Tensor copy_of(const Tensor& x, DType dtype);

/// The registry key that an op's arguments give.
class DispatchKey {
 public:
  template <class... Args>
  explicit DispatchKey(const Args&... args) {
    (add(args), ...);
  }

  Device device;
  Layouts layouts;
  DType dtype = DType::f32;

 private:
  void add(const Tensor& x);
  template <class Other>
  void add(const Other&) {}

  int tensors_ = 0;
};

inline Tensor without_view(const Tensor& x) { return x.defined() ? packed(x) : x; }
template <class Other>
const Other& without_view(const Other& argument) {
  return argument;  // NOLINT(bugprone-return-const-ref-from-parameter): used within the dispatch.
}

}  // namespace detail

/// Runs the kernel for the arguments. The first tensor gives the device and the type, and the first
/// two give the layouts. Throws, and lists the kernels that exist, if there is none.
template <class Result, class... Args>
Result dispatch(const Op<Result(Args...)>& op, std::type_identity_t<Args>... args) {
  const detail::DispatchKey key(args...);
  const detail::Kernel& kernel =
      op.find(typeid(Result(Args...)), key.device.backend(), key.layouts, key.dtype);
  const auto caller =
      reinterpret_cast<Result (*)(detail::ErasedFunction, Device, Args...)>(kernel.caller);
  if (op.views() == Views::accepted) return caller(kernel.function, key.device, args...);
  return caller(kernel.function, key.device, detail::without_view(args)...);
}

}  // namespace tulle
