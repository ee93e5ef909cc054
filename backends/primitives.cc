#include "tulle/backends/primitives.h"

#include <limits>

#include "tulle/backends/formulas.h"
#include "tulle/core/check.h"
#include "tulle/core/plans/reindex.h"

namespace tulle::internal::primitives {
namespace {

template <class F>
Tensor map_values(const Tensor& x, Constants constants) {
  return x.with_stored_values(dispatch(map_op<F>(), x.stored_values(), {}, {}, constants));
}

// Whether dimension `inner` has unit stride, and the rows along `outer` do not overlap.
bool has_unit_stride(const Tensor& x, int inner, int outer) {
  const int64_t leading = x.strides()[outer];
  return (x.size(inner) == 1 || x.strides()[inner] == 1) &&
         (x.size(outer) == 1 ||
          (leading >= x.size(inner) && leading <= std::numeric_limits<int32_t>::max()));
}

}  // namespace

Tensor filled(Shape shape, double value, DType dtype, Device device) {
  Tensor out = Tensor::allocate(std::move(shape), dtype, device);
  dispatch(kFill, out, value);
  return out;
}

Tensor reshaped(const Tensor& x, Shape shape) {
  if (!x.is_contiguous()) {
    std::optional<Strides> strides = reshaped_strides(x.shape(), x.strides(), shape);
    if (strides) return x.view(std::move(shape), std::move(*strides));
  }
  return packed(x).view(std::move(shape));
}

Tensor unstretched(const Tensor& x) {
  Shape shape = x.shape();
  for (int dim = 0; dim < x.rank(); ++dim) {
    if (x.strides()[dim] == 0) shape[dim] = std::min<int64_t>(shape[dim], 1);
  }
  return x.view(std::move(shape), x.strides());
}

bool overlap(const Tensor& x, const Tensor& y) {
  const Storage& a = *x.storage();
  const Storage& b = *y.storage();
  return &a == &b || (a.device() == b.device() && std::less()(a.data(), b.data() + b.bytes()) &&
                      std::less()(b.data(), a.data() + a.bytes()));
}

Tensor swapped(const Tensor& x) {
  Shape shape = x.shape();
  Strides strides = x.strides();
  std::iter_swap(shape.end() - 1, shape.end() - 2);
  std::iter_swap(strides.end() - 1, strides.end() - 2);
  return x.view(std::move(shape), std::move(strides));
}

Tensor transposed(const Tensor& x) {
  if (!x.is_sparse()) return swapped(x);
  const plans::Selection plan = plans::transpose(x.pattern());
  if (!plan.sources.defined()) return on_pattern(x, plan.pattern);
  const Tensor values = x.stored_values().view({1, x.nnz(), 1});
  const Tensor moved = dispatch(kGather, values, plan.sources.on(x.device()));
  return Tensor::sparse(plan.pattern, x.layout(), x.index_dtype(), moved.view({x.nnz()}));
}

Tensor on_pattern(const Tensor& x, PatternPtr pattern) {
  return Tensor::sparse(std::move(pattern), x.layout(), x.index_dtype(), x.stored_values());
}

Tensor conjugated(const Tensor& x) {
  return is_complex(x.dtype()) ? map_values<formulas::Conj>(x, {}) : x;
}

Tensor scaled(const Tensor& x, double factor) {
  return factor == 1 ? x : map_values<formulas::Scale>(x, {factor});
}

BlasMatrices::BlasMatrices(const Tensor& x)
    : data(has_unit_stride(x, 2, 1) || has_unit_stride(x, 1, 2) ? x : packed(x)),
      is_transposed(!has_unit_stride(data, 2, 1)),
      batch_stride(data.strides()[0]) {
  constexpr int64_t kLargest = std::numeric_limits<int32_t>::max();
  require(x.size(1) <= kLargest && x.size(2) <= kLargest,
          "a dense product takes dimensions of at most {}", kLargest);
  const int outer = is_transposed ? 2 : 1;
  leading = data.size(outer) == 1 ? data.size(3 - outer) : data.strides()[outer];
}

}  // namespace tulle::internal::primitives
