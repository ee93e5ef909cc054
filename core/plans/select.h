#pragma once

#include <span>

#include "tulle/core/plans/arrange.h"

// Patterns that hold some of another's entries, or some of them many times.
namespace tulle::internal::plans {

/// The entries at these ascending positions.
Selection keep_entries(const PatternPtr& pattern, const Positions& kept);

/// Places start, start + step, ... of one dimension, `length` of them. Kept as a plan.
Selection slice(const PatternPtr& pattern, int dim, int64_t start, int64_t length, int64_t step);

/// The listed places of one dimension, which may repeat. Throws if one is out of range. Once the
/// pattern is planned, the time follows the result.
Selection select(const PatternPtr& pattern, int dim, std::span<const int64_t> places);

/// Repeats the entries along dimensions of size 1, and along new leading ones. Kept as a plan.
Selection broadcast(const PatternPtr& pattern, const Shape& shape);

/// The main diagonal of a matrix of this one's shape. Kept as a plan.
PatternPtr identity_like(const PatternPtr& pattern);

/// A matrix's entries on the main diagonal, as a vector. Kept as a plan.
Selection diagonal(const PatternPtr& pattern);

}  // namespace tulle::internal::plans
