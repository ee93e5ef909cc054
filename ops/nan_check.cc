#include "tulle/ops/nan_check.h"

#include "tulle/autograd/hooks.h"
#include "tulle/backends/primitives.h"
#include "tulle/core/capture.h"
#include "tulle/core/check.h"
#include "tulle/ops/reduce.h"
#include "tulle/ops/unary.h"

namespace tulle {

using namespace internal;

namespace {

bool has_nan(const Tensor& x) {
  const NanCheck not_on_its_own_ops(false);
  // A broadcast may be far too large to fill in.
  return sum(isnan(primitives::unstretched(x.stored_values()))).item<int64_t>() > 0;
}

void refuse_nan(const Tensor& x) {
  Capture::next_generation();  // A replay shows no results, so no step may settle into one.
  const std::string trail = Call::trail();
  // A backward function may make a NaN and mask it. Only the gradients that it gives count.
  if (trail.contains(" backward > ")) return;
  if (!is_inexact(x.dtype()) || !has_nan(x)) return;
  fail("the first NaN is in a {} from {}", describe(x), trail.empty() ? "an unnamed op" : trail);
}

}  // namespace

NanCheck::NanCheck(bool enabled) {
  if (enabled) {
    Capture::forbid("start a NaN check");
    Capture::next_generation();
  }
  outer_ = autograd::install_inspector(enabled ? refuse_nan : nullptr);
}

NanCheck::~NanCheck() { autograd::install_inspector(outer_); }

}  // namespace tulle
