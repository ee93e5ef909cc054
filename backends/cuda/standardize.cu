#include "tulle/backends/cuda/column.h"

namespace tulle::internal::cuda {
namespace {

// Deviations are taken from the row's first value, and then from their mean. That is exact for a
// constant row, and loses nothing far from zero.
template <class T>
struct Moments {
  TULLE_DEVICE Moments(const Column& row, Array<T> x, double eps)
      : x(x), share(1 / static_cast<double>(row.length())) {
    for (bool is_scaled = false;; is_scaled = true) {
      first = row.length() == 0 ? Number<T>(0) : x[row.offset(0)] * down;
      mean = 0;
      mean = row.fold<Total>([&](int64_t at) { return deviation(at); }) * share;
      const Number<T> squares =
          row.fold<Total>([&](int64_t at) { return deviation(at) * deviation(at); });
      const Number<T> variance = squares * share + down * up * eps * (down * up);
      scale = 1 / sqrt(variance);
      const Number<T> unit = formulas::unit_for<ComputeType<T>>(variance);
      if (is_scaled || (unit == 1).value) return;
      ((unit < 1).value ? down : up) = unit;
    }
  }

  TULLE_DEVICE Number<T> deviation(int64_t at) const { return (x[at] * down - first) * up - mean; }
  TULLE_DEVICE Number<T> standard(int64_t at) const { return deviation(at) * scale; }

  Array<T> x;
  Number<T> share;
  Number<T> down = 1;  // For values whose squares would overflow.
  Number<T> up = 1;    // For deviations whose squares would vanish.
  Number<T> first;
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
                    out.set(at, (g[at] - shift - moments.standard(at) * stretch) *
                                    (moments.scale * moments.down * moments.up));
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
