#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

// Numbers in their usual spellings, eight digits at a time. Each function moves `at` past what it
// takes, and reads up to 8 bytes beyond that. False means only that a careful parser must look.
// On a line of Matrix Market, GCC 16's std::from_chars takes 1.2 times as long for two indices
// alone, 1.4 times with a value of 6 digits, and 1.8 times with one of 17 (on an AMD EPYC).
namespace tulle::io::internal::quick {

/// Appends a run of digits to `value`, which wraps after 19, and gives their count. A loop over
/// single digits would mispredict its end in most numbers.
inline int take_digits(const char*& at, uint64_t& value) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  static constexpr std::array<uint64_t, 9> kScales = {
      1, 10, 100, 1000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};
  for (int total = 0;; total += 8) {
    uint64_t word = 0;
    std::memcpy(&word, at, sizeof(word));
    word ^= '0' * kEachByte;
    const uint64_t others = ((word + (0x80 - 10) * kEachByte) | word) & (0x80 * kEachByte);
    const int count = std::countr_zero(others) / 8;
    if (count == 0) return total;
    // Neighbours are joined into pairs, fours and then all eight. The first digit is the low byte.
    word <<= 64 - 8 * count;
    word = (word * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
    word = (word * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
    word = word * (uint64_t{10'000} << 32 | 1) >> 32;
    value = value * kScales[count] + word;
    at += count;
    if (count < 8) return total + count;
  }
}

/// The same where one or two digits are usual, which it takes sooner.
inline int take_few_digits(const char*& at, uint64_t& value) {
  const char* const start = at;
  for (; *at >= '0' && *at <= '9'; ++at) value = value * 10 + (*at - '0');
  return static_cast<int>(at - start);
}

inline bool take_number(const char*& at, int64_t& value) {
  const bool is_negative = *at == '-';
  at += is_negative ? 1 : 0;
  uint64_t size = 0;
  const int digits = take_digits(at, size);
  value = static_cast<int64_t>(is_negative ? -size : size);
  return digits > 0 && digits <= 18;
}

/// significand · 2^exponent, with the significand's top bit set. It falls short of the true power
/// by less than two in its last place.
struct PowerOfTen {
  uint64_t significand;
  int exponent;
};

/// Up to here, no 19 digits overflow a double or are subnormal.
inline constexpr int kMostExponent = 280;

inline constexpr auto kPowersOfTen = [] {
  std::array<PowerOfTen, 2 * kMostExponent + 1> powers = {};
  for (const int step : {1, -1}) {
    // Held to 124 bits, so that the error of all the steps stays far below the 64th.
    constexpr int kTop = 123;
    __uint128_t wide = __uint128_t{1} << kTop;
    int exponent = -63;
    for (int i = 0; i <= kMostExponent; ++i) {
      powers[kMostExponent + step * i] = {static_cast<uint64_t>(wide >> (kTop - 63)), exponent};
      wide = step > 0 ? wide * 10 : wide / 10;
      for (; wide >> kTop > 1; wide >>= 1) ++exponent;
      for (; wide >> kTop == 0; wide <<= 1) --exponent;
    }
  }
  return powers;
}();

/// The bits of the double that is nearest to whole · 10^exponent, for a `whole` above 0. One
/// product settles that, unless it lies within its own error of halfway between two doubles.
inline bool round_to_double(uint64_t whole, int64_t exponent, uint64_t& bits) {
  const PowerOfTen power = kPowersOfTen[kMostExponent + exponent];
  const int zeros = std::countl_zero(whole);
  auto product = static_cast<uint64_t>((__uint128_t{whole << zeros} * power.significand) >> 64);
  const int shift = static_cast<int>(~product >> 63);
  product <<= shift;
  constexpr int kDropped = 64 - std::numeric_limits<double>::digits;
  constexpr uint64_t kHalf = uint64_t{1} << (kDropped - 1);
  constexpr uint64_t kMostError = 8;
  // The significand's leading bit, and any carry from rounding, add to the exponent's field.
  const uint64_t field = 1022 + 127 + power.exponent - zeros - shift;
  bits = (field << 52) + (product >> kDropped) + ((product / kHalf) & 1);
  return kHalf - product % (2 * kHalf) > kMostError;
}

/// Whether a float rounded from this is what its digits would round to. That fails only just
/// halfway between two floats, and a subnormal float has its halves elsewhere.
inline bool can_round_to_float(double value) {
  constexpr int kDropped = std::numeric_limits<double>::digits - std::numeric_limits<float>::digits;
  return std::bit_cast<uint64_t>(value) << (64 - kDropped) != uint64_t{1} << 63 &&
         (std::abs(value) >= std::numeric_limits<float>::min() || value == 0);
}

/// Correctly rounded.
inline bool take_number(const char*& at, double& value) {
  const bool is_negative = *at == '-';
  at += is_negative ? 1 : 0;
  uint64_t whole = 0;
  int digits = take_few_digits(at, whole);
  if (digits == 0 || digits > 19) return false;
  int64_t exponent = 0;
  if (*at == '.') {
    const char* fraction = ++at;
    if (whole == 0) {
      digits = 0;
      while (*at == '0') ++at;
    }
    digits += take_digits(at, whole);
    exponent = fraction - at;
  }
  if ((*at | 0x20) == 'e') {
    const char sign = at[1];
    at += sign == '+' || sign == '-' ? 2 : 1;
    uint64_t written = 0;
    const int length = take_few_digits(at, written);
    if (length == 0 || length > 3) return false;
    exponent += static_cast<int64_t>(sign == '-' ? -written : written);
  }
  if (digits > 19 || std::abs(exponent) > kMostExponent) return false;
  uint64_t bits = 0;
  if (whole != 0 && !round_to_double(whole, exponent, bits)) return false;
  value = std::bit_cast<double>(bits | static_cast<uint64_t>(is_negative) << 63);
  return true;
}

}  // namespace tulle::io::internal::quick
