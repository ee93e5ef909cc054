#include "tulle/nn/attention_masks.h"

#include <algorithm>

#include "tulle/core/check.h"
#include "tulle/core/plans/arrays.h"
#include "tulle/core/plans/select.h"
#include "tulle/ops/create.h"
#include "tulle/ops/internal/support.h"

namespace tulle::nn {

using namespace tulle::internal;

namespace {

// first, first + step, ... up to last.
struct Run {
  int64_t first;
  int64_t last;
  int64_t step = 1;

  int64_t count() const { return last < first ? 0 : (last - first) / step + 1; }
};

Tensor mask_of(int64_t length, FunctionRef<Run(int64_t)> seen_by) {
  check_sparse_shape({length, length});
  internal::ensure_installed();
  const Positions offsets =
      plans::offsets_of(length, [&](int64_t row) { return seen_by(row).count(); });
  const Coordinates columns(offsets[length]);
  parallel_for_rows(offsets.data(), length, kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const Run run = seen_by(row);
      for (int64_t i = 0; i < run.count(); ++i)
        columns.mutable_data()[offsets[row] + i] = static_cast<int32_t>(run.first + i * run.step);
    }
  });
  return Tensor::sparse(Pattern::from_sorted_rows({length, length}, offsets, columns), Layout::csr,
                        DType::i64, ones({columns.size()}));
}

}  // namespace

Tensor causal_mask(int64_t length) {
  const Call call("causal_mask");
  return mask_of(length, [](int64_t i) { return Run{0, i}; });
}

Tensor window_mask(int64_t length, int64_t before, int64_t after) {
  const Call call("window_mask");
  require(before >= 0 && after >= 0, "before and after are {} and {}; neither may be negative",
          before, after);
  return mask_of(length, [=](int64_t i) {
    return Run{i - std::min(before, i), i + std::min(after, length - 1 - i)};
  });
}

Tensor strided_mask(int64_t length, int64_t stride) {
  const Call call("strided_mask");
  require(stride >= 1, "the stride is {}; it must be at least 1", stride);
  return mask_of(length, [=](int64_t i) { return Run{i % stride, length - 1, stride}; });
}

Tensor global_mask(int64_t length, int64_t count) {
  const Call call("global_mask");
  require(count >= 0 && count <= length, "the count is {}; it must be from 0 to the length, {}",
          count, length);
  return mask_of(length, [=](int64_t i) { return Run{0, (i < count ? length : count) - 1}; });
}

Tensor causal(const Tensor& mask) {
  const Call call("causal", {{"mask", mask}});
  require(mask.sparse_dim() == 2, "a sparse matrix is needed");
  const std::vector<Coordinates>& at = mask.pattern()->coordinates();
  const Positions kept =
      plans::filter(0, mask.nnz(), [&](int64_t entry) { return at[1][entry] <= at[0][entry]; });
  return internal::select_entries(mask, plans::keep_entries(mask.pattern(), kept));
}

}  // namespace tulle::nn
