#include "tulle/backends/cuda/launch.cuh"
#include "tulle/backends/formulas.h"
#include "tulle/core/temporaries.h"

namespace tulle::internal::cuda {
namespace {

// A warp takes a word, so that its lanes read neighbouring elements.
template <class T>
void rectify(CudaContext& context, Array<T> in, Array<T> out, int32_t* mask, int64_t total) {
  const auto word_of = [=] TULLE_DEVICE(const Team& team, int64_t word) {
    const int64_t first = word * kMaskBits;
    const int64_t last = first + kMaskBits < total ? first + kMaskBits : total;
    const auto bit = [&](int64_t i) {
      const Number<T> x = in[i];
      out.set(i, formulas::Relu::value(x, {}));
      return x.value <= 0 ? 0U : 1U << (i - first);
    };
    const uint32_t bits =
        team.fold(first, last, 0U, bit, [](uint32_t a, uint32_t b) { return a | b; });
    team.once([&] { mask[word] = static_cast<int32_t>(bits); });
  };
  for_each_team(context, (total + kMaskBits - 1) / kMaskBits, kMaskBits, word_of);
}

template <class T>
void apply_mask(CudaContext& context, Array<T> in, Array<T> out, const int32_t* mask, int64_t total,
                Number<T> factor) {
  for_each(context, total, [=] TULLE_DEVICE(int64_t i) {
    const bool is_set = (mask[i / kMaskBits] >> (i % kMaskBits) & 1) != 0;
    out.set(i, is_set ? in[i] * factor : Number<T>(0));
  });
}

Tensor Rectify(CudaContext& context, const Tensor& x, const Tensor& mask) {
  Tensor out = Temporaries::reuse_or_allocate({&x}, x.shape(), x.dtype());
  visit<kFloatTypes>(x.dtype(), [&]<class T>() {
    rectify(context, Array<T>(x), Array<T>(out), mask.mutable_data<int32_t>(kOwn), x.numel());
  });
  return out;
}

Tensor ApplyMask(CudaContext& context, const Tensor& x, const Tensor& mask, double factor) {
  Tensor out = Temporaries::reuse_or_allocate({&x}, x.shape(), x.dtype());
  visit<kFloatTypes>(x.dtype(), [&]<class T>() {
    apply_mask<T>(context, Array<T>(x), Array<T>(out), mask.data<int32_t>(), x.numel(), factor);
  });
  return out;
}

}  // namespace

void register_masks() {
  register_kernel(kRectify, "Rectify", kDense, kFloatTypes, Rectify);
  register_kernel(kApplyMask, "ApplyMask", kDense, kFloatTypes, ApplyMask);
}

}  // namespace tulle::internal::cuda
