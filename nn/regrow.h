#pragma once

#include "tulle/ops/random.h"

namespace tulle::nn {

/// Settings for prune_and_regrow.
struct RegrowOptions {
  /// A dense score for each cell, such as the weight's dense gradient. New entries go where its
  /// magnitude is largest (Evci and others, 2020). Without it they go at random (Mocanu and others,
  /// 2018).
  Tensor scores = {};
  /// For random growth, in place of the default.
  Generator* generator = nullptr;
};

/// Gives a sparse matrix parameter a new pattern with as many entries: the smallest `fraction` of
/// them go, and zeros come in cells that were empty. An optimiser keeps its state for the entries
/// that stay, and starts the new ones afresh.
void prune_and_regrow(const Tensor& weight, double fraction, const RegrowOptions& options = {});

}  // namespace tulle::nn
