#include "tulle/core/plans/reindex.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "tulle/core/check.h"
#include "tulle/core/plans/arrays.h"
#include "tulle/core/plans/build.h"

namespace tulle::internal::plans {
namespace {

// A plan's type is part of its key.
struct Permuted : Selection {};
struct Concatenated : Selection {};
struct Reshaped {
  PatternPtr pattern;
};
struct Blocks {
  PatternPtr pattern;
};
struct Compacted {
  PatternPtr pattern;
};

Positions compute_positions(const Pattern& pattern, const Strides& strides) {
  const std::vector<Coordinates>& coordinates = pattern.coordinates();
  return generate<int64_t>(pattern.nnz(), [&](int64_t entry) {
    int64_t position = 0;
    for (size_t dim = 0; dim < strides.size(); ++dim) {
      position += coordinates[dim][entry] * strides[dim];
    }
    return position;
  });
}

}  // namespace

Selection permute(const PatternPtr& pattern, const std::vector<int64_t>& order) {
  if (std::ranges::is_sorted(order)) return {pattern};
  require(!pattern->halo(), "the graph is split among processes; do this before splitting it");
  const auto plan = pattern->plans().get({order}, [&] {
    Shape shape;
    std::vector<Coordinates> coordinates;
    for (const int64_t dim : order) {
      shape.push_back(pattern->shape()[dim]);
      coordinates.push_back(pattern->coordinates()[dim]);
    }
    Permuted permuted{sort_entries(std::move(shape), coordinates)};
    // An undirected graph is its own transpose, and then shares its arrays and its plans.
    if (same_entries(*permuted.pattern, *pattern)) permuted.pattern = nullptr;
    return permuted;
  });
  return {plan->pattern ? plan->pattern : pattern, plan->sources};
}

Selection transpose(const PatternPtr& pattern) {
  auto order = std::views::iota(0, pattern->rank()) | std::ranges::to<std::vector<int64_t>>();
  std::swap(order[order.size() - 1], order[order.size() - 2]);
  return permute(pattern, order);
}

PatternPtr reshape(const PatternPtr& pattern, const Shape& shape) {
  if (shape == pattern->shape()) return pattern;
  const auto build = [&] {
    const Positions positions = compute_positions(*pattern, contiguous_strides(pattern->shape()));
    return Reshaped{build_from_positions(shape, positions)};
  };
  check_sparse_shape(shape);
  return pattern->plans().get({shape}, build)->pattern;
}

PatternPtr batch_as_blocks(const PatternPtr& pattern) {
  const int batch_rank = pattern->rank() - 2;
  if (batch_rank == 0) return pattern;
  const auto build = [&] {
    const Shape batch = subshape(pattern->shape(), 0, batch_rank);
    const int64_t width = pattern->column_count();
    const Shape shape = {pattern->row_count(), element_count(join_shapes(batch, {width}))};
    check_sparse_shape(shape);
    const Positions matrix_of = compute_positions(*pattern, contiguous_strides(batch));
    const Coordinates columns = generate<int32_t>(pattern->nnz(), [&](int64_t entry) {
      return matrix_of[entry] * width + pattern->columns()[entry];
    });
    return Blocks{Pattern::from_sorted_rows(shape, pattern->offsets(), columns)};
  };
  return pattern->plans().get({}, build)->pattern;
}

PatternPtr without_empty_rows(const PatternPtr& pattern) {
  const auto build = [&] {
    const std::vector<Coordinates>& all = pattern->coordinates();
    const std::vector<Coordinates> rows(all.begin(), all.end() - 1);
    const int64_t nnz = pattern->nnz();
    const Positions offsets = filter(0, nnz + 1, [&](int64_t i) {
      return i == 0 || i == nnz || compare_entries(rows, i - 1, rows, i) != 0;
    });
    return Compacted{Pattern::from_sorted_rows({offsets.size() - 1, pattern->column_count()},
                                               offsets, pattern->columns())};
  };
  return pattern->plans().get({}, build)->pattern;
}

int64_t longest_row(const Pattern& pattern) {
  struct Longest {
    int64_t length = 0;
  };
  const auto build = [&] {
    Longest longest;
    for (const auto [first, last] : std::span(pattern.offsets()) | std::views::pairwise) {
      longest.length = std::max(longest.length, last - first);
    }
    return longest;
  };
  return pattern.plans().get({}, build)->length;
}

Positions element_positions(const PatternPtr& pattern, const Strides& strides) {
  return *pattern->plans().get({strides}, [&] { return compute_positions(*pattern, strides); });
}

Selection concatenate(const std::vector<PatternPtr>& patterns, const std::vector<int64_t>& dims) {
  const auto build = [&] {
    Shape shape = patterns[0]->shape();
    std::vector<Coordinates> coordinates;
    for (size_t dim = 0; dim < shape.size(); ++dim) {
      const bool extends = std::ranges::contains(dims, dim);
      int64_t start = 0;
      std::vector<Coordinates> lists;
      for (const PatternPtr& part : patterns) {
        const Coordinates& list = part->coordinates()[dim];
        lists.push_back(generate<int32_t>(list.size(), [&](int64_t i) { return start + list[i]; }));
        if (extends) start += part->shape()[dim];
      }
      if (extends) shape[dim] = start;
      coordinates.push_back(join(lists));
    }
    check_sparse_shape(shape);
    return Concatenated{sort_entries(std::move(shape), coordinates)};
  };
  return *patterns[0]->plans().get({dims, {patterns.begin() + 1, patterns.end()}}, build);
}

}  // namespace tulle::internal::plans
