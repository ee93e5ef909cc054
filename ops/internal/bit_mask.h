#pragma once

#include "tulle/ops/internal/support.h"

namespace tulle::internal {

/// A bit for each element of a dense tensor, and a factor for those that are set. ReLU and dropout
/// save one for their gradients, in a thirty-second of the memory that f32 values would take.
class BitMask {
 public:
  /// Dropout's, for a tensor like x.
  static BitMask draw(const Tensor& x, Fresh<RandomKey> key, double p);

  /// relu(x), recorded, for a dense x of a float type.
  static Tensor rectify(const Tensor& x);

  /// factor · x where the mask is set, and 0 elsewhere. It is its own gradient.
  Tensor operator()(const Tensor& x) const;

 private:
  BitMask(const Tensor& x, double factor);

  void record_as_gradient(const Tensor& out, const Tensor& x) const;

  Tensor words_;
  double factor_;
};

}  // namespace tulle::internal
