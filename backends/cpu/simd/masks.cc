#include "tulle/backends/cpu/simd/math.h"

#include "tulle/core/temporaries.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

// Calls `body(word, count)` for the words of a mask on `total` elements, with how many each has.
template <class Body>
void for_each_word(int64_t total, const Body& body) {
  const auto words = [=](int64_t begin, int64_t end) HWY_ATTR HWY_FLATTEN {
    const Body local = body;  // Which stores cannot alias.
    for (; begin < std::min(end, total / kMaskBits); ++begin) local(begin, kMaskBits);
    if (begin < end) local(begin, total % kMaskBits);
  };
  parallel_for((total + kMaskBits - 1) / kMaskBits, grain_for(kMaskBits), words);
}

template <class T>
void rectify(const T* in, T* out, uint32_t* mask, int64_t total) {
  using P = PackOf<T>;
  for_each_word(total, [=](int64_t word, int64_t count) TULLE_INLINE {
    uint64_t blocked = 0;
    for_each_pack<P>(0, count, [&](int64_t i, int64_t lanes) TULLE_INLINE {
      const P x = P::load(in + word * kMaskBits + i, lanes);
      blocked |= hn::BitsFromMask(typename P::Tag(), (x <= 0).m) << i;
      formulas::Relu::value(x, {}).store(out + word * kMaskBits + i, lanes);
    });
    mask[word] = ~static_cast<uint32_t>(blocked);
  });
}

template <class T>
void apply_mask(const T* in, T* out, const uint32_t* mask, int64_t total, ComputeType<T> factor) {
  using P = PackOf<T>;
  for_each_word(total, [=](int64_t word, int64_t count) TULLE_INLINE {
    const hn::RebindToUnsigned<typename P::Tag> tag;
    const auto bits = hn::Set(tag, mask[word]);
    for_each_pack<P>(0, count, [&](int64_t i, int64_t lanes) TULLE_INLINE {
      const auto is_set = hn::TestBit(bits, hn::Shl(hn::Set(tag, 1), hn::Iota(tag, i)));
      const P scaled = P::load(in + word * kMaskBits + i, lanes) * P::splat(factor);
      P(hn::IfThenElseZero(hn::RebindMask(typename P::Tag(), is_set), scaled.v))
          .store(out + word * kMaskBits + i, lanes);
    });
  });
}

Tensor Rectify(CpuContext&, const Tensor& x, const Tensor& mask) {
  Tensor out = Temporaries::reuse_or_allocate({&x}, x.shape(), x.dtype());
  visit<kFloatTypes>(x.dtype(), [&]<class T>() {
    rectify(x.data<T>(), out.mutable_data<T>(kOwn), mutable_raw<uint32_t>(mask), x.numel());
  });
  return out;
}

Tensor ApplyMask(CpuContext&, const Tensor& x, const Tensor& mask, double factor) {
  Tensor out = Temporaries::reuse_or_allocate({&x}, x.shape(), x.dtype());
  visit<kFloatTypes>(x.dtype(), [&]<class T>() {
    apply_mask(x.data<T>(), out.mutable_data<T>(kOwn), raw<uint32_t>(mask), x.numel(),
               static_cast<ComputeType<T>>(factor));
  });
  return out;
}

}  // namespace

void register_masks() {
  register_kernel(kRectify, "Rectify", kDense, kFloatTypes, Rectify);
  register_kernel(kApplyMask, "ApplyMask", kDense, kFloatTypes, ApplyMask);
}

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
