#include "tulle/ops/internal/bit_mask.h"

#include "tulle/core/temporaries.h"

namespace tulle::internal {

BitMask::BitMask(const Tensor& x, double factor)
    : words_(Tensor::allocate({(x.numel() + kMaskBits - 1) / kMaskBits}, DType::i32, x.device())),
      factor_(factor) {}

BitMask BitMask::draw(const Tensor& x, Fresh<RandomKey> key, double p) {
  const BitMask mask(x, 1 / (1 - p));
  dispatch(kDrawMask, mask.words_, key, p);
  return mask;
}

Tensor BitMask::rectify(const Tensor& x) {
  const BitMask mask(x, 1);
  Tensor out = dispatch(kRectify, x, mask.words_);
  mask.record_as_gradient(out, x);
  return out;
}

Tensor BitMask::operator()(const Tensor& x) const {
  Tensor out = dispatch(kApplyMask, x, words_, factor_);
  record_as_gradient(out, x);
  return out;
}

void BitMask::record_as_gradient(const Tensor& out, const Tensor& x) const {
  record(out, {x}, [mask = *this](const Tensor& dout, Grads grads) {
    *grads[0] = mask(Temporaries::give_up(dout));
  });
}

}  // namespace tulle::internal
