#include "tulle/core/plans/merge.h"

#include <numeric>
#include <ranges>

#include "tulle/core/plans/arrays.h"

namespace tulle::internal::plans {
namespace {

enum Operation : uint8_t { kUnion, kIntersection, kBroadcastIntersection };

// `pattern` is null if the result equals an operand, whose positions are then undefined.
struct Merged {
  PatternPtr pattern;
  Positions x;
  Positions y;
};

constexpr int64_t kAbsent = -1;

// Walks two patterns in step, in parts that can run side by side.
class Lockstep {
 public:
  Lockstep(const Pattern& x, const Pattern& y)
      : x_(x.coordinates()), y_(y.coordinates()), partition_(x.nnz(), kGrain) {}

  int64_t parts() const { return partition_.parts(); }

  /// Calls `visit(i, j)` for each of a part's cells, with kAbsent for the side that lacks it.
  template <class Visit>
  void each_cell(int64_t part, const Visit& visit) const {
    int64_t i = partition_.begin(part);
    int64_t j = y_begin(part);
    const int64_t i_end = partition_.begin(part + 1);
    const int64_t j_end = y_begin(part + 1);
    while (i < i_end && j < j_end) {
      const int order = compare_entries(x_, i, y_, j);
      visit(order <= 0 ? i : kAbsent, order >= 0 ? j : kAbsent);
      i += order <= 0 ? 1 : 0;
      j += order >= 0 ? 1 : 0;
    }
    while (i < i_end) visit(i++, kAbsent);
    while (j < j_end) visit(kAbsent, j++);
  }

  void each_part(FunctionRef<void(int64_t)> body) const {
    partition_.run([&](int64_t part, int64_t, int64_t) { body(part); });
  }

 private:
  int64_t y_begin(int64_t part) const {
    if (part == 0) return 0;
    if (part == parts()) return y_[0].size();
    const auto entries = std::views::iota(int64_t{0}, y_[0].size());
    const auto is_before = [&](int64_t j) {
      return compare_entries(y_, j, x_, partition_.begin(part)) < 0;
    };
    return static_cast<int64_t>(std::ranges::partition_point(entries, is_before) - entries.begin());
  }

  const std::vector<Coordinates>& x_;
  const std::vector<Coordinates>& y_;
  Partition partition_;
};

Merged build(const Pattern& x, const Pattern& y, Operation operation) {
  if (same_entries(x, y)) return {};
  const auto is_kept = [operation](int64_t i, int64_t j) {
    return operation == kUnion || (i != kAbsent && j != kAbsent);
  };
  const Lockstep lockstep(x, y);
  std::vector<int64_t> starts(lockstep.parts() + 1);
  lockstep.each_part([&](int64_t part) {
    int64_t count = 0;
    lockstep.each_cell(part, [&](int64_t i, int64_t j) { count += is_kept(i, j) ? 1 : 0; });
    starts[part + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const int64_t nnz = starts.back();

  Merged merged{nullptr, Positions(operation == kUnion ? x.nnz() : nnz),
                Positions(operation == kUnion ? y.nnz() : nnz)};
  const auto link = [operation](const Positions& positions, int64_t in, int64_t out) {
    if (operation == kIntersection) {
      positions.mutable_data()[out] = in;
    } else if (in != kAbsent) {
      positions.mutable_data()[in] = out;
    }
  };
  const std::vector<Coordinates>& from_x = x.coordinates();
  const std::vector<Coordinates>& from_y = y.coordinates();
  std::vector<Coordinates> coordinates(x.rank());
  for (Coordinates& list : coordinates) list = Coordinates(nnz);
  lockstep.each_part([&](int64_t part) {
    int64_t out = starts[part];
    lockstep.each_cell(part, [&](int64_t i, int64_t j) {
      if (!is_kept(i, j)) return;
      link(merged.x, i, out);
      link(merged.y, j, out);
      for (size_t dim = 0; dim < coordinates.size(); ++dim) {
        coordinates[dim].mutable_data()[out] = i != kAbsent ? from_x[dim][i] : from_y[dim][j];
      }
      ++out;
    });
  });

  if (nnz == x.nnz()) {
    merged.x = {};
  } else if (nnz == y.nnz()) {
    merged.y = {};
  } else {
    merged.pattern = Pattern::from_sorted_coordinates(x.shape(), std::move(coordinates));
  }
  return merged;
}

Merged look_up(const Pattern& x, const Pattern& y) {
  // Where each of x's entries falls in y.
  std::vector<Coordinates> places(x.coordinates().end() - y.rank(), x.coordinates().end());
  for (int dim = 0; dim < y.rank(); ++dim) {
    if (y.shape()[dim] == 1) places[dim] = generate<int32_t>(x.nnz(), [](int64_t) { return 0; });
  }
  const std::vector<Coordinates>& of_y = y.coordinates();
  const Positions found = generate<int64_t>(x.nnz(), [&](int64_t i) {
    const auto entries = std::views::iota(int64_t{0}, y.nnz());
    const auto j = std::ranges::partition_point(
        entries, [&](int64_t k) { return compare_entries(of_y, k, places, i) < 0; });
    return j != entries.end() && compare_entries(of_y, *j, places, i) == 0 ? *j : kAbsent;
  });
  const Positions kept = filter(0, x.nnz(), [&](int64_t i) { return found[i] != kAbsent; });
  if (kept.size() == x.nnz()) return {nullptr, {}, found};
  return {Pattern::from_sorted_coordinates(x.shape(), gather(x.coordinates(), kept)), kept,
          gather(found, kept)};
}

Merged merge(const PatternPtr& x, const PatternPtr& y, Operation operation) {
  if (x == y) return {x, {}, {}};
  Merged merged = *x->plans().get({{operation}, {y}}, [&] {
    return operation == kBroadcastIntersection ? look_up(*x, *y) : build(*x, *y, operation);
  });
  if (!merged.pattern) merged.pattern = merged.x.defined() ? y : x;
  return merged;
}

}  // namespace

Union unite(const PatternPtr& x, const PatternPtr& y) {
  const Merged merged = merge(x, y, kUnion);
  return {{merged.pattern, merged.x}, {merged.pattern, merged.y}};
}

Intersection intersect(const PatternPtr& x, const PatternPtr& y) {
  const Merged merged =
      merge(x, y, x->shape() == y->shape() ? kIntersection : kBroadcastIntersection);
  return {{merged.pattern, merged.x}, {merged.pattern, merged.y}};
}

}  // namespace tulle::internal::plans
