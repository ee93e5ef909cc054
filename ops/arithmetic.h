#pragma once

#include "tulle/core/number.h"
#include "tulle/core/tensor.h"

// Elementwise arithmetic. Operands have one type, and broadcast as in NumPy. A result that is
// sparse has the layout of its first sparse operand.
namespace tulle {

/// Two sparse tensors give the union of their patterns. Sparse with dense gives a dense tensor.
Tensor add(const Tensor& x, const Tensor& y);
Tensor subtract(const Tensor& x, const Tensor& y);

/// Two sparse tensors give the intersection of their patterns. Sparse with dense keeps the pattern.
Tensor multiply(const Tensor& x, const Tensor& y);

/// Two sparse tensors need equal patterns. Sparse with dense keeps the pattern.
Tensor divide(const Tensor& x, const Tensor& y);

/// Of dense tensors. NaN wins, and a tie shares the gradient.
Tensor maximum(const Tensor& x, const Tensor& y);
Tensor minimum(const Tensor& x, const Tensor& y);

inline Tensor operator+(const Tensor& x, const Tensor& y) { return add(x, y); }
inline Tensor operator-(const Tensor& x, const Tensor& y) { return subtract(x, y); }
inline Tensor operator*(const Tensor& x, const Tensor& y) { return multiply(x, y); }
inline Tensor operator/(const Tensor& x, const Tensor& y) { return divide(x, y); }

/// Adding a scalar to a sparse tensor throws; `scale` adds one to the stored values.
Tensor operator+(const Tensor& x, detail::Number y);
Tensor operator-(const Tensor& x, detail::Number y);
Tensor operator-(detail::Number x, const Tensor& y);
Tensor operator*(const Tensor& x, detail::Number y);
Tensor operator/(const Tensor& x, double y);
Tensor operator/(double x, const Tensor& y);
inline Tensor operator+(detail::Number x, const Tensor& y) { return y + x; }
inline Tensor operator*(detail::Number x, const Tensor& y) { return y * x; }

namespace detail {
Tensor& update(Tensor& handle, const Tensor& value);
}

/// These point the handle at a new tensor, and change no data. A parameter needs `assign`.
template <class Other>
Tensor& operator+=(Tensor& x, const Other& y) {
  return detail::update(x, x + y);
}
template <class Other>
Tensor& operator-=(Tensor& x, const Other& y) {
  return detail::update(x, x - y);
}
template <class Other>
Tensor& operator*=(Tensor& x, const Other& y) {
  return detail::update(x, x * y);
}
template <class Other>
Tensor& operator/=(Tensor& x, const Other& y) {
  return detail::update(x, x / y);
}

}  // namespace tulle
