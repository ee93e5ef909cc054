#include <utility>

#include "tulle/backends/cuda/launch.cuh"
#include "tulle/backends/formulas.h"

namespace tulle::internal::cuda {
namespace {

// The elements of many tensors, end to end, in one launch. They go as the kernel's arguments, which
// may take 4 KB.
template <class T>
struct StepItem {
  static constexpr int kMostTensors = 32;

  struct Tensors {
    T* weights;
    T* means;
    T* variances;
    const T* gradients;
    Fresh<OptimizerStep> step;
  };

  std::array<Tensors, kMostTensors> tensors;
  std::array<int64_t, kMostTensors> ends;
  int count;

  TULLE_PORTABLE void operator()(int64_t item) const {
    const int64_t which = first_at_least(ends.data(), 0, count, item + 1);
    const int64_t i = item - (which == 0 ? 0 : ends[which - 1]);
    const Tensors& of = tensors[which];
    Number<T> weight = Number<T>::of(of.weights[i]);
    Number<T> mean = Number<T>::of(of.means ? of.means[i] : 0);
    Number<T> variance = Number<T>::of(of.variances ? of.variances[i] : 0);
    formulas::update(weight, mean, variance, Number<T>::of(of.gradients[i]), of.step.get());
    of.weights[i] = weight.value;
    if (of.means) of.means[i] = mean.value;
    if (of.variances) of.variances[i] = variance.value;
  }
};

template <class T>
void launch(CudaContext& context, std::span<const Update> updates) {
  static_assert(sizeof(StepItem<T>) <= 4000);
  StepItem<T> item{};
  int64_t elements = 0;
  for (const Update& update : updates) {
    item.tensors[item.count] = {update.weight.mutable_data<T>(kOwn), Array<T>(update.mean).data(),
                                Array<T>(update.variance).data(), update.gradient.data<T>(),
                                update.step};
    item.ends[item.count++] = elements += update.weight.numel();
    if (item.count < StepItem<T>::kMostTensors && &update != &updates.back()) continue;
    for_each(context, std::exchange(elements, 0), item);
    item.count = 0;
  }
}

void Step(CudaContext& context, const Tensor& first, std::span<const Update> updates) {
  visit<kWideFloatTypes>(first.dtype(), [&]<class T>() { launch<T>(context, updates); });
}

}  // namespace

void register_optimizers() {
  register_kernel(kOptimizerStep, "OptimizerStep", kDense, kWideFloatTypes, Step);
}

}  // namespace tulle::internal::cuda
