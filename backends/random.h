#pragma once

#include <array>
#include <cstdint>

#include "tulle/backends/portable.h"
#include "tulle/backends/signatures.h"

// The definition of Tulle's random numbers, which every backend reproduces bit for bit.
namespace tulle::internal::random {

TULLE_PORTABLE inline uint32_t multiply_high(uint32_t a, uint32_t b) {
  return static_cast<uint32_t>((uint64_t{a} * b) >> 32);
}

TULLE_PORTABLE inline bool is_zero(uint32_t word) { return word == 0; }

#include "tulle/backends/philox-inl.h"

/// A probability as `kept_bits` takes it.
inline uint64_t threshold_of(double p) { return static_cast<uint64_t>(p * 0x1p32); }

/// Word `index` of a dropout mask.
TULLE_PORTABLE inline uint32_t mask_word(RandomKey key, int64_t index, uint64_t threshold) {
  return kept_bits(key, static_cast<uint32_t>(index), static_cast<uint32_t>(index >> 32),
                   threshold);
}

/// A stream's words come in groups. Each of a group's counters gives four words, a span apart, so
/// that a vector of counters gives whole vectors of consecutive words, whatever its width.
inline constexpr int64_t kSpan = 16;
inline constexpr int64_t kGroup = 4 * kSpan;

/// Word `index` of a key's stream.
TULLE_PORTABLE inline uint32_t word(RandomKey key, int64_t index) {
  const auto counter = static_cast<uint64_t>(index / kGroup * kSpan + index % kSpan);
  const std::array<uint32_t, 4> words =
      philox<uint32_t>({static_cast<uint32_t>(counter), static_cast<uint32_t>(counter >> 32),
                        static_cast<uint32_t>(key.stream), static_cast<uint32_t>(key.stream >> 32)},
                       key.seed);
  return words[index % kGroup / kSpan];
}

/// Words in one value of kUniform.
template <class T>
inline constexpr int64_t kWords = sizeof(T) / sizeof(uint32_t);

/// Value `index` of kUniform, from `word(i)`: a float in [0, 1), or an integer in [0, range).
template <class T, class Word>
TULLE_PORTABLE T uniform(const Word& word, int64_t index, uint64_t range) {
  if constexpr (std::is_same_v<T, float>) {
    return static_cast<float>(static_cast<int32_t>(word(index) >> 8)) * 0x1p-24F;
  } else {
    const uint64_t bits = uint64_t{word(2 * index)} << 32 | word(2 * index + 1);
    if constexpr (std::is_same_v<T, double>) {
      return static_cast<double>(static_cast<int64_t>(bits >> 11)) * 0x1p-53;
    } else {
      return static_cast<T>((static_cast<__uint128_t>(bits) * range) >> 64);
    }
  }
}

}  // namespace tulle::internal::random
