#pragma once

#include "tulle/nn/parameters.h"

namespace tulle::nn {

/// Settings for Linear.
struct LinearOptions {
  bool bias = true;
};

/// x · weight + bias, for an x of [..., in] in any layout.
struct Linear {
  Linear(int64_t in, int64_t out, const LinearOptions& options = {});
  Tensor operator()(const Tensor& x) const;

  Tensor weight;  ///< [in, out]
  Tensor bias;    ///< [out], or undefined.
  TULLE_MODULE(weight, bias)
};

/// x · weightᵀ + bias with a sparse weight, for a dense x of [..., in].
struct SparseLinear {
  /// Leaves the fraction `sparsity` of the weight's cells empty, at random.
  SparseLinear(int64_t in, int64_t out, double sparsity, const LinearOptions& options = {});
  /// From a pruned [out, in] matrix, and its bias if it has one.
  explicit SparseLinear(const Tensor& pruned, const Tensor& its_bias = {});
  Tensor operator()(const Tensor& x) const;

  Tensor weight;  ///< CSR [out, in]
  Tensor bias;    ///< [out], or undefined.
  TULLE_MODULE(weight, bias)
};

/// A table of vectors, which start normal. Its gradient is row-sparse: see `embedding`.
struct Embedding {
  Embedding(int64_t count, int64_t width);
  /// [..., width], for ids of any shape.
  Tensor operator()(const Tensor& ids) const;

  Tensor weight;  ///< [count, width]
  TULLE_MODULE(weight)
};

/// x · weight, plus the bias if it is defined.
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias);

}  // namespace tulle::nn
