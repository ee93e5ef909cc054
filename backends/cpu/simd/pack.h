#pragma once

// A SIMD vector with operators.

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <complex>
#include <type_traits>

#include "tulle/backends/convert.h"
#include "tulle/backends/cpu/kernels.h"
#include "tulle/backends/cpu/simd/target.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// As many numbers of the compute type T as fill a vector. Complex ones lie interleaved, as they do
/// in memory. Loads and stores convert half types.
template <class T>
struct Pack {
  static constexpr int64_t kParts = ComplexNumber<T> ? 2 : 1;
  using Lane = TypeOf<real_type(kDTypeOf<T>)>;
  using Tag = hn::ScalableTag<Lane>;
  using Vector = hn::Vec<Tag>;
  static constexpr int64_t kLanes = hn::MaxLanes(Tag()) / kParts;

  Vector v;

  Pack() = default;  // Trivial, so that `{}` gives zeros with no call across targets.
  HWY_INLINE explicit Pack(Vector vector) : v(vector) {}
  HWY_INLINE Pack(double constant)  // NOLINT(google-explicit-constructor)
      : Pack(splat(convert<T>(constant))) {}

  HWY_INLINE static Pack splat(T x) {
    if constexpr (ComplexNumber<T>) {
      return Pack(hn::OddEven(hn::Set(Tag(), x.imag()), hn::Set(Tag(), x.real())));
    } else {
      return Pack(hn::Set(Tag(), x));
    }
  }

  /// The first `count` values; the other lanes are 0.
  template <class Stored>
  HWY_INLINE static Pack load(const Stored* from, int64_t count = kLanes) {
    if constexpr (kConvertsByLane<Stored>) {
      std::array<float, kLanes> wide{};
      std::copy_n(from, count, wide.begin());
      return load(wide.data());
    }
    const hn::Rebind<StoredLane<Stored>, Tag> tag;
    const auto* lanes = reinterpret_cast<const StoredLane<Stored>*>(from);
    const auto loaded =
        count == kLanes ? hn::LoadU(tag, lanes) : hn::LoadN(tag, lanes, count * kParts);
    if constexpr (std::is_same_v<StoredLane<Stored>, Lane>) {
      return Pack(loaded);
    } else {
      return Pack(hn::PromoteTo(Tag(), loaded));
    }
  }

  template <class Stored>
  HWY_INLINE void store(Stored* to, int64_t count = kLanes) const {
    if constexpr (kConvertsByLane<Stored>) {
      std::array<float, kLanes> wide;
      store(wide.data());
      std::copy_n(wide.begin(), count, to);
      return;
    }
    const hn::Rebind<StoredLane<Stored>, Tag> tag;
    auto* lanes = reinterpret_cast<StoredLane<Stored>*>(to);
    hn::Vec<decltype(tag)> stored;
    if constexpr (std::is_same_v<StoredLane<Stored>, Lane>) {
      stored = v;
    } else {
      stored = hn::DemoteTo(tag, v);
    }
    if (count == kLanes) return hn::StoreU(stored, tag, lanes);
    hn::StoreN(stored, tag, lanes, count * kParts);
  }

  /// The first `count` lanes, and then those of `rest`.
  HWY_INLINE Pack first(int64_t count, Pack rest) const {
    return Pack(hn::IfThenElse(hn::FirstN(Tag(), count * kParts), v, rest.v));
  }

  /// The sum of the lanes.
  HWY_INLINE T sum() const {
    if constexpr (ComplexNumber<T>) {
      const Vector zero = hn::Zero(Tag());
      return {hn::ReduceSum(Tag(), hn::OddEven(zero, v)),
              hn::ReduceSum(Tag(), hn::OddEven(v, zero))};
    } else {
      return hn::ReduceSum(Tag(), v);
    }
  }

 private:
  // SSE2 has no instruction for f16, and Highway's stand-in knows no infinity or NaN.
  template <class Stored>
  static constexpr bool kConvertsByLane = HWY_TARGET == HWY_SSE2 && std::is_same_v<Stored, Float16>;

  template <class Stored>
  using StoredLane =
      std::conditional_t<std::is_same_v<Stored, Float16>, hwy::float16_t,
                         std::conditional_t<std::is_same_v<Stored, BFloat16>, hwy::bfloat16_t,
                                            TypeOf<real_type(kDTypeOf<Stored>)>>>;
};

