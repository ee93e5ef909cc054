#pragma once

#include <string_view>

#include "tulle/core/number.h"
#include "tulle/core/tensor.h"

// Elementwise functions. On a sparse tensor they act on the stored values alone and keep the
// pattern, so cos(a) is not 1 where a has no entry. Those that take x by value may write their
// result over a temporary that nothing else shares.
namespace tulle {

namespace detail {
/// The op of the formula with this name in backends/formulas-inl.h. It uses up x.
Tensor apply_formula(std::string_view name, Tensor& x, double constant = 0);
}  // namespace detail

// For float and complex types.
inline Tensor sin(Tensor x) { return detail::apply_formula("sin", x); }
inline Tensor cos(Tensor x) { return detail::apply_formula("cos", x); }
inline Tensor tan(Tensor x) { return detail::apply_formula("tan", x); }
inline Tensor asin(Tensor x) { return detail::apply_formula("asin", x); }
inline Tensor acos(Tensor x) { return detail::apply_formula("acos", x); }
inline Tensor atan(Tensor x) { return detail::apply_formula("atan", x); }
inline Tensor sinh(Tensor x) { return detail::apply_formula("sinh", x); }
inline Tensor cosh(Tensor x) { return detail::apply_formula("cosh", x); }
inline Tensor tanh(Tensor x) { return detail::apply_formula("tanh", x); }
inline Tensor asinh(Tensor x) { return detail::apply_formula("asinh", x); }
inline Tensor acosh(Tensor x) { return detail::apply_formula("acosh", x); }
inline Tensor atanh(Tensor x) { return detail::apply_formula("atanh", x); }
inline Tensor sqrt(Tensor x) { return detail::apply_formula("sqrt", x); }
inline Tensor pow(Tensor x, double exponent) { return detail::apply_formula("pow", x, exponent); }
inline Tensor exp(Tensor x) { return detail::apply_formula("exp", x); }
/// exp(x) - 1, accurate near 0.
inline Tensor expm1(Tensor x) { return detail::apply_formula("expm1", x); }
inline Tensor log(Tensor x) { return detail::apply_formula("log", x); }
/// log(1 + x), accurate near 0.
inline Tensor log1p(Tensor x) { return detail::apply_formula("log1p", x); }
/// 1 / (1 + exp(-x))
inline Tensor sigmoid(Tensor x) { return detail::apply_formula("sigmoid", x); }

// For float types.
inline Tensor erf(Tensor x) { return detail::apply_formula("erf", x); }
inline Tensor leaky_relu(Tensor x, double negative_slope = 0.01) {
  return detail::apply_formula("leaky_relu", x, negative_slope);
}
/// x above 0, and alpha · (exp(x) - 1) elsewhere.
inline Tensor elu(Tensor x, double alpha = 1) { return detail::apply_formula("elu", x, alpha); }
/// x · Φ(x), with the exact normal distribution.
inline Tensor gelu(Tensor x) { return detail::apply_formula("gelu", x); }
/// log(1 + exp(x)), which does not overflow.
inline Tensor softplus(Tensor x) { return detail::apply_formula("softplus", x); }
inline Tensor log_sigmoid(Tensor x) { return detail::apply_formula("log_sigmoid", x); }

// For float and integer types.
Tensor relu(Tensor x);
inline Tensor relu6(Tensor x) { return detail::apply_formula("relu6", x); }
/// A bound may be infinite.
Tensor clamp(const Tensor& x, detail::Number low, detail::Number high);

// For all numbers.
inline Tensor neg(Tensor x) { return detail::apply_formula("neg", x); }
inline Tensor operator-(const Tensor& x) { return neg(x); }
inline Tensor square(Tensor x) { return detail::apply_formula("square", x); }
/// Real, for a complex x too.
inline Tensor abs(Tensor x) { return detail::apply_formula("abs", x); }
/// x / |x|, or 0.
Tensor sign(const Tensor& x);
/// factor · x + bias, or factor · (x + bias).
Tensor scale(const Tensor& x, double factor, double bias = 0, bool bias_after_scale = true);
/// Of type bool.
Tensor isnan(const Tensor& x);
Tensor conj(const Tensor& x);
Tensor real(const Tensor& x);
Tensor imag(const Tensor& x);

/// real + i · imag, from f32 or f64 parts.
Tensor make_complex(const Tensor& real, const Tensor& imag);

}  // namespace tulle
