#pragma once

#include "tulle/autograd/record.h"
#include "tulle/autograd/tape.h"
#include "tulle/core/internal.h"

// What Tulle's other layers need of the tape, beyond `record`.
namespace tulle::internal::autograd {

/// For this thread. Returns the one that it replaces.
Inspector install_inspector(Inspector inspector);

/// What the tape needs from the layer above it.
struct Arithmetic {
  Tensor (*add)(const Tensor&, const Tensor&);
  Tensor (*full_like)(const Tensor&, double);
  Tensor (*clone)(const Tensor&);
  Tensor (*cast)(const Tensor&, DType);
};
void install_arithmetic(Arithmetic arithmetic);
const Arithmetic& arithmetic();

/// Whether a new view of `x` must lead later tapes to a parameter.
bool passes_lineage(const Tensor& x);
void give_lineage(const Tensor& view, const Tensor& x, Backward backward);

/// `record` for an op that may give a view. A view of a parameter counts under any tape, whenever
/// it was made, so its backward function holds no tensor.
template <class Function>
void record_view(const Tensor& out, const Tensor& x, const Function& backward) {
  record(out, {x}, backward);
  if (x.lineage() && out.storage() == x.storage() && passes_lineage(x))
    give_lineage(out, x, backward);
}

/// Like NoTape, for code that runs a user's function. Views of parameters still count.
class OwnTapesOnly {
 public:
  OwnTapesOnly();

 private:
  NoTape scope_;
};

}  // namespace tulle::internal::autograd
