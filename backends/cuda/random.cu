#include "tulle/backends/cuda/launch.cuh"
#include "tulle/backends/random.h"

namespace tulle::internal::cuda {
namespace {

template <class T>
TULLE_PORTABLE T draw(Fresh<RandomKey> key, int64_t index, uint64_t range) {
  return random::uniform<T>([&](int64_t i) { return random::word(key.get(), i); }, index, range);
}

template <class T>
void fill(CudaContext& context, T* out, int64_t count, Fresh<RandomKey> key, uint64_t range) {
  for_each(context, count, [=] TULLE_DEVICE(int64_t i) { out[i] = draw<T>(key, i, range); });
}

void Uniform(CudaContext& context, const Tensor& out, Fresh<RandomKey> key, uint64_t range) {
  visit<kUniformTypes>(out.dtype(), [&]<class T>() {
    fill(context, out.mutable_data<T>(kOwn), out.numel(), key, range);
  });
}

void DrawMask(CudaContext& context, const Tensor& mask, Fresh<RandomKey> key, double p) {
  int32_t* words = mask.mutable_data<int32_t>(kOwn);
  const uint64_t threshold = random::threshold_of(p);
  for_each(context, mask.numel(), [=] TULLE_DEVICE(int64_t i) {
    words[i] = static_cast<int32_t>(random::mask_word(key.get(), i, threshold));
  });
}

}  // namespace

void register_random() {
  register_kernel(kUniform, "Uniform", kDense, kUniformTypes, Uniform);
  register_kernel(kDrawMask, "DrawMask", kDense, {DType::i32}, DrawMask);
}

}  // namespace tulle::internal::cuda
