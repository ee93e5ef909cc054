#include <algorithm>
#include <cmath>
#include <limits>

#include "tulle/core/plans/arrays.h"
#include "tulle/core/plans/select.h"
#include "tulle/ops/compare.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/internal/support.h"
#include "tulle/ops/reduce.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/sparse.h"
#include "tulle/ops/unary.h"

namespace tulle {

using namespace internal;

namespace {

// Each entry's magnitude, on the host. NaN counts as the largest, so pruning never hides one.
Tensor magnitudes(const Tensor& x) {
  const Tensor values = detach(x.stored_values());
  Tensor sizes = abs(cast(values, is_complex(x.dtype()) ? DType::c128 : DType::f64));
  if (values.rank() > 1) {
    const int64_t width = element_count(subshape(values.shape(), 1, values.rank()));
    sizes = norm(reshape(sizes, {x.nnz(), width}), 2, 1);
  }
  return where(isnan(sizes), std::numeric_limits<double>::infinity(), sizes).to(Device::cpu());
}

Positions largest(const Tensor& sizes, int64_t count) {
  const int64_t total = sizes.numel();
  if (count == 0) return Positions(0);
  const Tensor scratch = clone(sizes);
  auto* ranked = scratch.mutable_data<double>(kOwn);
  std::nth_element(ranked, ranked + count - 1, ranked + total, std::greater());
  const double cut = ranked[count - 1];
  const auto* size = sizes.data<double>();
  int64_t ties_end = 0;
  for (int64_t ties = std::count(ranked, ranked + count, cut); ties > 0; ++ties_end) {
    ties -= size[ties_end] == cut ? 1 : 0;
  }
  return plans::filter(
      0, total, [=](int64_t i) { return size[i] > cut || (size[i] == cut && i < ties_end); });
}

// Rounded as the values are, so that a threshold of 0.1 drops an f32 0.1.
double cut_for(double threshold, DType dtype) {
  require(threshold >= 0 && std::isfinite(threshold),
          "the threshold is {}; it must be finite, and at least 0", threshold);
  const double rounded =
      full({}, threshold, is_inexact(dtype) ? real_type(dtype) : DType::f64).item<double>();
  return std::isinf(rounded) ? threshold : rounded;
}

Tensor compressed(const Tensor& x) {
  return x.rank() == 2 || x.rank() == 3 ? to_csr(x) : to_coo(x);
}

}  // namespace

Tensor prune(const Tensor& x, const PruneOptions& options) {
  const Call call("prune", {{"x", x}});
  require(std::ranges::count(std::array{options.threshold.has_value(), options.sparsity.has_value(),
                                        options.count.has_value()},
                             true) == 1,
          "set exactly one of .threshold, .sparsity and .count");
  if (!x.is_sparse()) {
    if (!options.threshold || !kFloatTypes.contains(x.dtype()))
      return prune(compressed(x), options);
    // Most cells go, so they never become entries.
    return mask_as(x, compressed((abs(detach(x)) <= cut_for(*options.threshold, x.dtype())) == 0));
  }

  const Tensor sizes = magnitudes(x);
  Positions kept;
  if (options.threshold) {
    const double cut = cut_for(*options.threshold, x.dtype());
    kept = plans::filter(0, x.nnz(),
                         [&, size = sizes.data<double>()](int64_t i) { return size[i] > cut; });
  } else if (options.count) {
    require(*options.count >= 0, "the count is {}; it must not be negative", *options.count);
    kept = largest(sizes, std::min(*options.count, x.nnz()));
  } else {
    const double sparsity = options.sparsity.value_or(0);
    require(sparsity >= 0 && sparsity <= 1, "the sparsity is {}; it must be from 0 to 1", sparsity);
    double cells = 1;
    for (const int64_t size : x.pattern()->shape()) cells *= static_cast<double>(size);
    const double wanted = std::round((1 - sparsity) * cells);
    kept = largest(sizes, static_cast<int64_t>(std::min(static_cast<double>(x.nnz()), wanted)));
  }
  return select_entries(x, plans::keep_entries(x.pattern(), kept));
}

}  // namespace tulle
