#pragma once

#include <string>

#include "tulle/nn/optimizer.h"

namespace tulle::internal {

/// As "warm_up(10, cosine_decay(190, 0))", "a function" or "no schedule". Checkpoints compare these
/// texts, so their wording is part of the format.
std::string schedule_name(const optim::Schedule& schedule);

}  // namespace tulle::internal
