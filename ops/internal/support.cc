#include "tulle/ops/internal/support.h"

#include <cmath>

#include "tulle/autograd/hooks.h"
#include "tulle/backends/install.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/create.h"
#include "tulle/ops/reduce.h"
#include "tulle/ops/reshape.h"

namespace tulle::internal {
namespace {

// The kernels' view of a tensor: [before dim, dim, after dim].
Shape around(const Shape& shape, int dim) {
  const std::span<const int64_t> sizes = shape;
  return {element_count(sizes.first(dim)), shape[dim], element_count(sizes.subspan(dim + 1))};
}

Tensor index_around(const Tensor& index, int dim) {
  return index.rank() == 1 ? index : primitives::reshaped(index, around(index.shape(), dim));
}

}  // namespace

void ensure_installed() {
  [[maybe_unused]] static const bool installed = [] {
    cpu::install();
    cuda::install();
    autograd::install_arithmetic({add, full_like});
    return true;
  }();
}

void require_dense(const Tensor& x) {
  require(!x.is_sparse(), "a dense tensor is needed; use to_dense(x) or x.values()");
}

void require_float(const Tensor& x) {
  require(kFloatTypes.contains(x.dtype()), "a float type is needed");
}

void require_same_type(const Tensor& x, const Tensor& y) {
  require(x.dtype() == y.dtype(), "types differ, {} and {}; give them one with cast(tensor, dtype)",
          x.dtype(), y.dtype());
}

Tensor checked_indices(const Tensor& indices) {
  require(!indices.is_sparse() && is_integer(indices.dtype()),
          "indices must be dense, and i32 or i64, not {} {}", indices.layout(), indices.dtype());
  return packed(indices, DType::i64);
}

bool can_hold(DType dtype, double value) {
  if (is_inexact(dtype)) return true;
  if (dtype == DType::boolean) return value == 0 || value == 1;
  const double limit = dtype == DType::i32 ? 0x1p31 : 0x1p63;
  return value == std::trunc(value) && value >= -limit && value < limit;
}

Tensor widened(const Tensor& x) { return is_half(x.dtype()) ? cast(x, DType::f32) : x; }

Tensor scalar_like(const Tensor& x, double value) { return full({}, value, x.dtype(), x.device()); }

Tensor zeros_from(const Tensor& x) {
  Tensor out = zeros_like(x);
  record(out, {x}, [](const Tensor& dout, Grads grads) { *grads[0] = zeros_from(dout); });
  return out;
}

Tensor sum_to(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  if (element_count(shape) == 1) return reshape(sum(x), shape);
  const int added = x.rank() - static_cast<int>(shape.size());
  Tensor total = x;
  if (added > 0) {
    const Shape leading = {element_count(subshape(x.shape(), 0, added))};
    total = sum(reshape(x, join_shapes(leading, subshape(x.shape(), added, x.rank()))), 0);
  }
  for (int dim = 0; dim < total.rank(); ++dim) {
    if (total.size(dim) != shape[dim]) total = sum(total, dim, /*keep_dim=*/true);
  }
  return total;
}

Structure Structure::on(PatternPtr other) const {
  const bool fits_csr = other->rank() == 2 || other->rank() == 3;
  return {std::move(other), fits_csr ? layout : Layout::coo, index_dtype};
}

Tensor Structure::with_values(const Tensor& values) const {
  Tensor out = Tensor::sparse(pattern, layout, index_dtype, packed(values));
  record(out, {values}, [](const Tensor& dout, Grads grads) { *grads[0] = dout.values(); });
  return out;
}

Tensor values_of(const Tensor& x) { return x.is_sparse() ? x.values() : x; }

Tensor on_pattern(const Tensor& x, const PatternPtr& pattern) {
  return pattern == x.pattern() ? x : Structure::of(x).on(pattern).with_values(x.values());
}

Tensor gather_along(const Tensor& x, int dim, const Tensor& index, Targets targets) {
  Shape shape = x.shape();
  shape[dim] = index.size(index.rank() == 1 ? 0 : dim);
  Tensor out =
      dispatch(kGather, primitives::reshaped(x, around(x.shape(), dim)), index_around(index, dim))
          .view(std::move(shape));
  record(out, {x}, [dim, index, size = x.size(dim), targets](const Tensor& dout, Grads grads) {
    *grads[0] = scatter_along(dout, dim, index, size, targets);
  });
  return out;
}

Tensor scatter_along(const Tensor& source, int dim, const Tensor& index, int64_t size,
                     Targets targets) {
  Shape shape = source.shape();
  shape[dim] = size;
  Tensor out = dispatch(kScatterAdd, primitives::reshaped(source, around(source.shape(), dim)),
                        index_around(index, dim), size, targets)
                   .view(std::move(shape));
  record(out, {source}, [dim, index, targets](const Tensor& dout, Grads grads) {
    *grads[0] = gather_along(dout, dim, index, targets);
  });
  return out;
}

Tensor selected(const Tensor& values, const plans::Selection& plan, Targets targets) {
  if (!plan.sources.defined()) return values;
  return gather_along(values, 0, plan.sources.on(values.device()), targets);
}

Tensor placed(const Tensor& values, const plans::Placement& plan, Targets targets) {
  if (!plan.targets.defined()) return values;
  return scatter_along(values, 0, plan.targets.on(values.device()), plan.pattern->nnz(), targets);
}

Tensor select_entries(const Tensor& x, const plans::Selection& plan, Targets targets) {
  return Structure::of(x).on(plan.pattern).with_values(selected(x.values(), plan, targets));
}

}  // namespace tulle::internal
