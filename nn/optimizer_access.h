#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tulle/nn/optimizer.h"

namespace tulle::detail {

/// What a checkpoint needs of an optimiser. It copies no state, which may fill most of a device.
struct OptimizerAccess {
  using Optimizer = optim::Optimizer;

  static const Optimizer::State& state(const Optimizer& optimizer, size_t index);
  /// A parameter's group, and that group's settings, as text.
  static std::string settings(const Optimizer& optimizer, size_t index);
  static const optim::Schedule& schedule(const Optimizer& optimizer);
  /// The schedule's next step.
  static int64_t steps(const Optimizer& optimizer);

  /// Neither can fail. The state has passed check_state, and nothing else holds its tensors.
  static void adopt(Optimizer& optimizer, size_t index, Optimizer::State state);
  static void set_steps(Optimizer& optimizer, int64_t steps);
};

}  // namespace tulle::detail
