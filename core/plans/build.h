#pragma once

#include <span>
#include <vector>

#include "tulle/core/plans/arrange.h"

// Patterns from users' indices. This is the one place where indices are checked.
namespace tulle::internal::plans {

/// From one list of indices for each dimension, in any order, with or without duplicates.
Placement build_from_coordinates(const Shape& shape,
                                 const std::vector<std::span<const int64_t>>& indices);

/// From CSR arrays of a matrix or a batch. Columns may be unsorted or repeated within a row.
/// Index is int32_t or int64_t.
template <class Index>
Placement build_from_rows(const Shape& shape, std::span<const Index> crows,
                          std::span<const Index> cols);

/// The entries at these ascending positions of a row-major array.
PatternPtr build_from_positions(const Shape& shape, const Positions& positions);

}  // namespace tulle::internal::plans
