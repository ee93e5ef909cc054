#include "tulle/backends/cpu/simd/dots.h"
#include "tulle/backends/cpu/simd/strip.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

template <class T>
HWY_INLINE PackOf<T> length_of(const Strip<PackOf<T>>& strip, const T* in) {
  using P = PackOf<T>;
  P unit = 1;
  for (bool is_scaled = false;; is_scaled = true) {
    const P squares = strip.template fold<Total>([&](int64_t at, int64_t lanes) TULLE_INLINE {
      const P value = P::load(in + at, lanes) * unit;
      return value * value;
    });
    if (is_scaled) return sqrt(squares) / unit;
    unit = formulas::unit_for<ComputeType<T>>(squares).first(strip.lanes(), 1);
    if ((unit == 1).all()) return sqrt(squares);
  }
}

// If the sum overflows, the terms are divided first.
template <class T>
HWY_INLINE PackOf<T> quotient_of(const Strip<PackOf<T>>& strip, const T* in, double divisor) {
  using P = PackOf<T>;
  const auto by = hn::Set(typename P::Tag(), static_cast<P::Lane>(divisor));
  const P sum = strip.template fold_values<Total>(in);
  const auto is_finite = hn::IsFinite(sum.v);
  if (hn::AllTrue(typename P::Tag(), is_finite)) return P(hn::Div(sum.v, by));
  const P safe = strip.template fold<Total>([&](int64_t at, int64_t lanes) TULLE_INLINE {
    return P(hn::Div(P::load(in + at, lanes).v, by));
  });
  return P(hn::IfThenElse(is_finite, hn::Div(sum.v, by), safe.v));
}

template <class Fold, class T>
void fold_segments(const T* in, ComputeType<T>* out, const Extents& extents, int64_t width,
                   Divisor divisor) {
  using P = PackOf<T>;
  for_each_strip<P>(extents, width, [&](const Strip<P>& strip, int64_t at) TULLE_INLINE {
    const auto store = [&](P result) TULLE_INLINE { result.store(out + at, strip.results()); };
    if (strip.length() == 0) return store(P());
    if constexpr (std::is_same_v<Fold, Length>) {
      store(length_of(strip, in));
    } else {
      if constexpr (std::is_same_v<Fold, Total> && is_inexact(kDTypeOf<T>)) {
        if (divisor.value != 1) return store(quotient_of(strip, in, divisor.of(strip.length())));
      }
      store(strip.template fold_values<Fold>(in));
    }
  });
}

// Adding up one pack's lanes costs more than reading a short row, so rows go a pack at a time.
template <class T>
void sum_short_rows(const T* in, ComputeType<T>* out, int64_t rows, int64_t length,
                    double divisor) {
  using P = PackOf<T>;
  parallel_for(rows, grain_for(length), [=](int64_t begin, int64_t end) HWY_ATTR HWY_FLATTEN {
    for_each_pack<P>(begin, end, [&](int64_t first, int64_t count) TULLE_INLINE {
      std::array<P, P::kLanes> sums{};
      for_each_pack<P>(0, length, [&](int64_t at, int64_t lanes) TULLE_INLINE {
        unrolled<P::kLanes>([&](int i) TULLE_INLINE {
          if (i < count) sums[i] = sums[i] + P::load(in + (first + i) * length + at, lanes);
        });
      });
      const P totals = sum_of_each(sums);
      (totals / divisor).store(out + first, count);
      if (divisor == 1 || hn::AllTrue(typename P::Tag(), hn::IsFinite(totals.v))) return;
      for (int64_t row = first; row < first + count; ++row) {
        quotient_of(Strip<P>(row * length, length, 1, 0), in, divisor).store(out + row, 1);
      }
    });
  });
}

template <class Fold, DTypes types>
Tensor stage(const Tensor& x, const Extents& extents, Divisor divisor) {
  Tensor out = Tensor::allocate({extents.count, x.size(1)}, compute_type(x.dtype()));
  visit<types>(x.dtype(), [&]<class T>() {
    auto* results = out.mutable_data<ComputeType<T>>(kOwn);
    if constexpr (std::is_same_v<Fold, Total> && kFloatTypes.contains(kDTypeOf<T>)) {
      if (x.size(1) == 1 && extents.pieces == 1 && extents.length > 0 && extents.length <= 512 &&
          !extents.offsets) {
        return sum_short_rows(x.data<T>(), results, extents.count, extents.length,
                              divisor.of(extents.length));
      }
    }
    fold_segments<Fold>(x.data<T>(), results, extents, x.size(1), divisor);
  });
  return out;
}

template <class Fold, DTypes types, Average average = Average::no>
Tensor Reduce(CpuContext&, const Tensor& x, const Segments& segments) {
  // A piece stays in cache while its columns take turns.
  const int64_t piece = std::max<int64_t>(32, 8192 / std::max<int64_t>(1, x.size(1)));
  return reduce_in_stages(x, segments, average, piece, stage<Fold, types>);
}

template <class T>
void log_sum_exp(const T* in, T* out, const Segments& segments, int64_t width) {
  using P = PackOf<T>;
  for_each_strip<P>(segments, width, [&](const Strip<P>& strip, int64_t at) TULLE_INLINE {
    const Exponentials<T> exponentials(strip, in);
    const P result = strip.length() == 0 ? P() : exponentials.shift + log(exponentials.sum);
    result.store(out + at, strip.results());
  });
}

Tensor LogSumExp(CpuContext&, const Tensor& x, const Segments& segments) {
  Tensor out = Tensor::allocate({segments.count, x.size(1)}, x.dtype());
  visit<kFloatTypes>(x.dtype(), [&]<class T>() {
    log_sum_exp(x.data<T>(), out.mutable_data<T>(kOwn), segments, x.size(1));
  });
  return out;
}

}  // namespace

void register_reductions() {
  register_kernel(kSum, "Sum", kDense, kSumTypes, Reduce<Total, kSumTypes>);
  register_kernel(kMean, "Mean", kDense, kInexactTypes, Reduce<Total, kSumTypes, Average::yes>);
  register_kernel(kMax, "Max", kDense, kOrderedTypes,
                  Reduce<Extreme<Ranking::largest>, kOrderedTypes>);
  register_kernel(kMin, "Min", kDense, kOrderedTypes,
                  Reduce<Extreme<Ranking::smallest>, kOrderedTypes>);
  register_kernel(kLength, "Length", kDense, kWideFloatTypes, Reduce<Length, kWideFloatTypes>);
  register_kernel(kLogSumExp, "LogSumExp", kDense, kFloatTypes, LogSumExp);
}

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
