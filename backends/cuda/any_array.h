#pragma once

#include "tulle/backends/cuda/kernels.h"

namespace tulle::internal::cuda {

/// Elements whose type is known only when the kernel runs. Every lane takes the same branch, so
/// that costs little, and one kernel serves many types, which keeps the build short.
class AnyArray {
 public:
  AnyArray() = default;
  explicit AnyArray(const Tensor& x) : data_(x.mutable_data<std::byte>(kOwn)), dtype_(x.dtype()) {}

  /// The tensor's type must be among `types`.
  template <class To, DTypes types>
  TULLE_PORTABLE To get(int64_t i) const {
    To value{};
    with_type<types>([&](auto* elements) { value = convert<To>(elements[i]); });
    return value;
  }

  template <DTypes types, class From>
  TULLE_PORTABLE void set(int64_t i, From value) const {
    with_type<types>([&]<class T>(T* elements) { elements[i] = convert<T>(value); });
  }

 private:
  template <DTypes types, size_t index>
  static constexpr bool kHas = types.contains(static_cast<DType>(index));

  template <DTypes types, size_t index = 0, class Use>
  TULLE_PORTABLE void with_type(const Use& use) const {
    if constexpr (index < kDTypeCount) {
      if constexpr (kHas<types, index>) {
        constexpr auto kCandidate = static_cast<DType>(index);
        if (dtype_ == kCandidate) return use(reinterpret_cast<Stored<TypeOf<kCandidate>>*>(data_));
      }
      with_type<types, index + 1>(use);
    }
  }

  std::byte* data_ = nullptr;
  DType dtype_ = DType::f32;
};

}  // namespace tulle::internal::cuda
