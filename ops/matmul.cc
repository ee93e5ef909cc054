#include "tulle/ops/matmul.h"

#include "tulle/core/plans/reindex.h"
#include "tulle/core/plans/select.h"
#include "tulle/core/temporaries.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/create.h"
#include "tulle/ops/halo.h"
#include "tulle/ops/indexing.h"
#include "tulle/ops/internal/sparse_product.h"
#include "tulle/ops/internal/support.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/sparse.h"
#include "tulle/ops/unary.h"

namespace tulle {

using namespace internal;

namespace {

Shape batch_of(const Tensor& x) { return subshape(x.shape(), 0, std::max(0, x.rank() - 2)); }

Tensor with_batch(const Tensor& x, const Shape& batch) {
  return broadcast_to(x, join_shapes(batch, {x.size(-2), x.size(-1)}));
}

// Checks the operands, and gives the shape of the result.
Shape check_product(const Tensor& x, const Tensor& y) {
  require_same_type(x, y);
  for (const Tensor* side : {&x, &y}) {
    require(side->rank() >= (side->is_sparse() ? 2 : 1),
            "an operand must be a matrix, a batch of them, or a dense vector");
    require(!side->is_sparse() || side->sparse_dim() == side->rank(),
            "a sparse operand's values must be single numbers");
  }
  require(x.size(-1) == y.size(y.rank() == 1 ? 0 : -2), "inner sizes differ");
  Shape shape = broadcast_shapes(batch_of(x), batch_of(y));
  if (x.rank() > 1) shape.push_back(x.size(-2));
  if (y.rank() > 1) shape.push_back(y.size(-1));
  return shape;
}

// What a product saves of its dense operand y. Only the gradient of x reads y's values, so for a
// constant x a stand-in of y's shape lets them go.
Tensor saved_for(const Tensor& x, const Tensor& y) {
  if (needs_gradient(x) || !needs_gradient(y)) return y;
  return Tensor::over(x.storage(), y.shape(), Strides(y.rank()), y.dtype());
}

// For operands with one batch, of which y is dense.
Tensor product_with_dense(const Tensor& x, const Tensor& y) {
  Tensor out = dispatch(kMatmul, x, y);
  record(out, {x, y}, [x, y = saved_for(x, y)](const Tensor& dout, Grads grads) {
    if (x.is_sparse() && !grads.differentiable())
      return dispatch(kMatmulGrad, x, y, dout, grads[0], grads[1]);
    if (grads[0])
      *grads[0] = x.is_sparse() ? masked_matmul(dout, adjoint(y), x) : matmul(dout, adjoint(y));
    if (grads[1]) *grads[1] = matmul(adjoint(x), dout);
  });
  return out;
}

// One matrix times a batch is one wider product, which reads the matrix once.
Tensor product_with_folded_columns(const Tensor& x, const Tensor& y) {
  const int64_t batch = element_count(batch_of(y));
  const Tensor stacked = transpose(reshape(y, {batch, y.size(-2), y.size(-1)}), {1, 0, 2});
  const Tensor wide = product_with_dense(x, reshape(stacked, {y.size(-2), batch * y.size(-1)}));
  return transpose(reshape(wide, {x.size(0), batch, y.size(-1)}), {1, 0, 2});
}

// masked_matmul where an operand is shared by the batch, and so is indexed in place of being
// copied.
Tensor sample_shared(const Tensor& x, const Tensor& y, const Tensor& entries) {
  const auto rows_of = [&](const Tensor& side, bool by_column) {
    const Shape rows = subshape(side.shape(), 0, side.rank() - 1);
    Shape places = rows;
    places.insert(places.end() - (by_column ? 1 : 0), 1);
    const Strides strides = broadcast_strides(places, contiguous_strides(places), entries.shape());
    return std::pair(reshape(side, {element_count(rows), side.size(-1)}),
                     plans::element_positions(entries.pattern(), strides).on(side.device()));
  };
  const auto [u, rows] = rows_of(x, false);
  const auto [v, columns] = rows_of(transpose(y), true);
  return entries.with_values(pair_dot(u, v, rows, columns));
}

// The gradient of pair_dot for `own`. It takes as many pairs at a time as `own` has rows, so that
// no temporary outgrows the result.
Tensor pair_gradient(const Tensor& dout, const Tensor& own, const Tensor& own_rows,
                     const Tensor& other, const Tensor& other_rows) {
  const int64_t least_elements = own.device().is_cpu() ? 1 << 18 : 1 << 22;
  const int64_t step = std::max(own.size(0), least_elements / (own.size(1) + 1) + 1);
  Tensor total;
  for (int64_t first = 0; first == 0 || first < dout.size(0); first += step) {
    const auto part = [&](const Tensor& list) {
      return slice(list, 0, first, std::min(first + step, dout.size(0)));
    };
    const Tensor partners = gather_along(other, 0, part(other_rows), Targets::may_repeat);
    const Tensor terms = conj(widened(partners)) * unsqueeze(widened(part(dout)), 1);
    const Tensor sums = scatter_along(terms, 0, part(own_rows), own.size(0), Targets::may_repeat);
    total = total.defined() ? total + sums : sums;
  }
  return cast(total, own.dtype());
}

}  // namespace

Tensor matmul(const Tensor& x, const Tensor& y) {
  const Call call("matmul", {{"x", x}, {"y", y}});
  if (has_halo(x)) {
    const auto [graph, rows] = with_halo(x, y);
    return matmul(graph, rows);
  }
  const Shape shape = check_product(x, y);
  if (y.rank() == 1) return reshape(matmul(x, unsqueeze(y, 1)), shape);
  if (x.rank() == 1) return reshape(matmul(unsqueeze(x, 0), y), shape);
  const Shape batch(shape.begin(), shape.end() - 2);
  if (y.is_sparse()) {
    if (!x.is_sparse()) return transpose(matmul(transpose(y), transpose(x)));
    if (x.rank() == 2 && y.rank() > 2) {
      // Only a right operand is shared by a batch without copies.
      const Tensor out = transpose(matmul(transpose(y), transpose(x)));
      return Structure::of(x).on(out.pattern()).with_values(out.values());
    }
    const Tensor left = with_batch(x, batch);
    const Tensor right = y.rank() == 2 ? y : with_batch(y, batch);
    return sparse_product(left, left.layout() == Layout::csr ? to_csr(right) : to_coo(right));
  }
  if (batch.empty()) return product_with_dense(x, y);
  if (y.rank() == 2) {
    const int64_t rows = element_count(subshape(x.shape(), 0, x.rank() - 1));
    return reshape(product_with_dense(reshape(x, {rows, x.size(-1)}), y), shape);
  }
  if (x.rank() == 2) return reshape(product_with_folded_columns(x, y), shape);
  return product_with_dense(with_batch(x, batch), with_batch(y, batch));
}

Tensor addmm(const Tensor& input, const Tensor& x, const Tensor& y, double beta, double alpha) {
  const Call call("addmm", {{"input", input}, {"x", x}, {"y", y}});
  if (has_halo(x)) {
    const auto [graph, rows] = with_halo(x, y);
    return addmm(input, graph, rows, beta, alpha);
  }
  const Shape shape = check_product(x, y);
  require_same_type(input, x);
  require(broadcast_shapes(input.shape(), shape) == shape,
          "the input does not broadcast to the product's shape, {}", shape);
  const bool is_fused = x.is_sparse() && !y.is_sparse() && !input.is_sparse() && y.rank() >= 2 &&
                        batch_of(x) == batch_of(y);
  if (!is_fused) {
    const auto times = [](const Tensor& t, double factor) { return factor == 1 ? t : t * factor; };
    // An f16 product may overflow where the result would not.
    const auto wide = [](const Tensor& t) { return t.dtype() == DType::f16 ? widened(t) : t; };
    const Tensor addend = wide(beta == 0 ? zeros_from(input) : input);
    const Tensor product = times(matmul(wide(x), wide(y)), alpha);
    return cast(Temporaries::give_up(product) + times(addend, beta), x.dtype());
  }

  const Blend blend = {alpha, beta};
  Tensor out = dispatch(kAddmm, x, y, input, blend);
  record(out, {input, x, y},
         [input_shape = input.shape(), x, y = saved_for(x, y), blend](const Tensor& dout,
                                                                      Grads grads) {
           if (!grads.differentiable()) {
             dispatch(kAddmmGrad, x, y, dout, blend, grads[0], grads[1], grads[2]);
           } else {
             if (grads[0]) *grads[0] = dout * blend.beta;
             const Tensor g = widened(dout) * blend.alpha;
             if (grads[1]) *grads[1] = cast(masked_matmul(g, adjoint(widened(y)), x), x.dtype());
             if (grads[2]) *grads[2] = cast(matmul(adjoint(widened(x)), g), y.dtype());
           }
           if (grads[0]) *grads[0] = sum_to(*grads[0], input_shape);
         });
  return out;
}

Tensor masked_matmul(const Tensor& x, const Tensor& y, const Tensor& mask) {
  const Call call("masked_matmul", {{"x", x}, {"y", y}, {"mask", mask}});
  require(!x.is_sparse() && !y.is_sparse() && mask.is_sparse(),
          "x and y must be dense, and the mask sparse");
  require(x.rank() >= 2 && y.rank() >= 2 && mask.sparse_dim() >= 2,
          "the operands must be matrices, or batches of them");
  const Shape product = check_product(x, y);
  // The mask's structure with x's type, by which the kernel is found. Its values are never read.
  Tensor entries = mask.with_stored_values(empty({mask.nnz()}, x.dtype(), x.device()));
  require(entries.size(-2) == x.size(-2) && entries.size(-1) == y.size(-1),
          "the mask does not fit the product's shape, {}", product);
  const Shape batch = broadcast_shapes({product.begin(), product.end() - 2}, batch_of(entries));
  if (batch_of(entries) != batch) {
    const PatternPtr stretched =
        plans::broadcast(mask.pattern(), join_shapes(batch, {x.size(-2), y.size(-1)})).pattern;
    const auto [pattern, layout, index_dtype] = Structure::of(mask).on(stretched);
    entries = Tensor::sparse(pattern, layout, index_dtype,
                             empty({pattern->nnz()}, x.dtype(), x.device()));
  }
  if (batch_of(x) != batch || batch_of(y) != batch) return sample_shared(x, y, entries);

  Tensor out = dispatch(kMaskedMatmul, entries, x, y);
  record(out, {x, y}, [x, y](const Tensor& dout, Grads grads) {
    if (!grads.differentiable()) return dispatch(kMaskedMatmulGrad, dout, x, y, grads[0], grads[1]);
    if (grads[0]) *grads[0] = matmul(dout, adjoint(y));
    if (grads[1]) *grads[1] = matmul(adjoint(x), dout);
  });
  return out;
}

Tensor dot(const Tensor& x, const Tensor& y) {
  const Call call("dot", {{"x", x}, {"y", y}});
  require_dense(x);
  require_dense(y);
  require_same_type(x, y);
  require(x.rank() >= 1 && x.shape() == y.shape(),
          "the operands must be vectors, or batches of them, of one shape");
  Tensor out = dispatch(kDot, x, y);
  record(out, {x, y}, [x, y](const Tensor& dout, Grads grads) {
    if (!grads.differentiable()) return dispatch(kDotGrad, x, y, dout, grads[0], grads[1]);
    if (grads[0]) *grads[0] = conj(y) * unsqueeze(dout, -1);
    if (grads[1]) *grads[1] = conj(x) * unsqueeze(dout, -1);
  });
  return out;
}

Tensor pair_dot(const Tensor& u, const Tensor& v, const Tensor& rows, const Tensor& cols) {
  const Call call("pair_dot", {{"u", u}, {"v", v}, {"rows", rows}, {"cols", cols}});
  require_dense(u);
  require_dense(v);
  require_same_type(u, v);
  require(u.rank() == 2 && v.rank() == 2 && u.size(1) == v.size(1),
          "u and v must be matrices of one width");
  require(rows.rank() == 1 && rows.shape() == cols.shape(),
          "rows and cols must be lists of one length");
  const Tensor of_u = checked_indices(rows);
  const Tensor of_v = checked_indices(cols);
  // The gradient of a lookup costs the rows that it read, where this op's costs a whole table.
  constexpr int64_t kFewOfMany = 64;
  if (kFewOfMany * rows.numel() < std::max(u.size(0), v.size(0)) &&
      detail::is_followed(std::array{std::cref(u), std::cref(v)}))
    return dot(index_select(u, 0, of_u), index_select(v, 0, of_v));
  Tensor out = dispatch(kPairDot, u, v, of_u, of_v);
  record(out, {u, v}, [u, v, of_u, of_v](const Tensor& dout, Grads grads) {
    if (grads[0]) *grads[0] = pair_gradient(dout, u, of_u, v, of_v);
    if (grads[1]) *grads[1] = pair_gradient(dout, v, of_v, u, of_u);
  });
  return out;
}

}  // namespace tulle
