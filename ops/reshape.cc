#include "tulle/ops/reshape.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "tulle/core/plans/reindex.h"
#include "tulle/core/plans/select.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/create.h"
#include "tulle/ops/internal/map.h"
#include "tulle/ops/unary.h"

namespace tulle {

using namespace internal;

namespace {

Tensor dense_transpose(const Tensor& x, const std::vector<int64_t>& order) {
  if (std::ranges::is_sorted(order)) return x;
  Shape shape(order.size());
  Strides strides(order.size());
  std::vector<int64_t> inverse(order.size());
  for (const auto [dim, from] : std::views::enumerate(order)) {
    shape[dim] = x.shape()[from];
    strides[dim] = x.strides()[from];
    inverse[from] = dim;
  }
  Tensor out = x.view(std::move(shape), std::move(strides));
  autograd::record_view(out, x, [inverse](const Tensor& dout, Grads grads) {
    *grads[0] = dense_transpose(dout, inverse);
  });
  return out;
}

// Fills in a size of -1.
Shape resolved(Shape shape, int64_t count) {
  const Shape given = shape;
  if (const auto unknown = std::ranges::find(shape, -1); unknown != shape.end()) {
    require(std::ranges::count(shape, -1) == 1, "shape {} has more than one -1", given);
    *unknown = 1;
    const int64_t known = element_count(shape);
    require(known != 0, "the -1 in shape {} could be any size", given);
    *unknown = count / known;
  }
  require(element_count(shape) == count, "shape {} does not have {} elements", given, count);
  return shape;
}

struct Range {
  int dim;
  int64_t start;
  int64_t length;
  int64_t step;

