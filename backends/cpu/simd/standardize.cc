#include "tulle/backends/cpu/simd/strip.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

// Deviations are taken from the row's first value, and then from their mean. That is exact for a
// constant row, and loses nothing far from zero.
template <class T>
struct Moments {
  using P = PackOf<T>;

  HWY_INLINE Moments(const Strip<P>& row, const T* x, double eps)
      : x(x), share(1 / static_cast<double>(row.length())) {
    for (bool is_scaled = false;; is_scaled = true) {
      first = row.length() == 0 ? P() : P::splat(x[row.start()]) * down;
      mean = 0;
      mean = row.template fold<Total>([&](int64_t at, int64_t lanes) TULLE_INLINE {
        return deviation(at, lanes);
      }) * share;
      const P squares = row.template fold<Total>([&](int64_t at, int64_t lanes) TULLE_INLINE {
        const P value = deviation(at, lanes);
        return value * value;
      });
      const P variance = squares * share + down * up * eps * (down * up);
      scale = 1 / sqrt(variance);
      const P unit = formulas::unit_for<ComputeType<T>>(variance);
      if (is_scaled || (unit == 1).all()) return;
      down = where(unit < 1, unit, 1);
      up = where(unit < 1, 1, unit);
    }
  }

  HWY_INLINE P deviation(int64_t at, int64_t lanes) const {
    return (P::load(x + at, lanes) * down - first) * up - mean;
  }
  HWY_INLINE P standard(int64_t at, int64_t lanes) const { return deviation(at, lanes) * scale; }

  const T* x;
  P share;
  P down = 1;  // For values whose squares would overflow.
  P up = 1;    // For deviations whose squares would vanish.
  P first;
  P mean;
  P scale;
};

template <class T>
void standardize(const T* x, T* out, const Segments& rows, double eps) {
  for_each_strip<PackOf<T>>(rows, 1, [&](const Strip<PackOf<T>>& row, int64_t) TULLE_INLINE {
    const Moments<T> moments(row, x, eps);
    row.each([&](int64_t at, int64_t lanes)
                 TULLE_INLINE { moments.standard(at, lanes).store(out + at, lanes); });
  });
}

template <class T>
void standardize_grad(const T* x, const T* g, T* dx, const Segments& rows, double eps) {
  using P = PackOf<T>;
  for_each_strip<P>(rows, 1, [&](const Strip<P>& row, int64_t) TULLE_INLINE {
    const Moments<T> moments(row, x, eps);
    const P shift = row.template fold_values<Total>(g) * moments.share;
    const P stretch =
        moments.share * row.template fold<Total>([&](int64_t at, int64_t lanes) TULLE_INLINE {
          return P::load(g + at, lanes) * moments.standard(at, lanes);
        });
    const P slope = moments.scale * moments.down * moments.up;
    row.each([&](int64_t at, int64_t lanes) TULLE_INLINE {
      ((P::load(g + at, lanes) - shift - moments.standard(at, lanes) * stretch) * slope)
          .store(dx + at, lanes);
    });
  });
}

Tensor Standardize(CpuContext&, const Tensor& x, double eps) {
  Tensor out = Tensor::allocate(x.shape(), x.dtype());
  visit<kFloatTypes>(x.dtype(), [&]<class T>() {
    standardize(x.data<T>(), out.mutable_data<T>(kOwn), {x.size(0), x.size(1)}, eps);
  });
  return out;
}

Tensor StandardizeGrad(CpuContext&, const Tensor& x, const Tensor& dout, double eps) {
  Tensor dx = Tensor::allocate(x.shape(), x.dtype());
  visit<kFloatTypes>(x.dtype(), [&]<class T>() {
    standardize_grad(x.data<T>(), dout.data<T>(), dx.mutable_data<T>(kOwn), {x.size(0), x.size(1)},
                     eps);
  });
  return dx;
}

}  // namespace

void register_standardize() {
  register_kernel(kStandardize, "Standardize", kDense, kFloatTypes, Standardize);
  register_kernel(kStandardizeGrad, "StandardizeGrad", kDense, kFloatTypes, StandardizeGrad);
}

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
