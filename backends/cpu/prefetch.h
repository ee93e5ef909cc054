#pragma once

#include "tulle/core/internal.h"
#include "tulle/core/pattern.h"

namespace tulle::internal::cpu {

/// How many entries ahead a gathered row is asked for: about one trip to memory.
inline constexpr int64_t kLookAhead = 16;

/// Whether the rows of x that a matrix's entries gather are likely to miss the nearest caches. If
/// not, asking for them ahead costs a third of the time.
bool is_worth_prefetching(const Pattern& pattern, const Tensor& x);

}  // namespace tulle::internal::cpu
