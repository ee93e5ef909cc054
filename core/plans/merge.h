#pragma once

#include "tulle/core/plans/arrange.h"

// Set operations on two patterns of one shape. They are kept as plans, and a result that equals an
// operand is that operand's pattern.
namespace tulle::internal::plans {

/// Where each operand's entries land in the union.
struct Union {
  Placement x;
  Placement y;
};
Union unite(const PatternPtr& x, const PatternPtr& y);

/// Which of each operand's entries make up the intersection. `y` may instead broadcast to x's
/// shape. It is then looked up, never stretched, and an entry of it may be taken many times.
struct Intersection {
  Selection x;
  Selection y;
};
Intersection intersect(const PatternPtr& x, const PatternPtr& y);

}  // namespace tulle::internal::plans
