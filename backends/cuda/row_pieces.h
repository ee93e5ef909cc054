#pragma once

#include <memory>

#include "tulle/core/internal.h"
#include "tulle/core/pattern.h"

namespace tulle::internal::cuda {

/// A pattern's rows as even pieces of work. A warp takes as long as its longest piece, so long rows
/// are cut, and pieces of like length are put side by side, longest first.
struct RowPieces {
  static constexpr int64_t kLongest = 128;

  /// Kept as a plan.
  static std::shared_ptr<const RowPieces> of(const Pattern& pattern);

  /// For each piece: its first entry, its length, and where its result goes. That is a row, or
  /// ~slot for a piece of a row that was cut.
  Positions firsts;
  IndexArray<int32_t> lengths;
  Positions targets;

  /// For each row that was cut: its number, and the slots from offset to offset, in order.
  Positions cut_rows;
  Positions slot_offsets;
  /// The row of each slot.
  Positions slot_rows;
};

}  // namespace tulle::internal::cuda
