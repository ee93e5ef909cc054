#include "tulle/backends/product_kernels.h"

#include "tulle/backends/formulas.h"
#include "tulle/core/plans/product.h"
#include "tulle/core/plans/reindex.h"

namespace tulle::internal::kernels {
namespace {

using primitives::conjugated;
using primitives::on_pattern;
using primitives::transposed;

Tensor as_batch(const Tensor& x) {
  const int64_t count = element_count(subshape(x.shape(), 0, x.rank() - 2));
  return primitives::reshaped(x, {count, x.size(-2), x.size(-1)});
}

Tensor flat_and_wide(const Tensor& x, const PatternPtr& flat) {
  return packed(on_pattern(x, flat), compute_type(x.dtype()));
}

}  // namespace

Shape product_shape(const Tensor& x, const Tensor& y) {
  Shape shape = x.shape();
  shape.back() = y.size(-1);
  return shape;
}

Tensor allocate_like(const Tensor& x) {
  return x.with_stored_values(Tensor::allocate(x.stored_values().shape(), x.dtype(), x.device()));
}

Tensor dense_matmul(const Tensor& x, const Tensor& y) {
  Shape shape = product_shape(x, y);
  if (x.numel() == 0 || y.numel() == 0) return primitives::filled(shape, 0, x.dtype(), x.device());
  return dispatch(kGemm, as_batch(x), as_batch(y)).view(std::move(shape));
}

Tensor sparse_sparse_matmul(const Tensor& x, const Tensor& y) {
  const plans::Product plan = plans::multiply(x.pattern(), y.pattern());
  const Tensor values = dispatch(kSpgemm, flat_and_wide(x, plan.flat_x),
                                 flat_and_wide(y, plan.flat_y), *plan.flat_out);
  return Tensor::sparse(plan.pattern, x.layout(), x.index_dtype(), packed(values, x.dtype()));
}

void sparse_sparse_matmul_grad(const Tensor& x, const Tensor& y, const Tensor& dout, Tensor* dx,
                               Tensor* dy) {
  const plans::Product plan = plans::multiply(x.pattern(), y.pattern());
  const Tensor g = flat_and_wide(dout, plan.flat_out);
  if (dx) {
    const Tensor values =
        dispatch(kSampledSpgemm, g, conjugated(flat_and_wide(y, plan.flat_y)), *plan.flat_x);
    *dx = x.with_stored_values(packed(values, x.dtype()));
  }
  if (dy) {
    // outᵀ = yᵀ · xᵀ, so dyᵀ is to that product what dx is to this one.
    const plans::Selection y_transposed = plans::transpose(plan.flat_y);
    Tensor values =
        dispatch(kSampledSpgemm, transposed(g),
                 transposed(conjugated(flat_and_wide(x, plan.flat_x))), *y_transposed.pattern);
    if (y_transposed.sources.defined()) {
      values = dispatch(kScatterAdd, values.view({1, y.nnz(), 1}),
                        y_transposed.sources.on(y.device()), y.nnz(), Targets::distinct);
    }
    *dy = y.with_stored_values(packed(values.view({y.nnz()}), y.dtype()));
  }
}

Tensor dot(const Tensor& x, const Tensor& y) {
  const Shape batch = subshape(x.shape(), 0, x.rank() - 1);
  const Shape rows = {element_count(batch), x.size(-1)};
  return dispatch(kPairDot, x.view(rows), y.view(rows), {}, {}).view(batch);
}

void dot_grad(const Tensor& x, const Tensor& y, const Tensor& dout, Tensor* dx, Tensor* dy) {
  const Tensor column = dout.view(join_shapes(dout.shape(), {1}), join_shapes(dout.strides(), {0}));
  if (dx) *dx = dispatch(map_op<formulas::Multiply>(), conjugated(y), column, {}, {});
  if (dy) *dy = dispatch(map_op<formulas::Multiply>(), conjugated(x), column, {}, {});
}

}  // namespace tulle::internal::kernels
