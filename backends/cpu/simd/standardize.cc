#include "tulle/backends/cpu/simd/strip.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

template <class T>
struct Moments {
  using P = PackOf<T>;

  HWY_INLINE Moments(const Strip<P>& row, const T* x, double eps)
      : x(x), share(1 / static_cast<double>(row.length())) {
    mean = row.template fold_values<Total>(x) * share;
    const P squares = row.template fold<Total>([&](int64_t at, int64_t lanes) TULLE_INLINE {
      const P deviation = P::load(x + at, lanes) - mean;
      return deviation * deviation;
    });
    scale = 1 / sqrt(squares * share + eps);
  }

  HWY_INLINE P standard(int64_t at, int64_t lanes) const {
    return (P::load(x + at, lanes) - mean) * scale;
  }

  const T* x;
  P share;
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
    row.each([&](int64_t at, int64_t lanes) TULLE_INLINE {
      ((P::load(g + at, lanes) - shift - moments.standard(at, lanes) * stretch) * moments.scale)
          .store(dx + at, lanes);
    });
  });
}

Tensor Standardize(CpuContext&, const Tensor& x, double eps) {
  Tensor out = Tensor::allocate(x.shape(), x.dtype());
  visit<kFloatTypes>(x.dtype(), [&]<class T>() {
    standardize(x.data<T>(), out.mutable_data<T>(), {x.size(0), x.size(1)}, eps);
  });
  return out;
}

Tensor StandardizeGrad(CpuContext&, const Tensor& x, const Tensor& dout, double eps) {
  Tensor dx = Tensor::allocate(x.shape(), x.dtype());
  visit<kFloatTypes>(x.dtype(), [&]<class T>() {
    standardize_grad(x.data<T>(), dout.data<T>(), dx.mutable_data<T>(), {x.size(0), x.size(1)},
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
