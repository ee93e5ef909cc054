#include "tulle/backends/cpu/simd/math.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

template <class T>
HWY_FLATTEN void update_range(const Update& update, int64_t begin, int64_t end) {
  using P = Pack<T>;
  const auto data = [](const Tensor& x) { return x.defined() ? x.mutable_data<T>(kOwn) : nullptr; };
  T* weights = data(update.weight);
  T* means = data(update.mean);
  T* variances = data(update.variance);
  const T* gradients = data(update.gradient);
  const OptimizerStep step = update.step.get();
  for_each_pack<P>(begin, end, [&](int64_t i, int64_t lanes) TULLE_INLINE {
    P weight = P::load(weights + i, lanes);
    P mean = means ? P::load(means + i, lanes) : P();
    P variance = variances ? P::load(variances + i, lanes) : P();
    formulas::update(weight, mean, variance, P::load(gradients + i, lanes), step);
    weight.store(weights + i, lanes);
    if (means) mean.store(means + i, lanes);
    if (variances) variance.store(variances + i, lanes);
  });
}

void Step(CpuContext&, const Tensor& first, std::span<const Update> updates) {
  visit<kWideFloatTypes>(first.dtype(), [&]<class T>() {
    for (const Update& update : updates) {
      parallel_for(update.weight.numel(), grain_for(2),
                   [&](int64_t begin, int64_t end) { update_range<T>(update, begin, end); });
    }
  });
}

}  // namespace

void register_optimizers() {
  register_kernel(kOptimizerStep, "OptimizerStep", kDense, kWideFloatTypes, Step);
}

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
