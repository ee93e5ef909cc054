#pragma once

#include "tulle/autograd/record.h"
#include "tulle/core/internal.h"

// What the layers above hand to the tape.
namespace tulle::internal::autograd {

/// For this thread. Returns the one that it replaces.
Inspector install_inspector(Inspector inspector);

/// What the tape needs from the layer above it.
struct Arithmetic {
  Tensor (*add)(const Tensor&, const Tensor&);
  Tensor (*full_like)(const Tensor&, double);
};
void install_arithmetic(Arithmetic arithmetic);

}  // namespace tulle::internal::autograd
