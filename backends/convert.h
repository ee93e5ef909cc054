#pragma once

#include <concepts>
#include <limits>
#include <type_traits>

#include "tulle/backends/portable.h"
#include "tulle/core/visit.h"

namespace tulle::internal {

/// std::complex, or its twin on the GPU.
template <class T>
concept ComplexNumber = requires(T z) { z.imag(); };

template <class T>
concept HalfNumber = std::same_as<T, Float16> || std::same_as<T, BFloat16>;

/// What a long sum of such values is kept in: f64, c128, or an integer's own type.
constexpr DType widest_type(DType dtype) {
  if (!is_inexact(dtype)) return dtype;
  return is_complex(dtype) ? DType::c128 : DType::f64;
}
template <class T>
using Widest = TypeOf<widest_type(kDTypeOf<T>)>;

/// What a cast does to one value. A complex number gives its real part. A float that an integer
/// cannot hold saturates, and NaN gives 0.
template <class To, class From>
TULLE_PORTABLE To convert(From x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else if constexpr (HalfNumber<From>) {
    return convert<To>(static_cast<float>(x));
  } else if constexpr (std::is_same_v<To, bool>) {
    return x != From(0);
  } else if constexpr (ComplexNumber<To>) {
    using Part = typename To::value_type;
    if constexpr (ComplexNumber<From>) {
      return To(static_cast<Part>(x.real()), static_cast<Part>(x.imag()));
    } else {
      return To(static_cast<Part>(x), 0);
    }
  } else if constexpr (ComplexNumber<From>) {
    return convert<To>(x.real());
  } else if constexpr (HalfNumber<To>) {
    return To(static_cast<float>(x));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    constexpr To kLowest = std::numeric_limits<To>::min();
    if (x >= -static_cast<From>(kLowest)) return std::numeric_limits<To>::max();
    if (x > static_cast<From>(kLowest)) return static_cast<To>(x);
    return x == x ? kLowest : 0;
  } else {
    return static_cast<To>(x);
  }
}

}  // namespace tulle::internal
