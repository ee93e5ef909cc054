#pragma once

#include <cmath>
#include <complex>
#include <limits>
#include <type_traits>
#include <vector>

#include "tulle/io/internal/entries.h"
#include "tulle/io/internal/matrix_market_header.h"

// The lines of data in a Matrix Market file. T is int64_t, double or std::complex<double>.
namespace tulle::io::internal {

/// The rest of the file, in its order, with values that `dtype` can hold. In a coordinate file with
/// a symmetry, each entry off the diagonal is followed by its mirror image. Memory follows the
/// lines that are really there, whatever the header claims.
template <class T>
std::vector<Entries<T>> read_entries(TextFile& file, const MatrixMarketHeader& header, DType dtype);

/// The least magnitude that a type cannot hold.
inline double overflow_of(DType dtype) {
  switch (real_type(dtype)) {
    case DType::f16:
      return 65520;
    case DType::bf16:
      return 0x1.ffp127;
    case DType::f32:
      return 0x1.ffffffp127;
    case DType::i32:
      return 0x1p31;
    default:
      return std::numeric_limits<double>::infinity();
  }
}

template <class T>
bool fits(T value, double overflow) {
  if constexpr (std::is_same_v<T, std::complex<double>>) {
    return fits(value.real(), overflow) && fits(value.imag(), overflow);
  } else {
    // An integer type reaches one further below zero.
    const double size =
        std::abs(static_cast<double>(value) + (std::is_integral_v<T> && value < 0 ? 1 : 0));
    return size < overflow || !std::isfinite(size);
  }
}

/// The value on the other side of the diagonal.
template <class T>
T mirrored(T value, MatrixMarketHeader::Symmetry symmetry) {
  if constexpr (std::is_same_v<T, std::complex<double>>) {
    if (symmetry == MatrixMarketHeader::Symmetry::hermitian) return std::conj(value);
  }
  if (symmetry != MatrixMarketHeader::Symmetry::skew) return value;
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(-static_cast<uint64_t>(value));
  } else {
    return -value;
  }
}

}  // namespace tulle::io::internal
