#include "tulle/backends/cpu/simd/strip.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

template <class T>
void softmax(const T* in, T* out, const Segments& segments, int64_t width, Softmax kind) {
  using P = PackOf<T>;
  for_each_strip<P>(segments, width, [&](const Strip<P>& strip, int64_t) TULLE_INLINE {
    const Exponentials<T> exponentials(strip, in, kind == Softmax::log ? nullptr : out);
    const P norm = kind == Softmax::log ? log(exponentials.sum) : 1 / exponentials.sum;
    strip.each([&](int64_t at, int64_t lanes) TULLE_INLINE {
      const P result = kind == Softmax::log
                           ? formulas::below(P::load(in + at, lanes), exponentials.shift) - norm
                           : exponentials.term(at, lanes) * norm;
      result.store(out + at, lanes);
    });
  });
}

template <class T>
void softmax_grad(const T* out, const T* dout, T* dx, const Segments& segments, int64_t width,
                  Softmax kind) {
  using P = PackOf<T>;
  for_each_strip<P>(segments, width, [&](const Strip<P>& strip, int64_t) TULLE_INLINE {
    const P total = strip.template fold<Total>([&](int64_t at, int64_t lanes) TULLE_INLINE {
      const P g = P::load(dout + at, lanes);
      return kind == Softmax::log ? g : g * P::load(out + at, lanes);
    });
    strip.each([&](int64_t at, int64_t lanes) TULLE_INLINE {
      const P g = P::load(dout + at, lanes);
      const P y = P::load(out + at, lanes);
      (kind == Softmax::log ? g - exp(y) * total : y * (g - total)).store(dx + at, lanes);
    });
  });
}

Tensor SegmentSoftmax(CpuContext&, const Tensor& x, const Segments& segments, Softmax kind) {
  Tensor out = Tensor::allocate(x.shape(), x.dtype());
  if (out.numel() == 0) return out;
  visit<kFloatTypes>(x.dtype(), [&]<class T>() {
    softmax(x.data<T>(), out.mutable_data<T>(kOwn), segments, x.size(1), kind);
  });
  return out;
}

Tensor SegmentSoftmaxGrad(CpuContext&, const Tensor& out, const Tensor& dout,
                          const Segments& segments, Softmax kind) {
  Tensor dx = Tensor::allocate(out.shape(), out.dtype());
  if (dx.numel() == 0) return dx;
  visit<kFloatTypes>(out.dtype(), [&]<class T>() {
    softmax_grad(out.data<T>(), dout.data<T>(), dx.mutable_data<T>(kOwn), segments, out.size(1),
                 kind);
  });
  return dx;
}

}  // namespace

void register_softmax() {
  register_kernel(kSoftmax, "SegmentSoftmax", kDense, kFloatTypes, SegmentSoftmax);
  register_kernel(kSoftmaxGrad, "SegmentSoftmaxGrad", kDense, kFloatTypes, SegmentSoftmaxGrad);
}

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
