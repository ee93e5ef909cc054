#pragma once

#include <cmath>
#include <complex>
#include <type_traits>

#include "tulle/backends/convert.h"

namespace tulle::internal {

template <class T>
struct Scalar;

/// The result of comparing Scalars.
template <class T>
struct Truth {
  bool value;

  TULLE_PORTABLE friend Scalar<T> where(Truth test, Scalar<T> a, Scalar<T> b) {
    return test.value ? a : b;
  }
};

#define TULLE_SCALAR_ARITHMETIC(op)                                    \
  TULLE_PORTABLE friend Scalar operator op(Scalar a, Scalar b) {       \
    return of(static_cast<T>(wrapping(a.value) op wrapping(b.value))); \
  }
// A real factor acts on each part of a complex number, or an infinite part would make the other
// NaN.
#define TULLE_SCALAR_SCALING(op)                                    \
  TULLE_PORTABLE friend Scalar operator op(Scalar a, double b) {    \
    if constexpr (ComplexNumber<T>) {                               \
      return of(a.value op static_cast<typename T::value_type>(b)); \
    } else {                                                        \
      return a op Scalar(b);                                        \
    }                                                               \
  }
#define TULLE_SCALAR_COMPARISON(op) \
  TULLE_PORTABLE friend Truth<T> operator op(Scalar a, Scalar b) { return {a.value op b.value}; }
#define TULLE_SCALAR_FUNCTION(name)             \
  TULLE_PORTABLE friend Scalar name(Scalar x) { \
    using std::name;                            \
    return of(T(name(x.value)));                \
  }

/// One number, with the vocabulary of formulas. The GPU runs them on these, and so does the CPU
/// for complex types. A double beside one takes its type, so f32 arithmetic stays f32.
template <class T>
struct Scalar {
  T value;

  Scalar() = default;
  TULLE_PORTABLE Scalar(double constant)  // NOLINT(google-explicit-constructor)
      : value(convert<T>(constant)) {}
  TULLE_PORTABLE static Scalar of(T value) {
    Scalar x;
    x.value = value;
    return x;
  }

  TULLE_SCALAR_ARITHMETIC(+)
  TULLE_SCALAR_ARITHMETIC(-)
  TULLE_SCALAR_ARITHMETIC(*)
  TULLE_SCALAR_ARITHMETIC(/)
  TULLE_SCALAR_SCALING(*)
  TULLE_SCALAR_SCALING(/)
  TULLE_PORTABLE friend Scalar operator-(Scalar x) {
    return of(static_cast<T>(-wrapping(x.value)));
  }

  TULLE_SCALAR_COMPARISON(==)
  TULLE_SCALAR_COMPARISON(!=)
  TULLE_SCALAR_COMPARISON(<)
  TULLE_SCALAR_COMPARISON(<=)
  TULLE_SCALAR_COMPARISON(>)
  TULLE_SCALAR_COMPARISON(>=)

  TULLE_SCALAR_FUNCTION(acos)
  TULLE_SCALAR_FUNCTION(acosh)
  TULLE_SCALAR_FUNCTION(asin)
  TULLE_SCALAR_FUNCTION(asinh)
  TULLE_SCALAR_FUNCTION(atan)
  TULLE_SCALAR_FUNCTION(atanh)
  TULLE_SCALAR_FUNCTION(cos)
  TULLE_SCALAR_FUNCTION(cosh)
  TULLE_SCALAR_FUNCTION(erf)
  TULLE_SCALAR_FUNCTION(exp)
  TULLE_SCALAR_FUNCTION(log)
  TULLE_SCALAR_FUNCTION(sin)
  TULLE_SCALAR_FUNCTION(sinh)
  TULLE_SCALAR_FUNCTION(sqrt)
  TULLE_SCALAR_FUNCTION(tan)
  TULLE_SCALAR_FUNCTION(tanh)

  TULLE_PORTABLE friend Scalar pow(Scalar x, double exponent) {
    using std::pow;
    if constexpr (ComplexNumber<T>) {
      if (exponent == 0) return 1;
      if (x.value == T(0) && exponent > 0) return 0;
      return of(pow(x.value, static_cast<typename T::value_type>(exponent)));
    } else {
      return of(pow(x.value, static_cast<T>(exponent)));
    }
  }

  TULLE_PORTABLE friend Scalar expm1(Scalar x) {
    if constexpr (ComplexNumber<T>) {
      return magnitude(x).value.real() < 1 ? 2 * exp(x * 0.5) * sinh(x * 0.5) : exp(x) - 1;
    } else {
      return of(std::expm1(x.value));
    }
  }

  TULLE_PORTABLE friend Scalar log1p(Scalar x) {
    if constexpr (ComplexNumber<T>) {
      const Scalar sum = x + 1;
      if (!(magnitude(x).value.real() < 0.5)) return log(sum);
      // The quotient undoes the rounding of the sum.
      return where(sum == 1, x, log(sum) * (x / (sum - 1)));
    } else {
      return of(std::log1p(x.value));
    }
  }

  /// The absolute value, in the same type.
  TULLE_PORTABLE friend Scalar magnitude(Scalar x) {
    if constexpr (std::is_integral_v<T>) {
      return x.value < 0 ? -x : x;
    } else {
      using std::abs;
      return of(T(abs(x.value)));
    }
  }

  TULLE_PORTABLE friend Scalar sign(Scalar x) {
    if constexpr (ComplexNumber<T>) {
      return x.value == T(0) ? x : of(x.value / magnitude(x).value.real());
    } else {
      return where(x > 0, 1, where(x < 0, -1, x));
    }
  }

  TULLE_PORTABLE friend Scalar conj(Scalar x) {
    if constexpr (ComplexNumber<T>) x.value = T(x.value.real(), -x.value.imag());
    return x;
  }

  TULLE_PORTABLE friend Scalar times_i(Scalar x) { return of(T(-x.value.imag(), x.value.real())); }

 private:
  // Integers wrap around on overflow, as they do in SIMD lanes.
  TULLE_PORTABLE static auto wrapping(T x) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<std::make_unsigned_t<T>>(x);
    } else {
      return x;
    }
  }
};

#undef TULLE_SCALAR_ARITHMETIC
#undef TULLE_SCALAR_COMPARISON
#undef TULLE_SCALAR_FUNCTION
#undef TULLE_SCALAR_SCALING

}  // namespace tulle::internal
