#include "tulle/ops/standardize.h"

#include "tulle/ops/arithmetic.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/internal/support.h"
#include "tulle/ops/reduce.h"
#include "tulle/ops/unary.h"

namespace tulle {

using namespace internal;

Tensor standardize(const Tensor& x, double eps) {
  const Call call("standardize", {{"x", x}});
  require_dense(x);
  require(x.rank() >= 1, "a scalar has no dimension to standardize");
  require(eps >= 0, "eps is {}; it must not be negative", eps);
  const Shape rows = {element_count(subshape(x.shape(), 0, x.rank() - 1)), x.size(-1)};
  Tensor out = dispatch(kStandardize, primitives::reshaped(x, rows), eps).view(x.shape());
  record(out, {x}, [x, rows, eps](const Tensor& dout, Grads grads) {
    if (!grads.differentiable()) {
      *grads[0] = dispatch(kStandardizeGrad, primitives::reshaped(x, rows),
                           primitives::reshaped(dout, rows), eps)
                      .view(x.shape());
      return;
    }
    const auto average = [](const Tensor& t) { return mean(t, -1, /*keep_dim=*/true); };
    const Tensor wide = widened(x);
    const Tensor g = widened(dout);
    const Tensor centred = wide - average(wide);
    const Tensor variance = average(square(centred)) + eps;
    *grads[0] = cast((g - average(g) - centred * average(g * centred) / variance) / sqrt(variance),
                     x.dtype());
  });
  return out;
}

}  // namespace tulle
