#include "tulle/nn/loss_scaler.h"

#include <algorithm>

#include "tulle/autograd/tape.h"
#include "tulle/core/capture.h"
#include "tulle/core/check.h"
#include "tulle/nn/overflow.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/internal/support.h"

namespace tulle::optim {

using namespace tulle::internal;

namespace {

constexpr double kLeastLossFactor = 0x1p-24;  // The least f16.
constexpr double kMostLossFactor = 0x1p64;    // Leaves the scaled loss room in f32.

void forbid_captured_scaling() {
  Capture::forbid("use a LossScaler, which decides on the host whether to step");
}

}  // namespace

LossScaler::LossScaler(const LossScalerOptions& options) : options_(options) {
  const Call call("LossScaler");
  require(options.growth_interval >= 1, "growth_interval is {}; it must be at least 1",
          options.growth_interval);
  set_state({options.initial_factor});
}

Tensor LossScaler::scale(const Tensor& loss) const {
  const Call call("LossScaler::scale", {{"loss", loss}});
  forbid_captured_scaling();
  return widened(loss) * state_.factor;
}

std::optional<std::vector<Tensor>> LossScaler::unscale(std::vector<Tensor> gradients) {
  const Call call("LossScaler::unscale");
  forbid_captured_scaling();
  const NoTape not_part_of_the_model;
  Tensor overflows;  // Summed where they are, so that a GPU is waited for once.
  for (Tensor& g : gradients) {
    g = widened(g) / state_.factor;
    const Tensor count = count_not_finite(g);
    overflows = overflows.defined() ? overflows + count.to(overflows.device()) : count;
  }
  if (overflows.defined() && overflows.item<int64_t>() > 0) {
    require(state_.factor / 2 >= kLeastLossFactor,
            "the gradients are not finite even at a factor of {}; look for the cause with NanCheck",
            state_.factor);
    state_ = {state_.factor / 2};
    return std::nullopt;
  }
  if (++state_.good_steps >= options_.growth_interval)
    state_ = {std::min(state_.factor * 2, kMostLossFactor)};
  return gradients;
}

void LossScaler::set_state(const State& state) {
  const Call call("LossScaler::set_state");
  require(state.factor >= kLeastLossFactor && state.factor <= kMostLossFactor,
          "the factor is {}; it must be from 2^-24 to 2^64", state.factor);
  require(state.good_steps >= 0, "the count of steps is {}", state.good_steps);
  state_ = state;
}

}  // namespace tulle::optim
