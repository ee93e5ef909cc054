#pragma once

#include "tulle/backends/map.h"
#include "tulle/backends/signatures.h"

namespace tulle::internal::formulas {
#include "tulle/backends/formulas-inl.h"
#include "tulle/backends/optimizer-inl.h"
#include "tulle/backends/sums-inl.h"
// It builds on the formulas.
#include "tulle/backends/aggregation-inl.h"
}  // namespace tulle::internal::formulas
