#pragma once

#include "tulle/core/internal.h"

// Each backend registers its kernels, and hands core its runtime, when ops asks it to.

namespace tulle::internal::cpu {
void install();
}

namespace tulle::internal::cuda {
/// Whoever links the library picks the definition: the real backend, or none.
void install();
}  // namespace tulle::internal::cuda
