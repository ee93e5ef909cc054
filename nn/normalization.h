#pragma once

#include "tulle/nn/parameters.h"
#include "tulle/ops/random.h"

// Each as PyTorch defines it.
namespace tulle::nn {

/// Standardizes the last dimension of a dense tensor, then scales and shifts it.
struct LayerNorm {
  explicit LayerNorm(int64_t width, double eps = 1e-5);
  Tensor operator()(const Tensor& x) const;

  double eps;
  Tensor weight;
  Tensor bias;
  TULLE_MODULE(weight, bias)
};

/// Settings for BatchNorm.
struct BatchNormOptions {
  double eps = 1e-5;
  /// The share of a batch's statistics in the running ones.
  double momentum = 0.1;
};

/// Standardizes each column of a dense [rows, width], then scales and shifts it.
struct BatchNorm {
  explicit BatchNorm(int64_t width, const BatchNormOptions& options = {});
  /// Training uses the batch's statistics, and updates the running ones. Inference uses those.
  Tensor operator()(const Tensor& x, Mode mode) const;

  BatchNormOptions options;
  Tensor weight;
  Tensor bias;
  Buffer running_mean;
  Buffer running_var;
  TULLE_MODULE(weight, bias, running_mean, running_var)
};

}  // namespace tulle::nn
