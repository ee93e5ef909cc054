#include "tulle/backends/cpu/simd/dots.h"
#include "tulle/backends/cpu/simd/strip.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

template <class Fold, class T>
void fold_segments(const T* in, ComputeType<T>* out, const Extents& extents, int64_t width,
                   Average average) {
  using P = PackOf<T>;
  for_each_strip<P>(extents, width, [&](const Strip<P>& strip, int64_t at) TULLE_INLINE {
    P result = strip.length() == 0 ? P() : strip.template fold_values<Fold>(in);
    if constexpr (is_inexact(kDTypeOf<T>)) {
      if (average == Average::yes && strip.length() != 0) {
        const auto length = static_cast<typename P::Lane>(strip.length());
        result = P(hn::Div(result.v, hn::Set(typename P::Tag(), length)));
      }
    }
    result.store(out + at, strip.results());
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
      (sum_of_each(sums) / divisor).store(out + first, count);
    });
  });
}

template <class Fold, DTypes types>
Tensor stage(const Tensor& x, const Extents& extents, Average average) {
  Tensor out = Tensor::allocate({extents.count, x.size(1)}, compute_type(x.dtype()));
  visit<types>(x.dtype(), [&]<class T>() {
    auto* results = out.mutable_data<ComputeType<T>>();
    if constexpr (std::is_same_v<Fold, Total> && kFloatTypes.contains(kDTypeOf<T>)) {
      if (x.size(1) == 1 && extents.pieces == 1 && extents.length > 0 && extents.length <= 512 &&
          !extents.offsets) {
        const auto divisor = static_cast<double>(average == Average::yes ? extents.length : 1);
        return sum_short_rows(x.data<T>(), results, extents.count, extents.length, divisor);
      }
    }
    fold_segments<Fold>(x.data<T>(), results, extents, x.size(1), average);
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
    log_sum_exp(x.data<T>(), out.mutable_data<T>(), segments, x.size(1));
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
  register_kernel(kLogSumExp, "LogSumExp", kDense, kFloatTypes, LogSumExp);
}

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
