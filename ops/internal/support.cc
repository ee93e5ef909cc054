#include "tulle/ops/internal/support.h"

#include <cmath>
#include <ranges>

#include "tulle/backends/install.h"
#include "tulle/core/capture.h"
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
    autograd::install_arithmetic(
        {add, [](const Tensor& x, double value) { return full_like(x, value); }, clone, cast});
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

void require_fits(const Tensor& x, DType dtype) {
  const Tensor values = x.stored_values();
  // A captured step cannot look, and its plain first run has.
  if (!is_integer(dtype) || values.numel() == 0 || Capture::current()) return;
  const auto extremes = [&]<class T>(T) {
    const Tensor distinct = primitives::unstretched(values);
    return std::array{min(distinct).item<T>(), max(distinct).item<T>()};
  };
  if (x.dtype() == DType::i64 && dtype == DType::i32) {
    for (const int64_t extreme : extremes(int64_t{}))
      require(std::in_range<int32_t>(extreme), "{} does not fit in i32", extreme);
  } else if (is_inexact(x.dtype()) && !is_complex(x.dtype())) {
    for (const double extreme : extremes(0.0))
      require(can_hold(dtype, std::trunc(extreme)), "{} does not fit in {}", extreme, dtype);
  }
}

Tensor widened(const Tensor& x) { return is_half(x.dtype()) ? cast(x, DType::f32) : x; }

Tensor scalar_like(const Tensor& x, Number value) { return full({}, value, x.dtype(), x.device()); }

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
  autograd::record_view(out, values,
                        [](const Tensor& dout, Grads grads) { *grads[0] = dout.values(); });
  return out;
}

Tensor values_of(const Tensor& x) { return x.is_sparse() ? x.values() : x; }

Tensor on_pattern(const Tensor& x, const PatternPtr& pattern) {
  return pattern == x.pattern() ? x : Structure::of(x).on(pattern).with_values(x.values());
}

Tensor apart_from(const Tensor& x, const Tensor& result) {
  return result.storage() == x.storage() ? clone(result) : result;
}

std::pair<Tensor, Tensor> joined(std::span<const Patch> patches) {
  const auto along = [&](Tensor Patch::* part, int dim) {
    if (patches.size() == 1) return patches[0].*part;
    return concat(patches | std::views::transform(part) | std::ranges::to<std::vector>(), dim);
  };
  const int dim = patches[0].dim;
  return {along(&Patch::values, dim), along(&Patch::index, patches[0].index.rank() == 1 ? 0 : dim)};
}

Tensor gather_along(const Tensor& x, int dim, const Tensor& index, Targets targets) {
  Shape shape = x.shape();
  shape[dim] = index.size(index.rank() == 1 ? 0 : dim);
  Tensor out =
      dispatch(kGather, primitives::reshaped(x, around(x.shape(), dim)), index_around(index, dim))
          .view(std::move(shape));
  record(out, {x}, [dim, index, size = x.size(dim), targets](const Tensor& dout, Grads grads) {
    const auto join = [dim, size, targets](std::span<const Patch> patches) {
      const auto [values, places] = joined(patches);
      return scatter_along(values, dim, places, size,
                           patches.size() == 1 ? targets : Targets::may_repeat);
    };
    const Patch::Kind kind = index.rank() == 1 ? Patch::Kind::list : Patch::Kind::elements;
    GradientSum::add_patch(
        grads, {.kind = kind, .dim = dim, .values = dout, .index = index, .join = join});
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
  require(!x.pattern()->halo() || plan.pattern == x.pattern(),
          "the graph is split among processes; do this before splitting it");
  const Structure structure = Structure::of(x).on(plan.pattern);
  if (!plan.sources.defined()) return structure.with_values(clone(x.values()));
  const Tensor index = plan.sources.on(x.device());
  const Tensor values = gather_along(x.stored_values(), 0, index, targets);
  // Recorded on x itself, so that the patches of many selections meet in one sum.
  record(values, {x}, [whole = Structure::of(x), index, targets](const Tensor& dout, Grads grads) {
    const auto join = [whole, targets](std::span<const Patch> patches) {
      const auto [terms, places] = joined(patches);
      return whole.with_values(scatter_along(terms, 0, places, whole.pattern->nnz(),
                                             patches.size() == 1 ? targets : Targets::may_repeat));
    };
    GradientSum::add_patch(
        grads,
        {.kind = Patch::Kind::entries, .dim = 0, .values = dout, .index = index, .join = join});
  });
  return structure.with_values(values);
}

}  // namespace tulle::internal
