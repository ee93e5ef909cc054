#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "tulle/core/index_array.h"
#include "tulle/core/plan_cache.h"
#include "tulle/core/shape.h"

namespace tulle {

/// The largest size of a sparse dimension.
inline constexpr int64_t kMaxSparseSize = std::numeric_limits<int32_t>::max();

namespace detail {

/// Marks a pattern as some rows of a graph that is split among processes. Its first columns are the
/// process's own nodes, and the rest, the *halo*, are their neighbours elsewhere.
struct Halo {
  /// The same entries with no halo.
  PatternPtr plain;
  /// Given a row for each own node, gives one for each column. Every process must call it.
  std::function<Tensor(const Tensor&)> extend;
};

/// Throws unless each size can be that of a sparse dimension.
void check_sparse_shape(const Shape& shape);

/// Whether an array of this size is small enough to keep beside `nnz` entries.
constexpr bool is_proportionate(int64_t size, int64_t nnz) { return size / 8 <= nnz + 512; }

}  // namespace detail

/// Which entries a sparse tensor stores: sorted in row-major order, free of duplicates, immutable.
///
/// One pattern serves COO and CSR alike. It is made from coordinates or from row offsets, and works
/// out the other form when that is first asked for. A *row* is a place in all the dimensions but
/// the last, so the rows of a batch of matrices are numbered straight through.
class Pattern {
  struct Key {};

 public:
  /// The caller vouches for the order and the range. Users' indices go through plans/build.h.
  static PatternPtr from_sorted_coordinates(Shape shape, std::vector<Coordinates> coordinates);
  static PatternPtr from_sorted_rows(Shape shape, Positions offsets, Coordinates columns);
  /// The entries of `halo.plain`, with that halo.
  static PatternPtr from_halo(detail::Halo halo);
  /// For std::make_shared. Only the functions above can make a Key.
  Pattern(Key, Shape shape, std::vector<Coordinates> coordinates, Positions offsets);

  const Shape& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  int64_t nnz() const { return columns_.size(); }
  int64_t row_count() const;
  int64_t column_count() const { return shape_.back(); }

  /// Whether an array with an element for each row would dwarf the entries.
  bool is_hypersparse() const;

  /// Each entry's place in the last dimension.
  const Coordinates& columns() const { return columns_; }
  /// Each entry's place in each dimension.
  const std::vector<Coordinates>& coordinates() const;
  /// Row r holds the entries from offsets[r] up to offsets[r + 1].
  const Positions& offsets() const;

  /// Set for one process's rows of a split graph.
  const std::optional<detail::Halo>& halo() const { return halo_; }

  /// What has been worked out from this pattern and kept.
  detail::PlanCache& plans() const { return *plans_; }

 private:
  Shape shape_;
  Coordinates columns_;
  bool made_from_rows_;
  std::optional<detail::Halo> halo_;
  mutable std::mutex mutex_;
  mutable std::vector<Coordinates> coordinates_;
  mutable Positions offsets_;
  std::shared_ptr<detail::PlanCache> plans_;
};

/// Whether two patterns have the same shape and entries.
bool same_entries(const Pattern& a, const Pattern& b);

}  // namespace tulle
