#include "tulle/nn/negatives.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <vector>

#include "tulle/core/plans/arrays.h"
#include "tulle/core/plans/select.h"
#include "tulle/ops/create.h"
#include "tulle/ops/halo.h"
#include "tulle/ops/internal/support.h"

namespace tulle::nn {

using namespace tulle::internal;

namespace {

// The free place of a rank, where `taken(0)` to `taken(count - 1)` ascend. taken(i) - i places are
// free below taken(i), so a search finds it, however few are free.
template <class Taken>
int64_t free_place(int64_t rank, int64_t count, const Taken& taken) {
  const auto all = std::views::iota(int64_t{0}, count);
  return rank +
         (std::ranges::partition_point(all, [&](int64_t i) { return taken(i) - i <= rank; }) -
          all.begin());
}

// `count` of the numbers below `bound`, in order.
std::vector<int64_t> distinct_numbers(int64_t count, int64_t bound, Generator& generator) {
  std::vector<int64_t> numbers;
  if (count > bound / 2) {  // Repeats would be too common.
    numbers = generator.randperm(bound).to_vector<int64_t>();
    numbers.resize(count);
    std::ranges::sort(numbers);
  }
  while (std::ssize(numbers) < count) {
    std::vector<int64_t> more =
        generator.randint(0, bound, {count - std::ssize(numbers)}).to_vector<int64_t>();
    std::ranges::sort(more);
    std::ranges::inplace_merge(numbers, numbers.insert(numbers.end(), more.begin(), more.end()));
    numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  }
  return numbers;
}

// Checks the matrix, and says whether its diagonal is out of bounds.
bool shuns_loops(const Tensor& matrix, const NegativeOptions& options) {
  require(matrix.sparse_dim() == 2, "a sparse matrix is needed");
  require(!has_halo(matrix), "the graph is split among processes; do this before splitting it");
  return !options.bipartite && matrix.size(0) == matrix.size(1);
}

}  // namespace

Tensor sample_negatives(const Tensor& matrix, const Tensor& rows, const NegativeOptions& options,
                        Generator& generator) {
  const Call call("sample_negatives", {{"matrix", matrix}});
  const bool no_loops = shuns_loops(matrix, options);
  const Tensor listed = internal::checked_indices(rows).to(Device::cpu());
  const Tensor draws = generator.rand(rows.shape(), DType::f64);
  const Positions& offsets = matrix.pattern()->offsets();
  const Coordinates& columns = matrix.pattern()->columns();
  const Positions negatives = plans::generate<int64_t>(rows.numel(), [&](int64_t i) -> int64_t {
    const int64_t row = listed.data<int64_t>()[i];
    if (row < 0 || row >= matrix.size(0)) return -1;
    const std::span taken(columns.data() + offsets[row], columns.data() + offsets[row + 1]);
    const bool skips_loop = no_loops && !std::ranges::binary_search(taken, row);
    const int64_t free = matrix.size(1) - std::ssize(taken) - (skips_loop ? 1 : 0);
    if (free == 0) return -1;
    const auto place = [&](int64_t rank) {
      return free_place(rank, std::ssize(taken), [&](int64_t k) { return taken[k]; });
    };
    const auto rank = static_cast<int64_t>(draws.data<double>()[i] * static_cast<double>(free));
    const int64_t column = place(rank);
    return skips_loop && column >= row ? place(rank + 1) : column;
  });
  if (const int64_t* bad = std::ranges::find(negatives, -1); bad != negatives.end()) {
    const int64_t row = listed.data<int64_t>()[bad - negatives.begin()];
    require(row >= 0 && row < matrix.size(0), "row {} is out of range", row);
    fail("row {} has an entry in every column{}", row, no_loops ? " off the diagonal" : "");
  }
  return negatives.on(matrix.device()).view(rows.shape());
}

Tensor sample_empty_cells(const Tensor& matrix, int64_t count, const NegativeOptions& options,
                          Generator& generator) {
  const Call call("sample_empty_cells", {{"matrix", matrix}});
  // Without loops, cells are numbered as if the diagonal were cut out, and its entries with it.
  const bool no_loops = shuns_loops(matrix, options);
  const Positions loops = no_loops ? plans::diagonal(matrix.pattern()).sources : Positions();
  const int64_t width = matrix.size(1) - (no_loops ? 1 : 0);
  const int64_t taken = matrix.nnz() - loops.size();
  const int64_t free = matrix.size(0) * width - taken;
  require(count >= 0 && count <= free, "{} cells are asked for, and {} are empty{}", count, free,
          no_loops ? " off the diagonal" : "");
  const std::vector<Coordinates>& at = matrix.pattern()->coordinates();
  const auto taken_cell = [&](int64_t rank) {
    const int64_t entry = free_place(rank, loops.size(), [&](int64_t k) { return loops[k]; });
    return at[0][entry] * width + at[1][entry] - (no_loops && at[1][entry] > at[0][entry] ? 1 : 0);
  };
  std::vector<int64_t> cells(2 * count);
  for (const auto [i, rank] : std::views::enumerate(distinct_numbers(count, free, generator))) {
    const int64_t cell = free_place(rank, taken, taken_cell);
    cells[i] = cell / width;
    cells[count + i] = cell % width + (no_loops && cell % width >= cell / width ? 1 : 0);
  }
  return tensor({2, count}, cells).to(matrix.device());
}

}  // namespace tulle::nn
