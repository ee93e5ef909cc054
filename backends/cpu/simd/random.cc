#include "tulle/backends/random.h"

#include "tulle/backends/cpu/simd/pack.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

struct Words {
  using Tag = hn::ScalableTag<uint32_t>;
  hn::Vec<Tag> v;

  HWY_INLINE explicit Words(hn::Vec<Tag> vector) : v(vector) {}
  HWY_INLINE explicit Words(uint32_t word) : v(hn::Set(Tag(), word)) {}
};

HWY_INLINE Words operator*(Words a, Words b) { return Words(hn::Mul(a.v, b.v)); }
HWY_INLINE Words operator^(Words a, Words b) { return Words(hn::Xor(a.v, b.v)); }
HWY_INLINE Words operator&(Words a, Words b) { return Words(hn::And(a.v, b.v)); }
HWY_INLINE bool is_zero(Words a) { return hn::AllBits0(Words::Tag(), a.v); }
HWY_INLINE Words multiply_high(Words a, Words b) { return Words(hn::MulHigh(a.v, b.v)); }

#include "tulle/backends/philox-inl.h"

constexpr int64_t kBlock = 16 * random::kGroup;
using Block = std::array<uint32_t, kBlock>;

// The words of a stream from `first`, which starts a group: at least `count` of them.
HWY_FLATTEN void generate(RandomKey key, int64_t first, int64_t count, Block& words) {
  const Words::Tag tag;
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  for (int64_t group = 0; group < count; group += random::kGroup) {
    for (int64_t lane = 0; lane < random::kSpan; lane += lanes) {
      const auto counter = static_cast<uint64_t>((first + group) / 4 + lane);
      const std::array<Words, 4> result = philox<Words>(
          {Words(hn::Iota(tag, static_cast<uint32_t>(counter))),
           Words(static_cast<uint32_t>(counter >> 32)), Words(static_cast<uint32_t>(key.stream)),
           Words(static_cast<uint32_t>(key.stream >> 32))},
          key.seed);
      for (int64_t word = 0; word < 4; ++word) {
        hn::StoreU(result[word].v, tag, &words[group + word * random::kSpan + lane]);
      }
    }
  }
}

template <class T>
void fill(T* out, int64_t total, RandomKey key, uint64_t range) {
  constexpr int64_t kValues = kBlock / random::kWords<T>;
  const auto blocks = [&](int64_t begin, int64_t end) HWY_ATTR {
    alignas(64) Block words;
    for (int64_t block = begin; block < end; ++block) {
      const int64_t count = std::min(kValues, total - block * kValues);
      generate(key, block * kBlock, count * random::kWords<T>, words);
      const auto word = [&](int64_t i) { return words[i]; };
      T* to = out + block * kValues;
      for (int64_t i = 0; i < count; ++i) to[i] = random::uniform<T>(word, i, range);
    }
  };
  parallel_for((total + kValues - 1) / kValues, grain_for(2 * kBlock), blocks);
}

void Uniform(CpuContext&, const Tensor& out, Fresh<RandomKey> key, uint64_t range) {
  visit<kUniformTypes>(out.dtype(), [&]<class T>() {
    fill(out.mutable_data<T>(kOwn), out.numel(), key.get(), range);
  });
}

void DrawMask(CpuContext&, const Tensor& mask, Fresh<RandomKey> key, double p) {
  constexpr Words::Tag kTag;
  constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(kTag));
  const int64_t words = mask.numel();
  const auto packs = [&, out = mutable_raw<uint32_t>(mask)](int64_t begin,
                                                            int64_t end) HWY_ATTR HWY_FLATTEN {
    for (int64_t at = begin * kLanes; at < end * kLanes; at += kLanes) {
      const Words kept = kept_bits(key.get(), Words(hn::Iota(kTag, static_cast<uint32_t>(at))),
                                   static_cast<uint32_t>(at >> 32), random::threshold_of(p));
      hn::StoreN(kept.v, kTag, out + at, words - at);
    }
  };
  parallel_for((words + kLanes - 1) / kLanes, grain_for(16 * kLanes), packs);
}

}  // namespace

void register_random() {
  register_kernel(kUniform, "Uniform", kDense, kUniformTypes, Uniform);
  register_kernel(kDrawMask, "DrawMask", kDense, {DType::i32}, DrawMask);
}

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
