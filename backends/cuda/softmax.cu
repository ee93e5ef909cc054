#include "tulle/backends/cuda/column.h"
#include "tulle/backends/cuda/launch.cuh"

namespace tulle::internal::cuda {
namespace {

template <class T>
void softmax(CudaContext& context, const Tensor& x, Extents extents, Softmax kind, Array<T> out) {
  const Array<T> in(x);
  const int64_t width = x.size(1);
  for_each_team(context, extents.count * width, team_for_columns(extents, x),
                [=] TULLE_DEVICE(const Team& team, int64_t item) {
                  const Column column(team, extents, width, item);
                  const Exponentials<T> exponentials(column, in);
                  const Number<T> norm =
                      kind == Softmax::log ? log(exponentials.sum) : 1 / exponentials.sum;
                  column.each([&](int64_t at) {
                    const Number<T> shifted = formulas::below(in[at], exponentials.shift);
                    out.set(at, kind == Softmax::log ? shifted - norm : exp(shifted) * norm);
                  });
                });
}

template <class T>
void softmax_grad(CudaContext& context, const Tensor& out, Array<T> g, Extents extents,
                  Softmax kind, Array<T> dx) {
  const Array<T> y(out);
  const int64_t width = out.size(1);
  for_each_team(
      context, extents.count * width, team_for_columns(extents, out),
      [=] TULLE_DEVICE(const Team& team, int64_t item) {
        const Column column(team, extents, width, item);
        const Number<T> total = column.fold<Total>(
            [&](int64_t at) { return kind == Softmax::log ? g[at] : g[at] * y[at]; });
        column.each([&](int64_t at) {
          dx.set(at, kind == Softmax::log ? g[at] - exp(y[at]) * total : y[at] * (g[at] - total));
        });
      });
}

Tensor SegmentSoftmax(CudaContext& context, const Tensor& x, const Segments& segments,
                      Softmax kind) {
  Tensor out = Tensor::allocate(x.shape(), x.dtype(), x.device());
  if (out.numel() == 0) return out;
  visit<kFloatTypes>(x.dtype(),
                     [&]<class T>() { softmax(context, x, segments, kind, Array<T>(out)); });
  return out;
}

Tensor SegmentSoftmaxGrad(CudaContext& context, const Tensor& out, const Tensor& dout,
                          const Segments& segments, Softmax kind) {
  Tensor dx = Tensor::allocate(out.shape(), out.dtype(), out.device());
  if (dx.numel() == 0) return dx;
  visit<kFloatTypes>(out.dtype(), [&]<class T>() {
    softmax_grad(context, out, Array<T>(dout), segments, kind, Array<T>(dx));
  });
  return dx;
}

}  // namespace

void register_softmax() {
  register_kernel(kSoftmax, "SegmentSoftmax", kDense, kFloatTypes, SegmentSoftmax);
  register_kernel(kSoftmaxGrad, "SegmentSoftmaxGrad", kDense, kFloatTypes, SegmentSoftmaxGrad);
}

}  // namespace tulle::internal::cuda
