#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <type_traits>

#include "tulle/core/half.h"

#if __cplusplus < 202302L || _GLIBCXX_RELEASE < 16
#error "Tulle needs GCC 16 or later, and -std=c++23."
#endif

namespace tulle {

/// The type of a tensor's values.
enum class DType : uint8_t { f16, bf16, f32, f64, i32, i64, c64, c128, boolean };

inline constexpr size_t kDTypeCount = 9;

/// Lets fmt print a DType.
constexpr std::string_view format_as(DType dtype) {
  constexpr std::array<std::string_view, kDTypeCount> kNames = {"f16", "bf16", "f32",  "f64", "i32",
                                                                "i64", "c64",  "c128", "bool"};
  return kNames.at(static_cast<size_t>(dtype));
}

/// Bytes in one value.
constexpr int64_t size_of(DType dtype) {
  constexpr std::array<int8_t, kDTypeCount> kSizes = {2, 2, 4, 8, 4, 8, 8, 16, 1};
  return kSizes.at(static_cast<size_t>(dtype));
}

/// The DType that stores the C++ type T.
template <class T>
inline constexpr DType kDTypeOf = [] {
  if constexpr (std::is_same_v<T, Float16>) {
    return DType::f16;
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return DType::bf16;
  } else if constexpr (std::is_same_v<T, float>) {
    return DType::f32;
  } else if constexpr (std::is_same_v<T, double>) {
    return DType::f64;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return DType::c64;
  } else if constexpr (std::is_same_v<T, std::complex<double>>) {
    return DType::c128;
  } else if constexpr (std::is_same_v<T, bool>) {
    return DType::boolean;
  } else {
    static_assert(std::is_integral_v<T> && std::is_signed_v<T> && sizeof(T) >= 4,
                  "no DType stores this type");
    return sizeof(T) == 4 ? DType::i32 : DType::i64;
  }
}();

/// A set of types: those that a kernel is registered for.
struct DTypes {
  constexpr DTypes(std::initializer_list<DType> dtypes) {
    for (const DType dtype : dtypes) bits |= 1U << static_cast<unsigned>(dtype);
  }
  constexpr bool contains(DType dtype) const {
    return ((bits >> static_cast<unsigned>(dtype)) & 1) != 0;
  }
  friend constexpr DTypes operator|(DTypes a, DTypes b) {
    a.bits |= b.bits;
    return a;
  }
  friend constexpr DTypes operator&(DTypes a, DTypes b) {
    a.bits &= b.bits;
    return a;
  }

  unsigned bits = 0;  // Public, so that a set can be a template argument.
};

inline constexpr DTypes kHalfTypes = {DType::f16, DType::bf16};
inline constexpr DTypes kWideFloatTypes = {DType::f32, DType::f64};
inline constexpr DTypes kFloatTypes = kHalfTypes | kWideFloatTypes;
inline constexpr DTypes kComplexTypes = {DType::c64, DType::c128};
inline constexpr DTypes kIntegerTypes = {DType::i32, DType::i64};
/// The types that have gradients.
inline constexpr DTypes kInexactTypes = kFloatTypes | kComplexTypes;
/// The real numbers.
inline constexpr DTypes kOrderedTypes = kFloatTypes | kIntegerTypes;
inline constexpr DTypes kComparableTypes = kOrderedTypes | DTypes{DType::boolean};
inline constexpr DTypes kNumberTypes = kInexactTypes | kIntegerTypes;
inline constexpr DTypes kAllTypes = kNumberTypes | DTypes{DType::boolean};

constexpr bool is_half(DType dtype) { return kHalfTypes.contains(dtype); }
constexpr bool is_complex(DType dtype) { return kComplexTypes.contains(dtype); }
constexpr bool is_integer(DType dtype) { return kIntegerTypes.contains(dtype); }
constexpr bool is_inexact(DType dtype) { return kInexactTypes.contains(dtype); }

/// The type of a complex number's parts. Any other type is its own.
constexpr DType real_type(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::c64 ? DType::f32 : DType::f64;
}

/// The type that arithmetic on values of this type is done in.
constexpr DType compute_type(DType dtype) {
  if (is_half(dtype)) return DType::f32;
  return dtype == DType::boolean ? DType::i32 : dtype;
}

/// The compute_type of each.
constexpr DTypes compute_types(DTypes types) {
  DTypes result = {};
  for (size_t i = 0; i < kDTypeCount; ++i) {
    const auto dtype = static_cast<DType>(i);
    if (types.contains(dtype)) result = result | DTypes{compute_type(dtype)};
  }
  return result;
}

}  // namespace tulle
