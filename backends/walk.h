#pragma once

#include <array>
#include <cstdint>

#include "tulle/backends/portable.h"
#include "tulle/core/tensor.h"

namespace tulle::internal {

/// How to step through N strided arrays of one shape, in row-major order. Dimensions that every
/// array crosses with one stride are merged, so a contiguous array has just one.
template <size_t N>
struct Walk {
  int rank = 0;
  std::array<int64_t, kMaxRank> sizes{};
  std::array<std::array<int64_t, kMaxRank>, N> strides{};

  Walk() = default;

  /// Each array is broadcast to the shape.
  Walk(const Shape& shape, const std::array<const Tensor*, N>& arrays) {
    for (size_t dim = 0; dim < shape.size(); ++dim) {
      if (shape[dim] == 1) continue;
      std::array<int64_t, N> steps{};
      bool merges = rank > 0;
      for (size_t i = 0; i < N; ++i) {
        const Shape& own = arrays[i]->shape();
        const size_t lead = shape.size() - own.size();
        if (dim >= lead && own[dim - lead] != 1) steps[i] = arrays[i]->strides()[dim - lead];
        merges = merges && strides[i][rank - 1] == steps[i] * shape[dim];
      }
      if (!merges) sizes[rank++] = 1;
      sizes[rank - 1] *= shape[dim];
      for (size_t i = 0; i < N; ++i) strides[i][rank - 1] = steps[i];
    }
    if (rank == 0) {
      sizes[rank++] = 1;
      for (size_t i = 0; i < N; ++i) strides[i][0] = 1;
    }
  }

  TULLE_PORTABLE int64_t inner_size() const { return sizes[rank - 1]; }
  TULLE_PORTABLE int64_t inner_stride(size_t array) const { return strides[array][rank - 1]; }

  /// Where element `index` lies in each array.
  TULLE_PORTABLE std::array<int64_t, N> offsets(int64_t index) const {
    std::array<int64_t, N> result{};
    for (int dim = rank - 1; dim >= 0; --dim) {
      const int64_t outer = dim == 0 ? 0 : index / sizes[dim];
      for (size_t i = 0; i < N; ++i) result[i] += (index - outer * sizes[dim]) * strides[i][dim];
      index = outer;
    }
    return result;
  }

  /// Calls `run(offsets, length)` for each stretch of the innermost dimension in [begin, end).
  template <class Run>
  void for_each_run(int64_t begin, int64_t end, const Run& run) const {
    const int64_t length = inner_size();
    while (begin < end) {
      std::array<int64_t, N> at = offsets(begin);
      int64_t column = begin % length;
      // Neighbouring runs are one stride apart, which spares them the divisions above.
      const int64_t runs = rank == 1 ? 1 : sizes[rank - 2] - begin / length % sizes[rank - 2];
      for (int64_t row = 0; row < runs && begin < end; ++row) {
        const int64_t count = std::min(length - column, end - begin);
        run(at, count);
        begin += count;
        if (rank == 1) break;
        for (size_t i = 0; i < N; ++i) at[i] += strides[i][rank - 2] - column * inner_stride(i);
        column = 0;
      }
    }
  }
};

}  // namespace tulle::internal
