#pragma once

#include <cstdint>

#include "tulle/core/internal.h"

namespace tulle::internal::cpu {

/// A strided view of a matrix.
template <class T>
struct Matrix {
  const T* data;
  int64_t row_stride;
  int64_t column_stride;
  /// The layout as BLAS wants it told.
  bool is_transposed;
  int64_t leading;

  Matrix from(int64_t row, int64_t column) const {
    Matrix rest = *this;
    rest.data += row * row_stride + column * column_stride;
    return rest;
  }
};

/// out [m, n] = x [m, k] · y [k, n], on one thread. `out` has rows `out_stride` apart.
template <class T>
struct GemmBlock {
  Matrix<T> x;
  Matrix<T> y;
  T* out;
  int64_t out_stride;
  int64_t m;
  int64_t n;
  int64_t k;
};

}  // namespace tulle::internal::cpu
