#pragma once

#include "tulle/core/internal.h"
#include "tulle/core/tensor.h"

namespace tulle::internal {

/// x · y for sparse operands of one layout. `y` has the batch dimensions of `x`, or none.
Tensor sparse_product(const Tensor& x, const Tensor& y);

}  // namespace tulle::internal
