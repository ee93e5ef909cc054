#pragma once

#include "tulle/core/internal.h"
#include "tulle/core/tensor.h"

namespace tulle::internal::primitives {

/// A sparse tensor's transpose, for reading only. A graph is multiplied by thousands of times, so
/// on the CPU a constant's values are moved just once, and a symmetric matrix's not at all.
Tensor kept_transpose(const Tensor& x);

}  // namespace tulle::internal::primitives
