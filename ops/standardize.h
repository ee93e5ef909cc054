#pragma once

#include "tulle/core/tensor.h"

namespace tulle {

/// Along the last dimension of a dense tensor: (x - mean) / sqrt(variance + eps), with the variance
/// over n, not n - 1. LayerNorm is built on it.
Tensor standardize(const Tensor& x, double eps = 1e-5);

}  // namespace tulle
