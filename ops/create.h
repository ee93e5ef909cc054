#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "tulle/core/number.h"
#include "tulle/core/tensor.h"

// Making dense tensors.
namespace tulle {

/// A tensor whose elements are unset, for a kernel to fill.
Tensor empty(const Shape& shape, DType dtype = DType::f32, Device device = {});

/// Every element is the same.
Tensor full(const Shape& shape, detail::Number value, DType dtype = DType::f32, Device device = {});
Tensor zeros(const Shape& shape, DType dtype = DType::f32, Device device = {});
Tensor ones(const Shape& shape, DType dtype = DType::f32, Device device = {});

/// A constant of x's shape, type and device. For a sparse x, it lies on the same pattern.
Tensor full_like(const Tensor& x, detail::Number value);
Tensor zeros_like(const Tensor& x);
Tensor ones_like(const Tensor& x);

/// 0, 1, ..., count - 1.
Tensor arange(int64_t count, DType dtype = DType::i64, Device device = {});

namespace detail {
Tensor empty_for(const Shape& shape, DType dtype, size_t value_count);
}

/// A copy of row-major values, on the CPU.
template <class T>
Tensor tensor(const Shape& shape, const std::vector<T>& values) {
  Tensor out = detail::empty_for(shape, kDTypeOf<T>, values.size());
  std::copy(values.begin(), values.end(), out.mutable_data<T>(detail::kOwn));
  return out;
}

}  // namespace tulle
