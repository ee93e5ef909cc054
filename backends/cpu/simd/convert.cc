#include "tulle/backends/cpu/simd/pack.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

template <class From, class To>
void convert_values(const std::byte* from_bytes, std::byte* to_bytes, int64_t count) {
  const From* HWY_RESTRICT from = reinterpret_cast<const From*>(from_bytes);
  To* HWY_RESTRICT to = reinterpret_cast<To*>(to_bytes);
  if constexpr (std::is_same_v<ComputeType<From>, float> &&
                std::is_same_v<ComputeType<To>, float>) {
    for_each_pack<Pack<float>>(0, count, [&](int64_t i, int64_t lanes) TULLE_INLINE {
      Pack<float>::load(from + i, lanes).store(to + i, lanes);
    });
  } else if constexpr (HalfNumber<From> || HalfNumber<To>) {
    // Only f32 converts to and from a half type by the vector.
    std::array<float, 256> floats;
    auto* staged = reinterpret_cast<std::byte*>(floats.data());
    for (int64_t i = 0; i < count; i += std::ssize(floats)) {
      const int64_t length = std::min(std::ssize(floats), count - i);
      convert_values<From, float>(from_bytes + i * sizeof(From), staged, length);
      convert_values<float, To>(staged, to_bytes + i * sizeof(To), length);
    }
  } else if constexpr (std::is_same_v<From, bool>) {
    // Compilers vectorise loads of bytes, and not of bools.
    for (int64_t i = 0; i < count; ++i) to[i] = convert<To>(static_cast<int32_t>(from_bytes[i]));
  } else {
    for (int64_t i = 0; i < count; ++i) to[i] = convert<To>(from[i]);
  }
}

}  // namespace

Converter converter(DType from, DType to) {
  Converter found = nullptr;
  visit<kAllTypes>(from, [&]<class From>() {
    visit<kAllTypes>(to, [&]<class To>() { found = convert_values<From, To>; });
  });
  return found;
}

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
