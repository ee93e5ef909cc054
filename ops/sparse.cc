#include "tulle/ops/sparse.h"

#include "tulle/core/plans/arrays.h"
#include "tulle/core/plans/build.h"
#include "tulle/core/plans/merge.h"
#include "tulle/core/plans/reindex.h"
#include "tulle/core/plans/select.h"
#include "tulle/ops/compare.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/internal/support.h"
#include "tulle/ops/reduce.h"
#include "tulle/ops/reshape.h"

namespace tulle {

using namespace internal;

namespace {

Tensor assemble(const plans::Placement& plan, int64_t listed, Layout layout, DType index_dtype,
                const Tensor& values) {
  require(values.size(0) == listed, "{} entries are listed, but {} values are given", listed,
          values.size(0));
  const Targets targets = plan.pattern->nnz() == listed ? Targets::distinct : Targets::may_repeat;
  return Structure{plan.pattern, layout, index_dtype}.with_values(
      apart_from(values, placed(values, plan, targets)));
}

// What is left of a shape without the dimensions of one value.
Shape sparse_shape(const Shape& shape, const Tensor& values) {
  require_dense(values);
  const auto rank = static_cast<int>(shape.size());
  const int sparse_dim = rank - (values.rank() - 1);
  require(values.rank() >= 1 && sparse_dim >= 1 &&
              subshape(shape, sparse_dim, rank) == subshape(values.shape(), 1, values.rank()),
          "shape {} must be the sparse dimensions, then those of one value", shape);
  return subshape(shape, 0, sparse_dim);
}

template <class Index = int64_t>
std::span<const Index> elements(const Tensor& host) {
  return {host.data<Index>(), static_cast<size_t>(host.numel())};
}

Tensor indices_on_host(const Tensor& indices) { return checked_indices(indices).to(Device::cpu()); }

Tensor in_layout(const Tensor& x, Layout layout) {
  if (x.layout() == layout) return x;
  return Structure{x.pattern(), layout, x.index_dtype()}.with_values(x.values());
}

// A dense tensor as a list of values, one for each cell of its first `sparse_dim` dimensions.
Tensor as_cells(const Tensor& x, int sparse_dim) {
  const int64_t cells = element_count(subshape(x.shape(), 0, sparse_dim));
  return reshape(x, join_shapes({cells}, subshape(x.shape(), sparse_dim, x.rank())));
}

}  // namespace

Tensor coo(const Shape& shape, const Tensor& indices, const Tensor& values) {
  const Call call("coo", {{"values", values}});
  require(indices.rank() == 2, "indices must have shape [sparse_dim, nnz], not {}",
          indices.shape());
  const Shape sparse = sparse_shape(shape, values);
  require(indices.size(0) == std::ssize(sparse), "shape {} needs {} lists of indices, not {}",
          sparse, sparse.size(), indices.size(0));
  const Tensor host = indices_on_host(indices);
  const int64_t count = indices.size(1);
  std::vector<std::span<const int64_t>> lists(sparse.size());
  for (size_t dim = 0; dim < lists.size(); ++dim)
    lists[dim] = elements(host).subspan(dim * count, count);
  return assemble(plans::build_from_coordinates(sparse, lists), count, Layout::coo, indices.dtype(),
                  values);
}

Tensor csr(const Shape& shape, const Tensor& crows, const Tensor& cols, const Tensor& values) {
  const Call call("csr", {{"values", values}});
  require(crows.rank() == 1 && cols.rank() == 1 && crows.dtype() == cols.dtype(),
          "crows and cols must be lists of one type, not {} and {}", describe(crows),
          describe(cols));
  const Shape sparse = sparse_shape(shape, values);
  const auto on_host = [](const Tensor& narrow) { return packed(narrow).to(Device::cpu()); };
  const bool is_narrow = cols.dtype() == DType::i32 && !cols.is_sparse() && !crows.is_sparse();
  const plans::Placement plan =
      is_narrow ? plans::build_from_rows(sparse, elements<int32_t>(on_host(crows)),
                                         elements<int32_t>(on_host(cols)))
                : plans::build_from_rows(sparse, elements(indices_on_host(crows)),
                                         elements(indices_on_host(cols)));
  return assemble(plan, cols.size(0), Layout::csr, cols.dtype(), values);
}

Tensor detail::coo_from_lists(const Shape& shape, const std::vector<std::vector<int64_t>>& indices,
                              const Tensor& values) {
  const Call call("coo");
  const plans::Placement plan =
      plans::build_from_coordinates(shape, {indices.begin(), indices.end()});
  return assemble(plan, std::ssize(indices[0]), Layout::coo, DType::i64, values);
}

Tensor detail::csr_from_lists(const Shape& shape, const std::vector<int64_t>& crows,
                              const std::vector<int64_t>& cols, const Tensor& values) {
  const Call call("csr");
  return assemble(plans::build_from_rows<int64_t>(shape, crows, cols), std::ssize(cols),
                  Layout::csr, DType::i64, values);
}

Tensor to_dense(const Tensor& x) {
  const Call call("to_dense", {{"x", x}});
  if (!x.is_sparse()) return x;
  const Shape& sparse = x.pattern()->shape();
  const int64_t cells = element_count(sparse);
  const Positions positions = plans::element_positions(x.pattern(), contiguous_strides(sparse));
  return reshape(scatter_along(x.values(), 0, positions.on(x.device()), cells, Targets::distinct),
                 x.shape());
}

Tensor to_coo(const Tensor& x, int sparse_dim) {
  const Call call("to_coo", {{"x", x}});
  require_dense(x);
  require(sparse_dim >= 1 && sparse_dim <= x.rank(),
          "there must be from 1 to {} sparse dimensions, not {}", x.rank(), sparse_dim);
  const Tensor cells = as_cells(x, sparse_dim);
  Tensor is_stored = cells != 0;
  if (sparse_dim < x.rank()) {
    const int64_t width = element_count(subshape(x.shape(), sparse_dim, x.rank()));
    is_stored = sum(reshape(is_stored, {cells.size(0), width}), 1) != 0;
  }
  const Tensor host = is_stored.to(Device::cpu());
  const Positions positions =
      plans::filter(0, host.numel(), [flags = host.data<bool>()](int64_t i) { return flags[i]; });
  const PatternPtr pattern =
      plans::build_from_positions(subshape(x.shape(), 0, sparse_dim), positions);
  return Structure{pattern, Layout::coo, DType::i64}.with_values(
      selected(cells, {pattern, positions}, Targets::distinct));
}

Tensor to_coo(const Tensor& x) {
  const Call call("to_coo", {{"x", x}});
  require(x.rank() >= 1, "a scalar has no dimension to make sparse");
  return x.is_sparse() ? in_layout(x, Layout::coo) : to_coo(x, x.rank());
}

Tensor to_csr(const Tensor& x) {
  const Call call("to_csr", {{"x", x}});
  return in_layout(x.is_sparse() ? x : to_coo(x), Layout::csr);
}

Tensor mask_as(const Tensor& x, const Tensor& mask) {
  const Call call("mask_as", {{"x", x}, {"mask", mask}});
  require(mask.is_sparse(), "the mask must be sparse");
  const Structure structure = Structure::of(mask);
  const Shape& sparse = mask.pattern()->shape();
  if (x.is_sparse()) {
    require(x.pattern()->shape() == sparse, "the sparse dimensions differ");
    const plans::Intersection common = plans::intersect(x.pattern(), mask.pattern());
    const Tensor values = selected(x.values(), common.x, Targets::distinct);
    return structure.with_values(
        apart_from(x, placed(values, {mask.pattern(), common.y.sources}, Targets::distinct)));
  }
  require(broadcast_shapes(x.shape(), mask.shape()) == mask.shape(),
          "x does not broadcast to the mask's shape");
  // Only the entries are read, so a row or a column is never stretched to the whole shape.
  // But if a tape follows a broadcast view, its gradient is owed at full size.
  const Tensor source = x.is_contiguous() || needs_gradient(x) ? x : primitives::unstretched(x);
  const Shape padded = join_shapes(Shape(mask.rank() - x.rank(), 1), source.shape());
  const Shape cells = subshape(padded, 0, mask.sparse_dim());
  const Positions positions = plans::element_positions(
      mask.pattern(), broadcast_strides(cells, contiguous_strides(cells), sparse));
  const Tensor values =
      selected(as_cells(reshape(source, padded), mask.sparse_dim()), {mask.pattern(), positions},
               cells == sparse ? Targets::distinct : Targets::may_repeat);
  return structure.with_values(broadcast_to(values, mask.stored_values().shape()));
}

Tensor identity(int64_t size, DType dtype, Device device) {
  const Call call("identity");
  check_sparse_shape({size, size});
  return diag(ones({size}, dtype, device));
}

Tensor diag(const Tensor& vector) {
  const Call call("diag", {{"vector", vector}});
  require(!vector.is_sparse() && vector.rank() == 1,
          "a dense vector is needed; diagonal(x) reads a matrix's diagonal");
  const int64_t size = vector.size(0);
  check_sparse_shape({size, size});
  const Coordinates places = plans::generate<int32_t>(size, [](int64_t i) { return i; });
  const PatternPtr pattern = Pattern::from_sorted_coordinates({size, size}, {places, places});
  return Structure{pattern, Layout::csr, DType::i64}.with_values(clone(vector));
}

Tensor diagonal(const Tensor& matrix) {
  const Call call("diagonal", {{"matrix", matrix}});
  require((matrix.is_sparse() ? matrix.sparse_dim() : matrix.rank()) == 2,
          "a matrix is needed; diag(x) makes one from a vector");
  if (matrix.is_sparse()) {
    return to_dense(select_entries(matrix, plans::diagonal(matrix.pattern())));
  }
  const int64_t step = matrix.size(1) + 1;
  const int64_t length = std::min(matrix.size(0), matrix.size(1));
  return clone(slice(reshape(matrix, {matrix.numel()}), 0, 0,
                     std::min(length * step, matrix.numel()), step));
}

}  // namespace tulle
