#include "tulle/ops/standardize.h"

#include <algorithm>
#include <cmath>

#include "tulle/ops/arithmetic.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/create.h"
#include "tulle/ops/internal/support.h"
#include "tulle/ops/reduce.h"
#include "tulle/ops/reshape.h"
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
    const Tensor standard = standardize(wide, eps);
    // sqrt(variance + eps) as a norm, which does not overflow.
    const Tensor first = detach(slice(wide, -1, 0, std::min<int64_t>(1, rows[1])));
    const Tensor shifted = wide - first;
    const Tensor terms = (shifted - average(shifted)) / std::sqrt(static_cast<double>(rows[1]));
    const Tensor deviation =
        norm(concat({terms, full_like(first, std::sqrt(eps))}, -1), 2, -1, /*keep_dim=*/true);
    *grads[0] = cast((g - average(g) - standard * average(g * standard)) / deviation, x.dtype());
  });
  return out;
}

}  // namespace tulle
