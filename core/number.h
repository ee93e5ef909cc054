#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>

namespace tulle::detail {

/// A scalar beside a tensor. It is a double, but keeps the digits of a long integer, such as an id.
struct Number {
  template <std::convertible_to<double> T>
  constexpr Number(T given)
      : value(static_cast<double>(given)) {  // NOLINT(google-explicit-constructor)
    if constexpr (std::is_integral_v<T> && sizeof(T) == sizeof(int64_t)) {
      if (std::in_range<int64_t>(given) && (value >= 0x1p53 || value <= -0x1p53)) whole = given;
    }
  }

  double value;
  /// Set if `value` may be rounded.
  std::optional<int64_t> whole = {};
};

}  // namespace tulle::detail
