#include "tulle/backends/sparse_blas.h"

#include "tulle/backends/kept_transpose.h"
#include "tulle/backends/primitives.h"
#include "tulle/core/check.h"
#include "tulle/core/plans/reindex.h"

namespace tulle {

using namespace internal;

namespace {

std::atomic<CudaEngine> chosen_engine = CudaEngine::cusparse;

void check_operands(Backend backend, bool transa, bool transb, const Tensor& a, const Tensor& b,
                    const Tensor& c) {
  require(c.device().backend() == backend, "these operands are not on the {} backend", backend);
  require(a.dtype() == c.dtype() && b.dtype() == c.dtype(), "types differ; use cast(x, dtype)");
  require(a.rank() >= 2 && a.rank() == b.rank() && a.rank() == c.rank(),
          "the operands must be matrices, or batches of one rank");
  require(a.sparse_dim() + c.sparse_dim() == c.rank(), "the values must be single numbers");
  const auto shape_of = [](const Tensor& x, bool transposed) {
    Shape shape = x.shape();
    if (transposed) std::iter_swap(shape.end() - 1, shape.end() - 2);
    return shape;
  };
  const Shape batch = subshape(c.shape(), 0, c.rank() - 2);
  const int64_t inner = shape_of(a, transa).back();
  require(shape_of(a, transa) == join_shapes(batch, {c.size(-2), inner}) &&
              shape_of(b, transb) == join_shapes(batch, {inner, c.size(-1)}),
          "the shapes do not fit, with transa = {} and transb = {}", transa, transb);
  require(!primitives::overlap(c, a) && !primitives::overlap(c, b),
          "c shares memory with an operand");
}

// The primitives know only matrices. A batch is a block diagonal beside a stack of rows, which also
// lets its matrices differ in their number of entries.
Tensor as_blocks(const Tensor& x) {
  return x.rank() == 2 ? x : primitives::on_pattern(x, plans::batch_as_blocks(x.pattern()));
}

Tensor as_stack(const Tensor& x) {
  if (x.rank() == 2) return packed(x);
  return packed(x).view({element_count(subshape(x.shape(), 0, x.rank() - 1)), x.size(-1)});
}

}  // namespace

void set_cuda_engine(CudaEngine engine) {
  chosen_engine = engine;
  Capture::next_generation();
}

CudaEngine cuda_engine() { return chosen_engine; }

template <Backend backend>
void SparseBlas<backend>::Spmm(bool transa, bool transb, double alpha, const Tensor& a,
                               const Tensor& b, double beta, const Tensor& c) {
  const Call call("Spmm", {{"a", a}, {"b", b}, {"c", c}});
  require(a.is_sparse() && !b.is_sparse() && !c.is_sparse(), "a must be sparse, and b and c dense");
  check_operands(backend, transa, transb, a, b, c);
  for (int dim = 0; dim < c.rank(); ++dim) {
    require(c.strides()[dim] != 0 || c.size(dim) <= 1, "c is a broadcast view; clone it first");
  }
  c.storage()->mark_changed();
  if (c.numel() == 0) return;
  // On the kept transpose, aᵀ · b is a plain row-wise product: no atomics, and the same bits.
  const Tensor sparse = as_blocks(transa ? primitives::kept_transpose(a) : a);
  const Tensor out = as_stack(c);
  dispatch(kSpmm, sparse, as_stack(transb ? primitives::swapped(b) : b), out, {alpha, beta}, out);
  if (!c.is_contiguous()) dispatch(kCopy, out.view(c.shape()), c);
}

template <Backend backend>
void SparseBlas<backend>::Sddmm(bool transa, bool transb, double alpha, const Tensor& a,
                                const Tensor& b, double beta, const Tensor& c) {
  const Call call("Sddmm", {{"a", a}, {"b", b}, {"c", c}});
  require(!a.is_sparse() && !b.is_sparse() && c.is_sparse(), "a and b must be dense, and c sparse");
  check_operands(backend, transa, transb, a, b, c);
  c.storage()->mark_changed();
  if (c.nnz() == 0) return;
  dispatch(kSddmm, as_blocks(c), as_stack(transa ? primitives::swapped(a) : a),
           as_stack(transb ? b : primitives::swapped(b)), {alpha, beta});
}

template struct SparseBlas<Backend::cpu>;
template struct SparseBlas<Backend::cuda>;

}  // namespace tulle
