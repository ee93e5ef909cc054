#include "tulle/ops/internal/grouping.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "tulle/core/plans/reindex.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/unary.h"

namespace tulle::internal {

Grouping Grouping::whole(const Shape& shape) {
  Grouping grouping;
  grouping.shape_ = shape;
  grouping.segments_ = {1, element_count(shape)};
  grouping.entries_shape_ = {grouping.segments_.length, 1};
  return grouping;
}

Grouping Grouping::along(const Shape& shape, int dim) {
  const std::span<const int64_t> sizes = shape;
  Grouping grouping;
  grouping.shape_ = grouping.reduced_shape_ = shape;
  grouping.reduced_shape_[dim] = 1;
  grouping.segments_ = {element_count(sizes.first(dim)), shape[dim]};
  grouping.entries_shape_ = {element_count(sizes.first(dim + 1)),
                             element_count(sizes.subspan(dim + 1))};
  return grouping;
}

Grouping Grouping::rows_of(const Tensor& sparse) {
  const Shape value_shape = subshape(sparse.shape(), sparse.sparse_dim(), sparse.rank());
  Grouping grouping;
  grouping.pattern_ = sparse.pattern();
  grouping.segments_ = {.count = sparse.pattern()->row_count(),
                        .offsets = sparse.pattern()->offsets().on(sparse.device())};
  grouping.shape_ = join_shapes({sparse.nnz()}, value_shape);
  grouping.reduced_shape_ = join_shapes({grouping.segments_.count}, value_shape);
  grouping.entries_shape_ = {sparse.nnz(), element_count(value_shape)};
  return grouping;
}

Tensor Grouping::as_entries(const Tensor& x) const { return packed(x).view(entries_shape_); }

Tensor Grouping::reduce(const ReduceOp& op, const Tensor& x) const {
  return dispatch(op, as_entries(x), segments_).view(reduced_shape_);
}

Tensor Grouping::sum(const Tensor& x) const {
  Tensor out = reduce(kSum, x);
  record(out, {x},
         [self = *this](const Tensor& dout, Grads grads) { *grads[0] = self.spread(dout); });
  return out;
}

Tensor Grouping::spread(const Tensor& reduced) const {
  if (!is_ragged()) return broadcast_to(reduced, shape_);
  const Strides row_strides =
      contiguous_strides(subshape(pattern_->shape(), 0, pattern_->rank() - 1));
  const Tensor rows = plans::element_positions(pattern_, row_strides).on(reduced.device());
  Tensor out = gather_along(reduced.alias(), 0, rows, Targets::may_repeat);
  // A sum over runs is faster than the scatter that a gather would record.
  record(out, {reduced},
         [self = *this](const Tensor& dout, Grads grads) { *grads[0] = self.sum(dout); });
  return out;
}

Tensor Grouping::softmax(const Tensor& x, Softmax kind) const {
  Tensor out = dispatch(kSoftmax, as_entries(x), segments_, kind).view(shape_);
  record(out, {x}, [self = *this, out, kind](const Tensor& dout, Grads grads) {
    if (!grads.differentiable()) {
      *grads[0] =
          dispatch(kSoftmaxGrad, self.as_entries(out), self.as_entries(dout), self.segments_, kind)
              .view(self.shape_);
    } else if (kind == Softmax::log) {
      *grads[0] = dout - exp(out) * self.spread(self.sum(dout));
    } else {
      *grads[0] = out * (dout - self.spread(self.sum(dout * out)));
    }
  });
  return out;
}

std::vector<int64_t> order_with_last(const Tensor& x, int dim) {
  auto order = std::views::iota(0, x.rank()) | std::ranges::to<std::vector<int64_t>>();
  std::rotate(order.begin() + dim, order.begin() + dim + 1,
              x.is_sparse() ? order.begin() + x.sparse_dim() : order.end());
  return order;
}

}  // namespace tulle::internal
