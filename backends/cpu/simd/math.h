#pragma once

// The vocabulary of formulas, on packs.

#include <hwy/contrib/math/math-inl.h>

#include <limits>
#include <numbers>

#include "tulle/backends/cpu/simd/pack.h"
#include "tulle/backends/map.h"

// sleef.h hides a function unless the whole file is compiled for its instruction set, so they are
// declared here.
#if HWY_TARGET == HWY_AVX3
#define TULLE_SLEEF_F32(name, ulps) Sleef_##name##f16_##ulps##avx512f
#define TULLE_SLEEF_F64(name, ulps) Sleef_##name##d8_##ulps##avx512f
#elif HWY_TARGET == HWY_AVX2
#define TULLE_SLEEF_F32(name, ulps) Sleef_##name##f8_##ulps##avx2
#define TULLE_SLEEF_F64(name, ulps) Sleef_##name##d4_##ulps##avx2
#else
#define TULLE_SLEEF_F32(name, ulps) Sleef_##name##f4_##ulps##sse2
#define TULLE_SLEEF_F64(name, ulps) Sleef_##name##d2_##ulps##sse2
#endif

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {

using RawF32 = decltype(Pack<float>::Vector::raw);
using RawF64 = decltype(Pack<double>::Vector::raw);

// u10 is within 1 ulp, and u35 within 3.5.
#define TULLE_FROM_SLEEF(function, name, ulps)           \
  extern "C" RawF32 TULLE_SLEEF_F32(name, ulps)(RawF32); \
  extern "C" RawF64 TULLE_SLEEF_F64(name, ulps)(RawF64); \
  HWY_INLINE Pack<float> function(Pack<float> x) {       \
    x.v.raw = TULLE_SLEEF_F32(name, ulps)(x.v.raw);      \
    return x;                                            \
  }                                                      \
  HWY_INLINE Pack<double> function(Pack<double> x) {     \
    x.v.raw = TULLE_SLEEF_F64(name, ulps)(x.v.raw);      \
    return x;                                            \
  }
TULLE_FROM_SLEEF(acos, acos, u35)
TULLE_FROM_SLEEF(asin, asin, u35)
TULLE_FROM_SLEEF(atan, atan, u35)
TULLE_FROM_SLEEF(atanh, atanh, u10)
TULLE_FROM_SLEEF(cos, cos, u35)
TULLE_FROM_SLEEF(erf, erf, u10)
TULLE_FROM_SLEEF(log, log, u35)
TULLE_FROM_SLEEF(sin, sin, u35)
TULLE_FROM_SLEEF(tan, tan, u35)
TULLE_FROM_SLEEF(tanh, tanh, u35)
TULLE_FROM_SLEEF(any_exp, exp, u10)
TULLE_FROM_SLEEF(moderate_acosh, acosh, u10)
TULLE_FROM_SLEEF(moderate_asinh, asinh, u10)
TULLE_FROM_SLEEF(moderate_cosh, cosh, u35)
TULLE_FROM_SLEEF(moderate_sinh, sinh, u35)
#undef TULLE_FROM_SLEEF

extern "C" RawF32 TULLE_SLEEF_F32(pow, u10)(RawF32, RawF32);
extern "C" RawF64 TULLE_SLEEF_F64(pow, u10)(RawF64, RawF64);

template <class T>
HWY_INLINE Pack<T> pow(Pack<T> x, double exponent) {
  if constexpr (std::is_same_v<T, float>) {
    x.v.raw = TULLE_SLEEF_F32(pow, u10)(x.v.raw, Pack<T>(exponent).v.raw);
  } else {
    x.v.raw = TULLE_SLEEF_F64(pow, u10)(x.v.raw, Pack<T>(exponent).v.raw);
  }
  return x;
}

template <class T>
HWY_INLINE Pack<T> conj(Pack<T> x) {
  return x;
}

template <class T>
HWY_INLINE Pack<T> magnitude(Pack<T> x) {
  return Pack<T>(hn::Abs(x.v));
}

template <class T>
HWY_INLINE Pack<T> sign(Pack<T> x) {
  return where(x > 0, 1, where(x < 0, -1, x));
}

template <class T>
HWY_INLINE Pack<T> sqrt(Pack<T> x) {
  return Pack<T>(hn::Sqrt(x.v));
}

/// `moderate`, or `far()` in the lanes where that does not hold. Few packs have such a lane.
template <class T, class Far>
HWY_INLINE Pack<T> unless_far(Pack<T> moderate, Mask<T> is_far, const Far& far) {
  return HWY_UNLIKELY(is_far.any()) ? where(is_far, far(), moderate) : moderate;
}

/// 2ⁿ · exp(r), by Taylor's series. Softmax needs it inline, and leaving overflow and subnormal
/// results to SLEEF keeps it short.
template <class T>
HWY_INLINE Pack<T> exp(Pack<T> x) {
  using P = Pack<T>;
  constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
  constexpr double kRounder = 1.5 * (int64_t{1} << kFractionBits);  // Leaves n in the low bits.
  // ln 2 in two parts, the first so short that its product with n is exact.
  constexpr double kHigh = 355.0 / 512;
  constexpr auto kLow = static_cast<double>(std::numbers::ln2_v<long double> - kHigh);
  const P rounded = multiply_add(x, P(std::numbers::log2e), P(kRounder));
  const P n = rounded - kRounder;
  const P r = multiply_add(n, P(-kLow), multiply_add(n, P(-kHigh), x));

  constexpr int kDegree = sizeof(T) == 4 ? 7 : 13;
  constexpr auto kTerms = [] {
    std::array<double, kDegree + 1> terms = {1};
    for (int i = 1; i <= kDegree; ++i) terms[i] = terms[i - 1] / i;
    return terms;
  }();
  P series(kTerms[kDegree]);
  unrolled<kDegree>(
      [&](int i) TULLE_INLINE { series = multiply_add(series, r, P(kTerms[kDegree - 1 - i])); });

  const hn::RebindToUnsigned<typename P::Tag> bits;
  const auto scaled = hn::Add(hn::BitCast(bits, series.v),
                              hn::ShiftLeft<kFractionBits>(hn::BitCast(bits, rounded.v)));
  return unless_far(P(hn::BitCast(typename P::Tag(), scaled)),
                    !(magnitude(x) < (sizeof(T) == 4 ? 86 : 700)),
                    [&]() TULLE_INLINE { return any_exp(x); });
}

// SLEEF's versions of these overflow early. Out there, each is a simpler function to rounding.

template <class T>
HWY_INLINE Pack<T> half_exp(Pack<T> x) {
  const Pack<T> root = exp(x * 0.5);
  return root * 0.5 * root;
}

template <class T>
HWY_INLINE Pack<T> cosh(Pack<T> x) {
  return unless_far(moderate_cosh(x), magnitude(x) > 80,
                    [&]() TULLE_INLINE { return half_exp(magnitude(x)); });
}

template <class T>
HWY_INLINE Pack<T> sinh(Pack<T> x) {
  return unless_far(moderate_sinh(x), magnitude(x) > 80,
                    [&]() TULLE_INLINE { return sign(x) * half_exp(magnitude(x)); });
}

template <class T>
HWY_INLINE Pack<T> acosh(Pack<T> x) {
  return unless_far(moderate_acosh(x), x > 1e18,
                    [&]() TULLE_INLINE { return log(x) + std::numbers::ln2; });
}

template <class T>
HWY_INLINE Pack<T> asinh(Pack<T> x) {
  return unless_far(moderate_asinh(x), magnitude(x) > 1e18, [&]() TULLE_INLINE {
    return sign(x) * (log(magnitude(x)) + std::numbers::ln2);
  });
}

// These two build on Highway's, which are inline where SLEEF's are calls.

template <class T>
HWY_INLINE Pack<T> expm1(Pack<T> x) {
  const Pack<T> moderate(hn::Expm1(typename Pack<T>::Tag(), x.v));
  return unless_far(where(x == 0, x, moderate), !(x < 80),
                    [&]() TULLE_INLINE { return any_exp(x); });
}

/// The logarithm of 1 + x as rounded, plus the slope times what rounding lost.
template <class T>
HWY_INLINE Pack<T> log1p(Pack<T> x) {
  const Pack<T> sum = 1 + x;
  const Pack<T> moderate = Pack<T>(hn::Log(typename Pack<T>::Tag(), sum.v)) + (x - (sum - 1)) / sum;
  return unless_far(where(sum == 1, x, moderate), !(where(sum > 0, sum, 1e18) < 1e18),
                    [&]() TULLE_INLINE { return log(sum); });
}

/// For gelu, which needs only a small absolute error, and is several times faster for it than with
/// SLEEF's erf. Formula 7.1.26 of Abramowitz and Stegun, good to 1.5e-7.
HWY_INLINE Pack<float> normal_cdf(Pack<float> x) {
  using P = Pack<float>;
  const P t = 1 / multiply_add(magnitude(x), P(0.3275911 / std::numbers::sqrt2), P(1));
  P series(1.061405429);
  for (const double coefficient : {-1.453152027, 1.421413741, -0.284496736, 0.254829592}) {
    series = multiply_add(series, t, P(coefficient));
  }
  const P tail = series * t * exp(x * x * -0.5) * 0.5;
  return where(x < 0, tail, 1 - tail);
}

namespace formulas {
#include "tulle/backends/formulas-inl.h"
#include "tulle/backends/optimizer-inl.h"
#include "tulle/backends/sums-inl.h"
// It builds on the formulas.
#include "tulle/backends/aggregation-inl.h"
}  // namespace formulas

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
