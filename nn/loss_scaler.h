#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tulle/core/tensor.h"

namespace tulle::optim {

/// Settings for LossScaler.
struct LossScalerOptions {
  /// By default, the largest power of two that the gradient of an f16 loss can hold.
  double initial_factor = 32768;
  /// The factor doubles after this many steps in a row with finite gradients.
  int64_t growth_interval = 2000;
};

/// Dynamic loss scaling (Micikevicius and others, 2018), which keeps small f16 gradients from
/// rounding to 0:
///
///   if (auto g = scaler.unscale(tape.gradients(scaler.scale(loss), adam.parameters())))
///     adam.step(*g);
class LossScaler {
 public:
  /// What a checkpoint keeps.
  struct State {
    double factor;
    /// Since the factor last changed.
    int64_t good_steps = 0;
  };

  explicit LossScaler(const LossScalerOptions& options = {});

  /// The loss times the factor, in f32 if it has a half type.
  Tensor scale(const Tensor& loss) const;

  /// Call it once a step, with all the gradients of the scaled loss. It gives those of the loss
  /// itself, with half types as f32. If any overflowed, it halves the factor and gives nothing, and
  /// the step is to be skipped. It throws if they are not finite even at a factor of 2^-24.
  std::optional<std::vector<Tensor>> unscale(std::vector<Tensor> gradients);

  const LossScalerOptions& options() const { return options_; }
  State state() const { return state_; }
  void set_state(const State& state);

 private:
  LossScalerOptions options_;
  State state_ = {1};
};

}  // namespace tulle::optim
