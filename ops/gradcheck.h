#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tulle/core/tensor.h"

namespace tulle {

/// What gradcheck compares, and how closely.
struct GradcheckOptions {
  /// Derivatives up to this order are checked.
  int order = 2;
  /// The half-width of the central difference.
  double step = 1e-6;
  /// Allowed error, relative to 1 or to the derivative, whichever is larger.
  double tolerance = 1e-5;
};

/// True if the check passed.
struct GradcheckResult {
  /// The first mismatch. Empty if there was none.
  std::string failure;

  explicit operator bool() const { return failure.empty(); }
};

/// Compares a function's gradients with finite differences, and its fused backward pass with the
/// differentiable one. Float and complex inputs, of any layout, must be f64 or c128; other inputs
/// are constants. A small input is probed element by element, and a large one in random directions.
GradcheckResult gradcheck(const std::function<Tensor(const std::vector<Tensor>&)>& function,
                          const std::vector<Tensor>& inputs, const GradcheckOptions& options = {});

}  // namespace tulle
