#pragma once

#include "tulle/core/number.h"
#include "tulle/core/tensor.h"

// Comparisons and masks. Results have type bool. Two tensors must be dense, and broadcast; a sparse
// tensor can be compared with a scalar, which acts on its stored values.
namespace tulle {

/// Element by element. NaN is unequal to everything.
Tensor operator==(const Tensor& x, const Tensor& y);
Tensor operator!=(const Tensor& x, const Tensor& y);
Tensor operator<(const Tensor& x, const Tensor& y);
Tensor operator<=(const Tensor& x, const Tensor& y);
Tensor operator>(const Tensor& x, const Tensor& y);
Tensor operator>=(const Tensor& x, const Tensor& y);

Tensor operator==(const Tensor& x, detail::Number y);
Tensor operator!=(const Tensor& x, detail::Number y);
Tensor operator<(const Tensor& x, detail::Number y);
Tensor operator<=(const Tensor& x, detail::Number y);
Tensor operator>(const Tensor& x, detail::Number y);
Tensor operator>=(const Tensor& x, detail::Number y);

inline Tensor operator==(detail::Number x, const Tensor& y) { return y == x; }
inline Tensor operator!=(detail::Number x, const Tensor& y) { return y != x; }
inline Tensor operator<(detail::Number x, const Tensor& y) { return y > x; }
inline Tensor operator<=(detail::Number x, const Tensor& y) { return y >= x; }
inline Tensor operator>(detail::Number x, const Tensor& y) { return y < x; }
inline Tensor operator>=(detail::Number x, const Tensor& y) { return y <= x; }

/// Elementwise, on bool tensors.
Tensor operator&&(const Tensor& x, const Tensor& y);
Tensor operator||(const Tensor& x, const Tensor& y);
Tensor operator!(const Tensor& x);

/// `x` where the bool `condition` holds, and `y` elsewhere. All are dense, and broadcast.
Tensor where(const Tensor& condition, const Tensor& x, const Tensor& y);
Tensor where(const Tensor& condition, const Tensor& x, detail::Number y);
Tensor where(const Tensor& condition, detail::Number x, const Tensor& y);

}  // namespace tulle
