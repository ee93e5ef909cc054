#pragma once

#include <array>

#include "tulle/backends/map.h"

namespace tulle::internal::cpu {

/// A formula's loop over `count` contiguous values of one type.
using BlockLoop = void (*)(const std::array<const std::byte*, 3>& operands, std::byte* out,
                           int64_t count, Constants constants);

/// Runs a loop for the type `compute` over tensors of any strides and types. Operands that are
/// broadcast or of another type pass through small buffers that stay in cache, so a formula is
/// compiled for few types, and once.
Tensor map_blocks(BlockLoop loop, DType compute, Yields yields, const Tensor& x, const Tensor& y,
                  const Tensor& z, Constants constants);

}  // namespace tulle::internal::cpu
