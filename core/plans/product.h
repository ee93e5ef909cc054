#pragma once

#include "tulle/core/internal.h"
#include "tulle/core/pattern.h"

namespace tulle::internal::plans {

/// The structure of a sparse × sparse product.
///
/// Kernels see one plain matrix product, of the `flat` patterns, whose entries are in the same
/// order as the real ones. A batch becomes a block diagonal, and a huge, nearly empty matrix loses
/// its empty rows and columns, so an array with an element for each row or column is always
/// affordable.
struct Product {
  PatternPtr pattern;
  PatternPtr flat_x;
  PatternPtr flat_y;
  PatternPtr flat_out;
  /// Holding this keeps a plan that is too large for the cache, as for a backward pass.
  std::shared_ptr<const void> plan = {};
};

/// `y` has the batch dimensions of `x`, or none. Kept as a plan. A product that could
/// not fit in memory is refused before it is worked out.
Product multiply(const PatternPtr& x, const PatternPtr& y);

}  // namespace tulle::internal::plans
