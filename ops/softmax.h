#pragma once

#include "tulle/core/tensor.h"

namespace tulle {

/// Softmax along a dimension: by default the last, or the last sparse one. On a sparse tensor it
/// covers the stored entries alone, and an empty row stays empty.
Tensor softmax(const Tensor& x);
Tensor softmax(const Tensor& x, int dim);
Tensor log_softmax(const Tensor& x);
Tensor log_softmax(const Tensor& x, int dim);

}  // namespace tulle
