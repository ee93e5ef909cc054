#pragma once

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

Tensor operator==(const Tensor& x, double y);
Tensor operator!=(const Tensor& x, double y);
Tensor operator<(const Tensor& x, double y);
Tensor operator<=(const Tensor& x, double y);
Tensor operator>(const Tensor& x, double y);
Tensor operator>=(const Tensor& x, double y);

inline Tensor operator==(double x, const Tensor& y) { return y == x; }
inline Tensor operator!=(double x, const Tensor& y) { return y != x; }
inline Tensor operator<(double x, const Tensor& y) { return y > x; }
inline Tensor operator<=(double x, const Tensor& y) { return y >= x; }
inline Tensor operator>(double x, const Tensor& y) { return y < x; }
inline Tensor operator>=(double x, const Tensor& y) { return y <= x; }

/// Elementwise, on bool tensors.
Tensor operator&&(const Tensor& x, const Tensor& y);
Tensor operator||(const Tensor& x, const Tensor& y);
Tensor operator!(const Tensor& x);

/// `x` where the bool `condition` holds, and `y` elsewhere. All are dense, and broadcast.
Tensor where(const Tensor& condition, const Tensor& x, const Tensor& y);
Tensor where(const Tensor& condition, const Tensor& x, double y);
Tensor where(const Tensor& condition, double x, const Tensor& y);

}  // namespace tulle
