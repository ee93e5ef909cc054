#include "tulle/ops/internal/sparse_product.h"

#include "tulle/core/plans/product.h"
#include "tulle/core/plans/reindex.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/internal/support.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/unary.h"

namespace tulle::internal {
namespace {

// Derivatives of every order of out = x · y are products on the same three patterns. The two ops
// below give those, from each other, and each costs what the first product did. Plain matmuls would
// first build patterns such as that of out · yᵀ, which can be far larger.
struct Patterns {
  PatternPtr x;
  PatternPtr y;
  PatternPtr out;
};

Tensor product_on_out(const Tensor& x, const Tensor& y, const Patterns& patterns);

// g · yᵀ on the pattern of x.
Tensor product_on_x(const Tensor& g, const Tensor& y, const Patterns& patterns);

// xᵀ · g on the pattern of y: the same thing for outᵀ = yᵀ · xᵀ.
Tensor product_on_y(const Tensor& x, const Tensor& g, const Patterns& patterns) {
  const Tensor x_transposed = transpose(x);
  const Tensor g_transposed = transpose(g);
  const plans::Selection y_transposed = plans::transpose(patterns.y);
  const Tensor result =
      product_on_x(g_transposed, x_transposed,
                   {y_transposed.pattern, x_transposed.pattern(), g_transposed.pattern()});
  return Structure::of(x)
      .on(patterns.y)
      .with_values(placed(result.values(), {patterns.y, y_transposed.sources}, Targets::distinct));
}

Tensor product_on_x(const Tensor& g, const Tensor& y, const Patterns& patterns) {
  Tensor result = Tensor::sparse(patterns.x, g.layout(), g.index_dtype(),
                                 dispatch(kSampledSpgemm, g, y, *patterns.x));
  record(result, {g, y}, [g, y, patterns](const Tensor& dresult, Grads grads) {
    if (grads[0]) *grads[0] = product_on_out(dresult, conj(y), patterns);
    if (grads[1]) *grads[1] = product_on_y(dresult, conj(g), patterns);
  });
  return result;
}

Tensor product_on_out(const Tensor& x, const Tensor& y, const Patterns& patterns) {
  Tensor out = Tensor::sparse(patterns.out, x.layout(), x.index_dtype(),
                              dispatch(kSpgemm, x, y, *patterns.out));
  record(out, {x, y}, [x, y, patterns](const Tensor& dout, Grads grads) {
    if (grads[0]) *grads[0] = product_on_x(dout, conj(y), patterns);
    if (grads[1]) *grads[1] = product_on_y(conj(x), dout, patterns);
  });
  return out;
}

}  // namespace

Tensor sparse_product(const Tensor& x, const Tensor& y) {
  const plans::Product plan = plans::multiply(x.pattern(), y.pattern());
  Tensor out = dispatch(kMatmul, x, y);
  record(out, {x, y}, [x, y, plan](const Tensor& dout, Grads grads) {
    if (!grads.differentiable()) return dispatch(kMatmulGrad, x, y, dout, grads[0], grads[1]);
    const Patterns flat = {plan.flat_x, plan.flat_y, plan.flat_out};
    const auto flattened = [](const Tensor& t, const PatternPtr& pattern) {
      return cast(on_pattern(t, pattern), compute_type(t.dtype()));
    };
    const auto restored = [](const Tensor& t, const Tensor& like) {
      return like.with_values(cast(t.values(), like.dtype()));
    };
    const Tensor g = flattened(dout, flat.out);
    if (grads[0]) *grads[0] = restored(product_on_x(g, conj(flattened(y, flat.y)), flat), x);
    if (grads[1]) *grads[1] = restored(product_on_y(conj(flattened(x, flat.x)), g, flat), y);
  });
  return out;
}

}  // namespace tulle::internal
