#include "tulle/ops/internal/map.h"

#include "tulle/core/temporaries.h"

namespace tulle::internal {

Tensor apply_unary(const UnaryRule& rule, const Tensor& x, Constants constants, Handle handle) {
  return on_values(x, [&](const Tensor& values) {
    if (handle == Handle::spent && (rule.saves != Saves::input || !needs_gradient(values)))
      Temporaries::give_up(values);
    Tensor out = dispatch(rule.value, values, {}, {}, constants);
    Tensor saved;
    if (rule.saves != Saves::nothing) saved = rule.saves == Saves::input ? values : out;
    record(out, {values}, [rule, saved, constants](const Tensor& dout, Grads grads) {
      if (rule.saves == Saves::nothing) {
        *grads[0] = rule.composed_chain(dout, saved, constants);
      } else if (grads.differentiable()) {
        const Tensor wide = widened(saved);
        *grads[0] =
            cast(rule.composed_chain(cast(dout, wide.dtype()), wide, constants), saved.dtype());
      } else {
        *grads[0] = dispatch(*rule.fused_chain, saved, Temporaries::give_up(dout), {}, constants);
      }
    });
    return out;
  });
}

}  // namespace tulle::internal
