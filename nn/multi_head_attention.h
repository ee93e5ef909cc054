#pragma once

#include <optional>

#include "tulle/nn/linear.h"
#include "tulle/ops/random.h"

namespace tulle::nn {

/// Settings for MultiHeadAttention.
struct MultiHeadAttentionOptions {
  /// On the attention weights.
  double dropout = 0;
  bool bias = true;
};

/// PyTorch's MultiheadAttention, in which position i sees position j only where the sparse mask has
/// the entry (i, j). Time and memory follow the entries.
struct MultiHeadAttention {
  MultiHeadAttention(int64_t width, int64_t heads, const MultiHeadAttentionOptions& options = {});

  /// Self-attention on a dense [length, width] or [batch, length, width]. A layer with dropout
  /// needs the mode.
  Tensor operator()(const Tensor& mask, const Tensor& x, std::optional<Mode> mode = {}) const {
    return (*this)(mask, x, x, mode);
  }
  /// The queries come from `x`, and the keys and values from `context`.
  Tensor operator()(const Tensor& mask, const Tensor& x, const Tensor& context,
                    std::optional<Mode> mode = {}) const;

  int64_t heads;
  double dropout;
  Linear query;
  Linear key;
  Linear value;
  Linear output;
  TULLE_MODULE(query, key, value, output)
};

}  // namespace tulle::nn
