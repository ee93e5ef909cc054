#include <algorithm>

#include "tulle/core/plans/reindex.h"
#include "tulle/ops/internal/support.h"
#include "tulle/ops/reshape.h"

namespace tulle {

using namespace internal;

namespace {

// Checks that the tensors differ only along `dims`, and gives the joined shape.
Shape joined_shape(const std::vector<Tensor>& tensors, const std::vector<int64_t>& dims) {
  const Tensor& first = tensors[0];
  Shape shape = first.shape();
  for (size_t i = 1; i < tensors.size(); ++i) {
    const Tensor& x = tensors[i];
    bool fits = x.rank() == first.rank() && x.sparse_dim() == first.sparse_dim() &&
                x.dtype() == first.dtype() && x.device() == first.device();
    for (int dim = 0; fits && dim < x.rank(); ++dim) {
      fits = !std::ranges::contains(dims, dim)
                 ? x.size(dim) == shape[dim]
                 : !__builtin_add_overflow(shape[dim], x.size(dim), &shape[dim]);
    }
    if (!fits) {
      fail("tensor {} is {}, which does not fit tensor 0, {}, along dimensions {}", i, describe(x),
           describe(first), dims);
    }
  }
  return shape;
}

Tensor dense_concat(const std::vector<Tensor>& tensors, int dim) {
  Tensor out =
      Tensor::allocate(joined_shape(tensors, {dim}), tensors[0].dtype(), tensors[0].device());
  std::vector<int64_t> starts = {0};
  for (const Tensor& x : tensors) {
    dispatch(kCopy, x, out.view(x.shape(), out.strides(), starts.back() * out.strides()[dim]));
    starts.push_back(starts.back() + x.size(dim));
  }
  record_many(out, tensors, [dim, starts](const Tensor& dout, Grads grads) {
    for (size_t i = 0; i + 1 < starts.size(); ++i) {
      if (grads[i]) *grads[i] = slice(dout, dim, starts[i], starts[i + 1]);
    }
  });
  return out;
}

Tensor sparse_concat(const std::vector<Tensor>& tensors, const std::vector<int64_t>& dims) {
  joined_shape(tensors, dims);
  const Tensor& first = tensors[0];
  std::vector<PatternPtr> patterns;
  std::vector<Tensor> values;
  for (const Tensor& x : tensors) {
    patterns.push_back(x.pattern());
    values.push_back(x.values());
  }
  if (dims[0] >= first.sparse_dim()) {
    for (const PatternPtr& pattern : patterns) {
      require(same_entries(*pattern, *patterns[0]),
              "joining along the values needs equal patterns");
    }
    return first.with_values(
        dense_concat(values, static_cast<int>(dims[0]) - first.sparse_dim() + 1));
  }
  const plans::Selection plan = plans::concatenate(patterns, dims);
  return Structure::of(first)
      .on(plan.pattern)
      .with_values(selected(dense_concat(values, 0), plan, Targets::distinct));
}

}  // namespace

Tensor concat(const std::vector<Tensor>& tensors, int dim) {
  const Call call("concat");
  require(!tensors.empty(), "there are no tensors to join");
  dim = wrap_dim(dim, tensors[0].rank());
  return tensors[0].is_sparse() ? sparse_concat(tensors, {dim}) : dense_concat(tensors, dim);
}

Tensor block_diag(const std::vector<Tensor>& matrices) {
  const Call call("block_diag");
  require(!matrices.empty(), "there are no matrices to join");
  require(matrices[0].sparse_dim() == 2, "sparse matrices are needed, and the first is {}",
          describe(matrices[0]));
  return sparse_concat(matrices, {0, 1});
}

}  // namespace tulle
