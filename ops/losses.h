#pragma once

#include "tulle/core/tensor.h"

// Losses of dense tensors, as PyTorch defines them. Each gives the mean, as a scalar.
namespace tulle {

/// Settings for cross_entropy.
struct CrossEntropyOptions {
  /// A list of the rows that count. The others' labels are not read. Without it, all count.
  Tensor rows = {};
  /// [classes], in the logits' type. The mean is then weighted by that of each row's label.
  Tensor class_weights = {};
};

/// -log_softmax(logits)[row, labels[row]], for [rows, classes] logits and an i64 or i32 label for
/// each row. A label out of range is an error.
Tensor cross_entropy(const Tensor& logits, const Tensor& labels,
                     const CrossEntropyOptions& options = {});

/// For targets from 0 to 1, of the logits' shape and type. `positive_weight`, which broadcasts,
/// multiplies the loss of the positive part.
Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& targets,
                                        const Tensor& positive_weight = {});

/// (x - targets)², for tensors of one shape.
Tensor mean_squared_error(const Tensor& x, const Tensor& targets);

}  // namespace tulle
