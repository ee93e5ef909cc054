#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "tulle/backends/portable.h"
#include "tulle/backends/primitives.h"

namespace tulle::internal {

/// Some consecutive rows of an array.
struct Extent {
  int64_t first;
  int64_t length;
};

/// Segments as a kernel reads them. Even segments may each be cut into pieces.
struct Extents {
  Extents(const Segments& segments)  // NOLINT(google-explicit-constructor)
      : count(segments.count),
        offsets(segments.offsets.defined() ? segments.offsets.data<int64_t>() : nullptr),
        length(segments.length),
        piece(segments.length) {}

  TULLE_PORTABLE Extent operator[](int64_t i) const {
    if (offsets) return {offsets[i], offsets[i + 1] - offsets[i]};
    if (pieces == 1) return {i * length, length};
    const int64_t start = i % pieces * piece;
    return {i / pieces * length + start, std::min(piece, length - start)};
  }

  int64_t count;
  const int64_t* offsets;
  int64_t length;
  int64_t piece;
  int64_t pieces = 1;
};

enum class Average : bool { no, yes };

/// What a stage divides each of its sums by: a number, or the segment's own length.
struct Divisor {
  TULLE_PORTABLE double of(int64_t length) const {
    return value == 0 ? static_cast<double>(length) : value;
  }

  double value = 1;
};

/// Reduces with `stage(x, extents, divisor)`, whose result is in the compute type. Segments much
/// longer than `piece` are reduced in pieces first. That shares one segment among threads, and
/// loses far less to rounding than one running sum.
template <class Stage>
Tensor reduce_in_stages(const Tensor& x, const Segments& segments, Average average, int64_t piece,
                        const Stage& stage) {
  Extents extents = segments;
  Divisor divisor = {average == Average::yes ? 0.0 : 1.0};
  if (segments.length <= 4 * piece) return packed(stage(x, extents, divisor), x.dtype());
  extents.piece = piece;
  extents.pieces = (segments.length + piece - 1) / piece;
  extents.count *= extents.pieces;
  // A mean may fit where the sum does not. A power of two keeps the pieces in range, and exact.
  const auto length = static_cast<uint64_t>(segments.length);
  if (average == Average::yes) divisor = {static_cast<double>(std::bit_ceil(length))};
  const Tensor whole = reduce_in_stages(
      stage(x, extents, divisor), {segments.count, extents.pieces}, Average::no, piece, stage);
  const double factor = average == Average::yes ? divisor.value / static_cast<double>(length) : 1;
  return packed(primitives::scaled(whole, factor), x.dtype());
}

/// A fold for reduce_in_stages: the length of some lengths is that of all their values.
struct Length {};

}  // namespace tulle::internal
