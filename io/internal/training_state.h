#pragma once

#include <functional>

#include "tulle/io/checkpoint.h"
#include "tulle/io/safetensors.h"
#include "tulle/ops/named_tensors.h"

// What a checkpoint holds besides the model: optimisers, generators and loss scalers.
namespace tulle::io::internal {

/// It shares the optimisers' memory. `model` gives the parameters their names.
Safetensors training_state(const NamedTensors& model, const Training& training);

/// Checks a saved state, and gives the function that puts it in place, which cannot fail.
std::function<void()> plan_resumption(const Safetensors& saved, const NamedTensors& model,
                                      const Training& training);

}  // namespace tulle::io::internal
