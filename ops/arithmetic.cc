#include "tulle/ops/arithmetic.h"

#include <algorithm>

#include "tulle/core/plans/merge.h"
#include "tulle/ops/internal/map.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/sparse.h"

namespace tulle {

using namespace internal;

namespace {

using Binary = Tensor (*)(const Tensor&, const Tensor&);

Tensor dense_add(const Tensor& x, const Tensor& y) {
  Tensor out = evaluate<formulas::Add>(x, y);
  record(out, {x, y}, [x_shape = x.shape(), y_shape = y.shape()](const Tensor& dout, Grads grads) {
    if (grads[0]) *grads[0] = sum_to(dout, x_shape);
    if (grads[1]) *grads[1] = sum_to(dout, y_shape);
  });
  return out;
}

Tensor dense_subtract(const Tensor& x, const Tensor& y) {
  Tensor out = evaluate<formulas::Subtract>(x, y);
  record(out, {x, y}, [x_shape = x.shape(), y_shape = y.shape()](const Tensor& dout, Grads grads) {
    if (grads[0]) *grads[0] = sum_to(dout, x_shape);
    if (grads[1]) *grads[1] = -sum_to(dout, y_shape);
  });
  return out;
}

Tensor dense_multiply(const Tensor& x, const Tensor& y) {
  Tensor out = evaluate<formulas::Multiply>(x, y);
  record(out, {x, y}, [x, y](const Tensor& dout, Grads grads) {
    if (grads[0]) *grads[0] = sum_to(dout * conj(y), x.shape());
    if (grads[1]) *grads[1] = sum_to(dout * conj(x), y.shape());
  });
  return out;
}

Tensor dense_divide(const Tensor& x, const Tensor& y) {
  Tensor out = evaluate<formulas::Divide>(x, y);
  record(out, {x, y}, [x_shape = x.shape(), y, out](const Tensor& dout, Grads grads) {
    const Tensor dx = dout / conj(y);
    if (grads[0]) *grads[0] = sum_to(dx, x_shape);
    if (grads[1]) *grads[1] = -sum_to(dx * conj(out), y.shape());
  });
  return out;
}

template <class F>
Tensor extreme(const Tensor& x, const Tensor& y) {
  const Call call(F::kName, {{"x", x}, {"y", y}});
  require_dense(x);
  require_dense(y);
  require_same_type(x, y);
  Tensor out = evaluate<F>(x, y);
  record(out, {x, y}, [x, y, out](const Tensor& dout, Grads grads) {
    const Tensor share = where(x == y, dout * 0.5, dout);
    if (grads[0]) *grads[0] = sum_to(where(x == out || isnan(x), share, 0), x.shape());
    if (grads[1]) *grads[1] = sum_to(where(y == out || isnan(y), share, 0), y.shape());
  });
  return out;
}

Shape common_sparse_shape(const Tensor& x, const Tensor& y) {
  require(x.rank() - x.sparse_dim() == y.rank() - y.sparse_dim(),
          "the values differ in rank, with {} and {} sparse dimensions", x.sparse_dim(),
          y.sparse_dim());
  return broadcast_shapes(x.shape(), y.shape());
}

// Two sparse tensors, stretched to one shape.
std::pair<Tensor, Tensor> aligned(const Tensor& x, const Tensor& y) {
  const Shape shape = common_sparse_shape(x, y);
  return {broadcast_to(x, shape), broadcast_to(y, shape)};
}

// The share of its cells that a sparse tensor stores, which stretching does not change.
double density(const Tensor& x) {
  auto share = static_cast<double>(x.nnz());
  for (const int64_t size : x.pattern()->shape())
    share /= static_cast<double>(std::max<int64_t>(size, 1));
  return share;
}

Tensor sparse_multiply(const Tensor& x, const Tensor& y) {
  const Shape shape = common_sparse_shape(x, y);
  // At most one side is stretched: the one that then has fewer entries.
  const bool x_leads = x.shape() == shape || (y.shape() != shape && density(x) <= density(y));
  const Tensor full = broadcast_to(x_leads ? x : y, shape);
  const Tensor& other = x_leads ? y : x;
  const plans::Intersection plan = plans::intersect(full.pattern(), other.pattern());
  const Targets targets =
      other.pattern()->shape() == full.pattern()->shape() ? Targets::distinct : Targets::may_repeat;
  return Structure::of(x)
      .on(plan.x.pattern)
      .with_values(dense_multiply(selected(full.values(), plan.x, Targets::distinct),
                                  selected(other.values(), plan.y, targets)));
}

Tensor sparse_divide(const Tensor& x, const Tensor& y) {
  const auto [a, b] = aligned(x, y);
  require(same_entries(*a.pattern(), *b.pattern()),
          "the patterns differ; use mask_as to put both on one");
  return a.with_values(dense_divide(a.values(), b.values()));
}

Tensor on_union(Binary dense, const Tensor& x, const Tensor& y) {
  require_same_type(x, y);
  if (!x.is_sparse() && !y.is_sparse()) return dense(x, y);
  if (!x.is_sparse() || !y.is_sparse()) {
    broadcast_shapes(x.shape(), y.shape());  // Refuse a mismatch before anything is made dense.
    return dense(to_dense(x), to_dense(y));
  }
  const auto [a, b] = aligned(x, y);
  const plans::Union plan = plans::unite(a.pattern(), b.pattern());
  return Structure::of(a)
      .on(plan.x.pattern)
      .with_values(dense(placed(a.values(), plan.x, Targets::distinct),
                         placed(b.values(), plan.y, Targets::distinct)));
}

Tensor on_intersection(Binary dense, Binary sparse, const Tensor& x, const Tensor& y) {
  require_same_type(x, y);
  if (x.is_sparse() == y.is_sparse()) return x.is_sparse() ? sparse(x, y) : dense(x, y);
  const Tensor mask = broadcast_to(x.is_sparse() ? x : y, broadcast_shapes(x.shape(), y.shape()));
  const auto values = [&](const Tensor& side) {
    return (side.is_sparse() ? mask : mask_as(side, mask)).values();
  };
  return mask.with_values(dense(values(x), values(y)));
}

bool needs_all_digits(const Tensor& x, Number scalar) {
  return scalar.whole && x.dtype() == DType::i64;
}

// of_x · x + of_scalar · scalar
Tensor add_scalar(std::string_view op, const Tensor& x, int of_x, Number scalar, int of_scalar) {
  const Call call(op, {{"x", x}});
  require(!x.is_sparse(),
          "a scalar would fill a sparse tensor; scale(x, 1, bias) adds to the stored values");
  if (needs_all_digits(x, scalar)) return x * of_x + scalar_like(x, scalar) * of_scalar;
  return scale(x, of_x, of_scalar * scalar.value);
}

}  // namespace

Tensor add(const Tensor& x, const Tensor& y) {
  const Call call("add", {{"x", x}, {"y", y}});
  return on_union(dense_add, x, y);
}

Tensor subtract(const Tensor& x, const Tensor& y) {
  const Call call("subtract", {{"x", x}, {"y", y}});
  return on_union(dense_subtract, x, y);
}

Tensor multiply(const Tensor& x, const Tensor& y) {
  const Call call("multiply", {{"x", x}, {"y", y}});
  return on_intersection(dense_multiply, sparse_multiply, x, y);
}

Tensor divide(const Tensor& x, const Tensor& y) {
  const Call call("divide", {{"x", x}, {"y", y}});
  return on_intersection(dense_divide, sparse_divide, x, y);
}

Tensor maximum(const Tensor& x, const Tensor& y) { return extreme<formulas::Maximum>(x, y); }
Tensor minimum(const Tensor& x, const Tensor& y) { return extreme<formulas::Minimum>(x, y); }

Tensor operator+(const Tensor& x, Number y) { return add_scalar("add", x, 1, y, 1); }
Tensor operator-(const Tensor& x, Number y) { return add_scalar("subtract", x, 1, y, -1); }
Tensor operator-(Number x, const Tensor& y) { return add_scalar("subtract", y, -1, x, 1); }

Tensor operator*(const Tensor& x, Number y) {
  const Call call("multiply", {{"x", x}});
  return needs_all_digits(x, y) ? x * scalar_like(x, y) : scale(x, y.value);
}

Tensor operator/(const Tensor& x, double y) {
  const Call call("divide", {{"x", x}});
  return unary<formulas::DivideByScalar>(x, {y});
}

Tensor operator/(double x, const Tensor& y) {
  const Call call("divide", {{"y", y}});
  return unary<formulas::DivideScalarBy>(y, {x});
}

Tensor& detail::update(Tensor& handle, const Tensor& value) {
  const Call call("compound assignment", {{"x", handle}});
  require(!handle.is_parameter(), "this would leave the parameter as it is; use assign(x, value)");
  return handle = value;
}

}  // namespace tulle
