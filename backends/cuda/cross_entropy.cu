#include "tulle/backends/cuda/column.h"
#include "tulle/backends/cuda/launch.cuh"

namespace tulle::internal::cuda {
namespace {

template <class T>
void cross_entropy(CudaContext& context, const Tensor& x, const int64_t* labels,
                   Array<ComputeType<T>> losses) {
  const Array<T> logits(x);
  const Extents rows = Segments{x.size(0), x.size(1)};
  Fault* fault = context.fault();
  for_each_team(
      context, rows.count, team_size(rows.length), [=] TULLE_DEVICE(const Team& team, int64_t row) {
        const Exponentials<T> exponentials(Column(team, rows, 1, row), logits);
        team.once([&] {
          if (!fault->accepts(Fault::Kind::label, labels[row], rows.length))
            return losses.set(row, 0);
          losses.set(
              row, log(exponentials.sum) + -formulas::below(logits[row * rows.length + labels[row]],
                                                            exponentials.shift));
        });
      });
}

template <class T>
void cross_entropy_grad(CudaContext& context, const Tensor& x, const int64_t* labels,
                        Array<ComputeType<T>> dlosses, Array<T> dlogits) {
  const Array<T> logits(x);
  const Extents rows = Segments{x.size(0), x.size(1)};
  for_each_team(
      context, rows.count, team_size(rows.length), [=] TULLE_DEVICE(const Team& team, int64_t row) {
        const Column column(team, rows, 1, row);
        const Exponentials<T> exponentials(column, logits);
        const int64_t label = labels[row];
        const Number<T> g = label >= 0 && label < rows.length ? dlosses[row] : Number<T>(0);
        column.each([&](int64_t at) {
          const Number<T> share =
              exp(formulas::below(logits[at], exponentials.shift)) * (g / exponentials.sum);
          dlogits.set(at, at - row * rows.length == label ? share - g : share);
        });
      });
}

Tensor CrossEntropy(CudaContext& context, const Tensor& logits, const Tensor& labels) {
  Tensor losses = Tensor::allocate({logits.size(0)}, compute_type(logits.dtype()), logits.device());
  visit<kFloatTypes>(logits.dtype(), [&]<class T>() {
    cross_entropy<T>(context, logits, labels.data<int64_t>(), Array<ComputeType<T>>(losses));
  });
  return losses;
}

Tensor CrossEntropyGrad(CudaContext& context, const Tensor& logits, const Tensor& labels,
                        const Tensor& dlosses) {
  Tensor dlogits = Tensor::allocate(logits.shape(), logits.dtype(), logits.device());
  visit<kFloatTypes>(logits.dtype(), [&]<class T>() {
    cross_entropy_grad<T>(context, logits, labels.data<int64_t>(), Array<ComputeType<T>>(dlosses),
                          Array<T>(dlogits));
  });
  return dlogits;
}

}  // namespace

void register_cross_entropy() {
  register_kernel(kCrossEntropy, "CrossEntropy", kDense, kFloatTypes, CrossEntropy);
  register_kernel(kCrossEntropyGrad, "CrossEntropyGrad", kDense, kFloatTypes, CrossEntropyGrad);
}

}  // namespace tulle::internal::cuda
