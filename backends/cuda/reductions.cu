#include "tulle/backends/cuda/column.h"
#include "tulle/backends/cuda/launch.cuh"

namespace tulle::internal::cuda {
namespace {

template <class Fold, class T>
void fold_columns(CudaContext& context, const Tensor& x, Extents extents, Average average,
                  const Tensor& out) {
  const Array<T> in(x);
  const Array<ComputeType<T>> results(out);
  const int64_t width = x.size(1);
  for_each_team(context, out.numel(), team_for_columns(extents, x),
                [=] TULLE_DEVICE(const Team& team, int64_t item) {
                  const Column column(team, extents, width, item);
                  Number<T> result = column.fold<Fold>([&](int64_t at) { return in[at]; });
                  if (column.length() == 0) {
                    result = 0;
                  } else if (average == Average::yes) {
                    result = result / static_cast<double>(column.length());
                  }
                  team.once([&] { results.set(item, result); });
                });
}

template <class Fold, DTypes types, Average average = Average::no>
Tensor Reduce(CudaContext& context, const Tensor& x, const Segments& segments) {
  const auto stage = [&](const Tensor& in, const Extents& extents, Average averages) {
    Tensor out =
        Tensor::allocate({extents.count, in.size(1)}, compute_type(in.dtype()), in.device());
    visit<types>(in.dtype(),
                 [&]<class T>() { fold_columns<Fold, T>(context, in, extents, averages, out); });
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
  register_kernel(kLogSumExp, "LogSumExp", kDense, kFloatTypes, LogSumExp);
}

}  // namespace tulle::internal::cuda
