#include "tulle/backends/cpu/prefetch.h"

#include <algorithm>

#include "tulle/backends/cpu/kernels.h"

namespace tulle::internal::cpu {
namespace {

// Whether most of a row's columns are also those of the row before, as in a mesh or a window.
bool repeats_columns(const Pattern& pattern) {
  constexpr int64_t kSamples = 16;
  const Positions& offsets = pattern.offsets();
  const int32_t* columns = pattern.columns().data();
  int64_t repeats = 0;
  for (int64_t sample = 0; sample < kSamples; ++sample) {
    const int64_t entry = (2 * sample + 1) * pattern.nnz() / (2 * kSamples);
    const int64_t* row = std::ranges::upper_bound(offsets, entry) - 1;
    if (row != offsets.begin() &&
        std::binary_search(columns + row[-1], columns + row[0], columns[entry]))
      ++repeats;
  }
  return 2 * repeats > kSamples;
}

}  // namespace

bool is_worth_prefetching(const Pattern& pattern, const Tensor& x) {
  const int64_t bytes = x.numel() * size_of(x.dtype());
  // The processor itself runs far enough ahead through short rows to hide all but the last cache.
  const bool is_wide = bytes >= 128 * x.size(0);
  return pattern.nnz() > kLookAhead && bytes > private_cache_bytes() * (is_wide ? 1 : 16) / 4 &&
         !repeats_columns(pattern);
}

}  // namespace tulle::internal::cpu
