#include "tulle/nn/negatives.h"

#include <algorithm>
#include <ranges>

#include "tulle/core/plans/arrays.h"
#include "tulle/ops/create.h"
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

}  // namespace

Tensor sample_negatives(const Tensor& matrix, const Tensor& rows, Generator& generator) {
  const Call call("sample_negatives", {{"matrix", matrix}});
  require(matrix.sparse_dim() == 2, "a sparse matrix is needed");
  const Tensor listed = internal::checked_indices(rows).to(Device::cpu());
  const Tensor draws = generator.rand(rows.shape(), DType::f64);
  const Positions& offsets = matrix.pattern()->offsets();
  const Coordinates& columns = matrix.pattern()->columns();
  const Positions negatives = plans::generate<int64_t>(rows.numel(), [&](int64_t i) -> int64_t {
    const int64_t row = listed.data<int64_t>()[i];
    if (row < 0 || row >= matrix.size(0)) return -1;
    const int64_t length = offsets[row + 1] - offsets[row];
    if (length == matrix.size(1)) return -1;
    const auto rank = static_cast<int64_t>(draws.data<double>()[i] *
                                           static_cast<double>(matrix.size(1) - length));
    return free_place(rank, length, [&](int64_t k) { return columns[offsets[row] + k]; });
  });
  if (const int64_t* bad = std::ranges::find(negatives, -1); bad != negatives.end()) {
    const int64_t row = listed.data<int64_t>()[bad - negatives.begin()];
    fail("row {} {}", row,
         row < 0 || row >= matrix.size(0) ? "is out of range" : "has an entry in every column");
  }
  return negatives.on(matrix.device()).view(rows.shape());
}

Tensor sample_empty_cells(const Tensor& matrix, int64_t count, Generator& generator) {
  const Call call("sample_empty_cells", {{"matrix", matrix}});
  require(matrix.sparse_dim() == 2, "a sparse matrix is needed");
  const int64_t width = matrix.size(1);
  const int64_t free = matrix.size(0) * width - matrix.nnz();
  require(count >= 0 && count <= free, "{} cells are asked for, and {} are empty", count, free);
  const std::vector<Coordinates>& at = matrix.pattern()->coordinates();
  const Tensor cells = empty({2, count}, DType::i64);
  auto* out = cells.mutable_data<int64_t>();
  for (const int64_t rank : distinct_numbers(count, free, generator)) {
    const int64_t cell = free_place(
        rank, matrix.nnz(), [&](int64_t entry) { return at[0][entry] * width + at[1][entry]; });
    out[count] = cell % width;
    *out++ = cell / width;
  }
  return cells.to(matrix.device());
}

}  // namespace tulle::nn
