#include "tulle/backends/cuda/row_pieces.h"

#include <array>
#include <numeric>

#include "tulle/core/plans/arrays.h"

namespace tulle::internal::cuda {
namespace {

constexpr int64_t kLongest = RowPieces::kLongest;

RowPieces build(const Pattern& pattern) {
  const Positions& offsets = pattern.offsets();
  const int64_t rows = pattern.row_count();
  const auto length_of = [&](int64_t row) { return offsets[row + 1] - offsets[row]; };
  // Calls `visit(first, length, target)` for each piece, in row order.
  const auto each_piece = [&](const auto& visit) {
    for (int64_t row = 0, slot = 0; row < rows; ++row) {
      if (length_of(row) <= kLongest) {
        visit(offsets[row], length_of(row), row);
        continue;
      }
      for (int64_t first = offsets[row]; first < offsets[row + 1]; first += kLongest) {
        visit(first, std::min(kLongest, offsets[row + 1] - first), ~slot++);
      }
    }
  };

  // A counting sort by length, which keeps neighbouring rows together within each length.
  std::array<int64_t, kLongest + 2> next{};
  each_piece([&](int64_t, int64_t length, int64_t) { ++next[kLongest - length + 1]; });
  std::partial_sum(next.begin(), next.end(), next.begin());
  const int64_t count = next.back();
  RowPieces pieces = {Positions(count), IndexArray<int32_t>(count), Positions(count), {}, {}, {}};
  each_piece([&](int64_t first, int64_t length, int64_t target) {
    const int64_t at = next[kLongest - length]++;
    pieces.firsts.mutable_data()[at] = first;
    pieces.lengths.mutable_data()[at] = static_cast<int32_t>(length);
    pieces.targets.mutable_data()[at] = target;
  });

  pieces.cut_rows = plans::filter(0, rows, [&](int64_t row) { return length_of(row) > kLongest; });
  pieces.slot_offsets = plans::offsets_of(pieces.cut_rows.size(), [&](int64_t i) {
    return (length_of(pieces.cut_rows[i]) + kLongest - 1) / kLongest;
  });
  pieces.slot_rows =
      plans::generate<int64_t>(pieces.slot_offsets[pieces.cut_rows.size()], [&](int64_t slot) {
        return pieces.cut_rows[std::ranges::upper_bound(pieces.slot_offsets, slot) -
                               pieces.slot_offsets.begin() - 1];
      });
  return pieces;
}

}  // namespace

std::shared_ptr<const RowPieces> RowPieces::of(const Pattern& pattern) {
  return pattern.plans().get({}, [&] { return build(pattern); });
}

}  // namespace tulle::internal::cuda
