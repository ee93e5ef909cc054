// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Included as formulas-inl.h is.
//
// V is a 32-bit word, or a vector of them, with `*`, `^`, `&`, `multiply_high` and `is_zero`.

TULLE_FORMULA std::array<V, 4> philox(std::array<V, 4> counter, uint64_t seed) {
  const V first_factor(0xD2511F53U);
  const V second_factor(0xCD9E8D57U);
  auto low_key = static_cast<uint32_t>(seed);
  auto high_key = static_cast<uint32_t>(seed >> 32);
  for (int round = 0; round < 10; ++round) {
    counter = {multiply_high(counter[2], second_factor) ^ counter[1] ^ V(low_key),
               counter[2] * second_factor,
               multiply_high(counter[0], first_factor) ^ counter[3] ^ V(high_key),
               counter[0] * first_factor};
    low_key += 0x9E3779B9U;
    high_key += 0xBB67AE85U;
  }
  return counter;
}

/// Dropout's mask for the 32 elements of word `high` · 2^32 + `low`. Each element has a uniform
/// fraction, and is kept if that is at least `threshold` / 2^32. A random word gives all of them
/// their next binary digit, and digits are drawn only while some comparison is open: one for
/// p = 0.5, and seldom more than twelve.
TULLE_FORMULA V kept_bits(RandomKey key, V low, uint32_t high, uint64_t threshold) {
  if (threshold >> 32 != 0) return V(0U);
  V kept(~0U);
  V open(~0U);
  auto digits = static_cast<uint32_t>(threshold);
  for (uint32_t round = 0; digits != 0 && !is_zero(open); ++round) {
    for (const V word : philox<V>({low, V(high | round << 28), V(static_cast<uint32_t>(key.stream)),
                                   V(static_cast<uint32_t>(key.stream >> 32))},
                                  key.seed)) {
      const V zeros = open ^ (open & word);
      if (digits >> 31 != 0) {
        kept = kept ^ zeros;
        open = open ^ zeros;
      } else {
        open = zeros;
      }
      digits <<= 1;
    }
  }
  return kept;
}
