#pragma once

#include "tulle/core/runtime.h"

namespace tulle::internal {

/// The CPU's runtime: a caching allocator. A training step frees and allocates the same sizes over
/// and over, and reusing a block saves the page faults that a fresh one costs.
Runtime& host_runtime();

}  // namespace tulle::internal
