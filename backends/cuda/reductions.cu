#include "tulle/backends/cuda/column.h"
#include "tulle/backends/cuda/launch.cuh"

namespace tulle::internal::cuda {
namespace {

template <class Fold, class T>
TULLE_DEVICE Number<T> reduced(const Column& column, Array<T> in, Divisor divisor) {
  if (column.length() == 0) return 0;
  if constexpr (std::is_same_v<Fold, Length>) {
    const auto squares_in = [&](Number<T> unit) {
      return column.fold<Total>([&](int64_t at) { return (in[at] * unit) * (in[at] * unit); });
    };
    const Number<T> squares = squares_in(1);
    const Number<T> unit = formulas::unit_for<T>(squares);
    return sqrt((unit == 1).value ? squares : squares_in(unit)) / unit;
  } else {
    const Number<T> result = column.fold<Fold>([&](int64_t at) { return in[at]; });
    if (divisor.value == 1) return result;
    // If the sum overflows, the terms are divided first.
    const double by = divisor.of(column.length());
    if ((result - result == 0).value) return result / by;
    return column.fold<Fold>([&](int64_t at) { return in[at] / by; });
  }
}

template <class Fold, class T>
void fold_columns(CudaContext& context, const Tensor& x, Extents extents, Divisor divisor,
                  const Tensor& out) {
  const Array<T> in(x);
  const Array<ComputeType<T>> results(out);
  const int64_t width = x.size(1);
  for_each_team(context, out.numel(), team_for_columns(extents, x),
                [=] TULLE_DEVICE(const Team& team, int64_t item) {
                  const Number<T> result =
                      reduced<Fold>(Column(team, extents, width, item), in, divisor);
                  team.once([&] { results.set(item, result); });
                });
}

template <class Fold, DTypes types, Average average = Average::no>
Tensor Reduce(CudaContext& context, const Tensor& x, const Segments& segments) {
  const auto stage = [&](const Tensor& in, const Extents& extents, Divisor divisor) {
    Tensor out =
        Tensor::allocate({extents.count, in.size(1)}, compute_type(in.dtype()), in.device());
    visit<types>(in.dtype(),
                 [&]<class T>() { fold_columns<Fold, T>(context, in, extents, divisor, out); });
    return out;
  };
  return reduce_in_stages(x, segments, average, /*piece=*/x.size(1) == 1 ? 1024 : 64, stage);
}

template <class T>
void log_sum_exp(CudaContext& context, const Tensor& x, Extents extents, const Tensor& out) {
  const Array<T> in(x);
  const Array<T> results(out);
  const int64_t width = x.size(1);
  for_each_team(context, out.numel(), team_for_columns(extents, x),
                [=] TULLE_DEVICE(const Team& team, int64_t item) {
                  const Column column(team, extents, width, item);
                  const Exponentials<T> exponentials(column, in);
                  team.once([&] {
                    results.set(item, column.length() == 0
                                          ? Number<T>(0)
                                          : exponentials.shift + log(exponentials.sum));
                  });
                });
}

Tensor LogSumExp(CudaContext& context, const Tensor& x, const Segments& segments) {
  Tensor out = Tensor::allocate({segments.count, x.size(1)}, x.dtype(), x.device());
  visit<kFloatTypes>(x.dtype(), [&]<class T>() { log_sum_exp<T>(context, x, segments, out); });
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

}  // namespace tulle::internal::cuda