  Tensor view_of(const Tensor& x) const {
    Shape shape = x.shape();
    Strides strides = x.strides();
    shape[dim] = length;
    strides[dim] *= step;
    return x.view(std::move(shape), std::move(strides), start * x.strides()[dim]);
  }
};

Tensor dense_slice(const Tensor& x, Range range);

// The adjoint of slices: zeros of `shape`, with each patch added in its place.
Tensor padded(std::span<const Patch> patches, const Shape& shape) {
  std::vector<Tensor> parts;
  std::vector<Range> ranges;
  const DType dtype = patches[0].values.dtype();
  const DType sum_type = patches.size() > 2 && is_half(dtype) ? DType::f32 : dtype;
  Tensor out = zeros(shape, sum_type, patches[0].values.device());
  for (const Patch& patch : patches) {
    const Tensor& part = parts.emplace_back(cast(patch.values, sum_type));
    const Tensor place =
        ranges.emplace_back(patch.dim, patch.range[0], part.size(patch.dim), patch.range[1])
            .view_of(out);
    dispatch(kCopy, parts.size() == 1 ? part : evaluate<formulas::Add>(place, part), place);
  }
  record_many(out, parts, [ranges](const Tensor& dout, Grads grads) {
    for (const auto [i, range] : std::views::enumerate(ranges)) {
      if (grads[i]) *grads[i] = dense_slice(dout, range);
    }
  });
  return cast(out, dtype);
}

Tensor dense_slice(const Tensor& x, Range range) {
  Tensor out = range.view_of(x);
  autograd::record_view(out, x, [shape = x.shape(), range](const Tensor& dout, Grads grads) {
    GradientSum::add_patch(grads, {.kind = Patch::Kind::range,
                                   .dim = range.dim,
                                   .values = dout,
                                   .range = {range.start, range.step},
                                   .join = [shape](std::span<const Patch> patches) {
                                     return padded(patches, shape);
                                   }});
  });
  return out;
}

}  // namespace

Tensor transpose(const Tensor& x, const std::vector<int64_t>& order) {
  const Call call("transpose", {{"x", x}});
  std::vector<int64_t> dims;
  dims.reserve(order.size());
  for (const int64_t dim : order) dims.push_back(dim < 0 ? dim + x.rank() : dim);
  auto all = std::views::iota(0, x.rank()) | std::ranges::to<std::vector<int64_t>>();
  require(std::ranges::is_permutation(dims, all), "{} is not a permutation of the {} dimensions",
          order, x.rank());
  if (!x.is_sparse() || std::ranges::is_sorted(dims)) return dense_transpose(x, dims);

  const std::vector<int64_t> sparse_order = subshape(dims, 0, x.sparse_dim());
  require(std::ranges::max(sparse_order) < x.sparse_dim(),
          "{} moves a dimension of the values among the {} sparse ones", order, x.sparse_dim());
  std::vector<int64_t> value_order = {0};
  for (int dim = x.sparse_dim(); dim < x.rank(); ++dim)
    value_order.push_back(dims[dim] - x.sparse_dim() + 1);
  const plans::Selection plan = plans::permute(x.pattern(), sparse_order);
  const Tensor moved = select_entries(x, plan);
  return std::ranges::is_sorted(value_order)
             ? moved
             : moved.with_values(dense_transpose(moved.values(), value_order));
}

Tensor transpose(const Tensor& x) {
  const Call call("transpose", {{"x", x}});
  const int last = (x.is_sparse() ? x.sparse_dim() : x.rank()) - 1;
  require(last >= 1, "there are not two dimensions to swap");
  auto order = std::views::iota(0, x.rank()) | std::ranges::to<std::vector<int64_t>>();
  std::swap(order[last], order[last - 1]);
  return transpose(x, order);
}

Tensor adjoint(const Tensor& x) {
  const Call call("adjoint", {{"x", x}});
  return transpose(conj(x));
}

Tensor reshape(const Tensor& x, const Shape& shape) {
  const Call call("reshape", {{"x", x}});
  if (shape == x.shape()) return x;
  Shape target = resolved(shape, x.numel());
  if (x.is_sparse()) {
    const Shape value_shape = subshape(x.shape(), x.sparse_dim(), x.rank());
    const auto rank = static_cast<int>(target.size());
    const int sparse_dim = rank - static_cast<int>(value_shape.size());
    require(sparse_dim >= 1 && subshape(target, sparse_dim, rank) == value_shape,
            "shape {} must have a sparse dimension, and end in those of a value, {}", shape,
            value_shape);
    target.resize(sparse_dim);
    require(element_count(target) == element_count(x.pattern()->shape()),
            "shape {} has another number of cells", shape);
    return on_pattern(x, plans::reshape(x.pattern(), target));
  }
  Tensor out = primitives::reshaped(x, std::move(target));
  autograd::record_view(out, x, [from = x.shape()](const Tensor& dout, Grads grads) {
    *grads[0] = reshape(dout, from);
  });
  return out;
}

Tensor unsqueeze(const Tensor& x, int dim) {
  const Call call("unsqueeze", {{"x", x}});
  Shape shape = x.shape();
  shape.insert(shape.begin() + wrap_dim(dim, x.rank() + 1), 1);
  return reshape(x, shape);
}

Tensor squeeze(const Tensor& x, int dim) {
  const Call call("squeeze", {{"x", x}});
  require(x.size(dim) == 1, "dimension {} does not have size 1", dim);
  Shape shape = x.shape();
  shape.erase(shape.begin() + wrap_dim(dim, x.rank()));
  return reshape(x, shape);
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  const Call call("broadcast_to", {{"x", x}});
  if (shape == x.shape()) return x;
  if (x.is_sparse()) {
    const auto rank = static_cast<int>(shape.size());
    require(rank >= x.rank(), "the tensor does not broadcast to {}", shape);
    const int sparse_dim = rank - (x.rank() - x.sparse_dim());
    const Tensor repeated = select_entries(
        x, plans::broadcast(x.pattern(), subshape(shape, 0, sparse_dim)), Targets::may_repeat);
    return repeated.with_values(broadcast_to(
        repeated.values(), join_shapes({repeated.nnz()}, subshape(shape, sparse_dim, rank))));
  }
  Tensor out = x.view(shape, broadcast_strides(x.shape(), x.strides(), shape));
  autograd::record_view(out, x, [from = x.shape()](const Tensor& dout, Grads grads) {
    *grads[0] = sum_to(dout, from);
  });
  return out;
}

Tensor slice(const Tensor& x, int dim, int64_t start, int64_t stop, int64_t step) {
  const Call call("slice", {{"x", x}});
  dim = wrap_dim(dim, x.rank());
  const int64_t size = x.size(dim);
  const int64_t first = start < 0 ? start + size : start;
  const int64_t last = stop < 0 ? stop + size : stop;
  require(0 <= first && first <= last && last <= size,
          "{} to {} is not a range within dimension {}, of size {}", start, stop, dim, size);
  require(step >= 1, "the step is {}; it must be at least 1", step);
  const int64_t length = last == first ? 0 : (last - first - 1) / step + 1;
  if (length <= 1) step = 1;  // It no longer matters, and a huge one would overflow a stride.
  if (!x.is_sparse()) return dense_slice(x, {dim, first, length, step});
  if (dim >= x.sparse_dim()) {
    return apart_from(
        x, x.with_values(dense_slice(x.values(), {dim - x.sparse_dim() + 1, first, length, step})));
  }
  return select_entries(x, plans::slice(x.pattern(), dim, first, length, step));
}

}  // namespace tulle
