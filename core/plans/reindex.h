#pragma once

#include <span>
#include <vector>

#include "tulle/core/plans/arrange.h"

// Patterns that hold the same entries under other indices. Every result is kept as a plan, and
// arguments have been checked by the caller.
namespace tulle::internal::plans {

/// Dimension i of the result is dimension order[i].
Selection permute(const PatternPtr& pattern, const std::vector<int64_t>& order);

/// Swaps the last two dimensions.
Selection transpose(const PatternPtr& pattern);

/// Another shape with as many cells. The entries keep their order.
PatternPtr reshape(const PatternPtr& pattern, const Shape& shape);

/// A batch of matrices as one matrix, with each on the diagonal. The entries keep their order.
PatternPtr batch_as_blocks(const PatternPtr& pattern);

/// A matrix of just the rows that have entries. The entries keep their order.
PatternPtr without_empty_rows(const PatternPtr& pattern);

/// The most entries that a row has.
int64_t longest_row(const Pattern& pattern);

/// Where each entry lies in an array with these strides.
Positions element_positions(const PatternPtr& pattern, const Strides& strides);

/// The patterns end to end along each of `dims`: one dimension concatenates, and two make a block
/// diagonal. Sources count through the entries of all the patterns in turn.
Selection concatenate(const std::vector<PatternPtr>& patterns, const std::vector<int64_t>& dims);

}  // namespace tulle::internal::plans
