#include "tulle/backends/cpu/simd/strip.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

template <class T>
void cross_entropy(const T* logits, const int64_t* labels, ComputeType<T>* losses, int64_t rows,
                   int64_t classes) {
  using P = PackOf<T>;
  using C = ComputeType<T>;
  parallel_for(
      rows, grain_for(4 * (classes + P::kLanes)), [&](int64_t begin, int64_t end) HWY_ATTR {
        // A pack of rows at a time, so that one logarithm serves them all.
        for (int64_t first = begin; first < end; first += P::kLanes) {
          const int64_t count = std::min(P::kLanes, end - first);
          std::array<C, P::kLanes> sums;
          std::array<C, P::kLanes> margins;
          for (int64_t i = 0; i < count; ++i) {
            const int64_t start = (first + i) * classes;
            const Exponentials<T> exponentials(Strip<P>(start, classes, 1, 0), logits);
            sums[i] = hn::GetLane(exponentials.sum.v);
            margins[i] = -hn::GetLane(
                formulas::below(P::splat(logits[start + labels[first + i]]), exponentials.shift).v);
          }
          (log(P::load(sums.data(), count)) + P::load(margins.data(), count))
              .store(losses + first, count);
        }
      });
}

template <class T>
void cross_entropy_grad(const T* logits, const int64_t* labels, const ComputeType<T>* dlosses,
                        T* dlogits, int64_t rows, int64_t classes) {
  using P = PackOf<T>;
  for_each_strip<P>(
      Segments{rows, classes}, 1, [&](const Strip<P>& strip, int64_t row) TULLE_INLINE {
        const Exponentials<T> exponentials(strip, logits, dlogits);
        const P g = P::splat(dlosses[row]);
        const P norm = g / exponentials.sum;
        const P lane(hn::Iota(typename P::Tag(), 0));
        strip.each([&](int64_t at, int64_t lanes) TULLE_INLINE {
          const P label = P::splat(static_cast<ComputeType<T>>(row * classes + labels[row] - at));
          const P share = exponentials.term(at, lanes) * norm;
          where(lane == label, share - g, share).store(dlogits + at, lanes);
        });
      });
}

Tensor CrossEntropy(CpuContext&, const Tensor& logits, const Tensor& labels) {
  check_indices(labels, logits.size(1), "label");
  Tensor losses = Tensor::allocate({logits.size(0)}, compute_type(logits.dtype()));
  visit<kFloatTypes>(logits.dtype(), [&]<class T>() {
    cross_entropy(logits.data<T>(), labels.data<int64_t>(),
                  losses.mutable_data<ComputeType<T>>(kOwn), logits.size(0), logits.size(1));
  });
  return losses;
}

Tensor CrossEntropyGrad(CpuContext&, const Tensor& logits, const Tensor& labels,
                        const Tensor& dlosses) {
  Tensor dlogits = Tensor::allocate(logits.shape(), logits.dtype());
  visit<kFloatTypes>(logits.dtype(), [&]<class T>() {
    cross_entropy_grad(logits.data<T>(), labels.data<int64_t>(), dlosses.data<ComputeType<T>>(),
                       dlogits.mutable_data<T>(kOwn), logits.size(0), logits.size(1));
  });
  return dlogits;
}

}  // namespace

void register_cross_entropy() {
  register_kernel(kCrossEntropy, "CrossEntropy", kDense, kFloatTypes, CrossEntropy);
  register_kernel(kCrossEntropyGrad, "CrossEntropyGrad", kDense, kFloatTypes, CrossEntropyGrad);
}

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
