#include "tulle/backends/cuda/column.h"

namespace tulle::internal::cuda {
namespace {

template <class T>
struct Moments {
  TULLE_DEVICE Moments(const Column& row, Array<T> x, double eps)
      : x(x), share(1 / static_cast<double>(row.length())) {
    mean = row.fold<Total>([&](int64_t at) { return x[at]; }) * share;
    const Number<T> squares =
        row.fold<Total>([&](int64_t at) { return (x[at] - mean) * (x[at] - mean); });
    scale = 1 / sqrt(squares * share + eps);
  }

  TULLE_DEVICE Number<T> standard(int64_t at) const { return (x[at] - mean) * scale; }

  Array<T> x;
  Number<T> share;
  Number<T> mean;
  Number<T> scale;
};

// With a gradient g, it gives that of x.
template <class T>
void standardize(CudaContext& context, Extents rows, Array<T> x, Array<T> g, double eps,
                 Array<T> out) {
  for_each_team(context, rows.count, team_size(rows.length),
                [=] TULLE_DEVICE(const Team& team, int64_t item) {
                  const Column row(team, rows, 1, item);
                  const Moments<T> moments(row, x, eps);
                  if (!g) return row.each([&](int64_t at) { out.set(at, moments.standard(at)); });
                  const Number<T> shift =
                      row.fold<Total>([&](int64_t at) { return g[at]; }) * moments.share;
                  const Number<T> stretch = row.fold<Total>([&](int64_t at) {
                    return g[at] * moments.standard(at);
                  }) * moments.share;
                  row.each([&](int64_t at) {
                    out.set(at, (g[at] - shift - moments.standard(at) * stretch) * moments.scale);
                  });
                });
}

Tensor StandardizeGrad(CudaContext& context, const Tensor& x, const Tensor& dout, double eps) {
  Tensor out = Tensor::allocate(x.shape(), x.dtype(), x.device());
  visit<kFloatTypes>(x.dtype(), [&]<class T>() {
    standardize(context, Segments{x.size(0), x.size(1)}, Array<T>(x), Array<T>(dout), eps,
                Array<T>(out));
  });
  return out;
}

Tensor Standardize(CudaContext& context, const Tensor& x, double eps) {
  return StandardizeGrad(context, x, {}, eps);
}

}  // namespace

void register_standardize() {
  register_kernel(kStandardize, "Standardize", kDense, kFloatTypes, Standardize);
  register_kernel(kStandardizeGrad, "StandardizeGrad", kDense, kFloatTypes, StandardizeGrad);
}

}  // namespace tulle::internal::cuda