/// The pack that values stored as T are computed in.
template <class T>
using PackOf = Pack<ComputeType<T>>;

/// The result of comparing packs.
template <class T>
struct Mask {
  hn::Mask<typename Pack<T>::Tag> m;

  HWY_INLINE Mask operator!() const { return {hn::Not(m)}; }
  HWY_INLINE bool any() const { return !hn::AllFalse(typename Pack<T>::Tag(), m); }
  HWY_INLINE bool all() const { return hn::AllTrue(typename Pack<T>::Tag(), m); }
};

/// A parameter that takes a pack or a double, and leaves T to be deduced elsewhere.
template <class T>
using Operand = std::type_identity_t<Pack<T>>;

template <class T>
HWY_INLINE Pack<T> where(Mask<T> test, Operand<T> a, Operand<T> b) {
  return Pack<T>(hn::IfThenElse(test.m, a.v, b.v));
}

template <class T>
HWY_INLINE auto multiply_lanes(Pack<T> a, Pack<T> b) {
  if constexpr (ComplexNumber<T>) {
    return hn::MulComplex(a.v, b.v);
  } else {
    return hn::Mul(a.v, b.v);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TULLE_PACK_OPERATOR(Result, op, expression)        \
  template <class T>                                       \
  HWY_INLINE Result<T> operator op(Pack<T> a, Pack<T> b) { \
    return Result<T>{expression};                          \
  }                                                        \
  template <class T>                                       \
  HWY_INLINE Result<T> operator op(Pack<T> a, double b) {  \
    return a op Pack<T>(b);                                \
  }                                                        \
  template <class T>                                       \
  HWY_INLINE Result<T> operator op(double a, Pack<T> b) {  \
    return Pack<T>(a) op b;                                \
  }
// NOLINTEND(bugprone-macro-parentheses)
TULLE_PACK_OPERATOR(Pack, +, hn::Add(a.v, b.v))
TULLE_PACK_OPERATOR(Pack, -, hn::Sub(a.v, b.v))
TULLE_PACK_OPERATOR(Pack, *, multiply_lanes(a, b))
TULLE_PACK_OPERATOR(Pack, /, hn::Div(a.v, b.v))
TULLE_PACK_OPERATOR(Mask, ==, hn::Eq(a.v, b.v))
TULLE_PACK_OPERATOR(Mask, !=, hn::Not(hn::Eq(a.v, b.v)))  // Highway's Ne is false for NaN.
TULLE_PACK_OPERATOR(Mask, <, hn::Lt(a.v, b.v))
TULLE_PACK_OPERATOR(Mask, <=, hn::Le(a.v, b.v))
TULLE_PACK_OPERATOR(Mask, >, hn::Gt(a.v, b.v))
TULLE_PACK_OPERATOR(Mask, >=, hn::Ge(a.v, b.v))
#undef TULLE_PACK_OPERATOR

template <class T>
HWY_INLINE Pack<T> operator-(Pack<T> x) {
  return Pack<T>(hn::Neg(x.v));
}

/// a · b + c
template <class T>
HWY_INLINE Pack<T> multiply_add(Pack<T> a, Pack<T> b, Pack<T> c) {
  if constexpr (ComplexNumber<T>) {
    return a * b + c;
  } else {
    return Pack<T>(hn::MulAdd(a.v, b.v, c.v));
  }
}

/// Calls `body(i, count)` for the packs that cover [begin, end). Only the last may be short.
template <class P, class Body>
HWY_INLINE void for_each_pack(int64_t begin, int64_t end, const Body& body) {
  for (; begin + P::kLanes <= end; begin += P::kLanes) body(begin, P::kLanes);
  if (begin < end) body(begin, end - begin);
}

/// Calls `body(i)` for i from 0 to N - 1, unrolled, so that an array indexed by i stays in
/// registers.
template <int N, class Body>
HWY_INLINE void unrolled(const Body& body) {
#pragma GCC unroll 32
  for (int i = 0; i < N; ++i) body(i);
}

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

/// For lambdas that handle packs, which must share their function's target and be inlined into it.
#define TULLE_INLINE HWY_ATTR __attribute__((always_inline))
