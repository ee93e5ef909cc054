#include <bit>

#include "tulle/backends/cuda/launch.cuh"
#include "tulle/backends/ranking.h"
#include "tulle/core/pattern.h"

namespace tulle::internal::cuda {
namespace {

// The cells that are passed over. Null arrays exclude none.
struct Excluded {
  const int64_t* offsets = nullptr;
  const int32_t* columns = nullptr;

  TULLE_PORTABLE bool has(int64_t row, int64_t column) const {
    if (!offsets) return false;
    const int64_t at = first_at_least(columns, offsets[row], offsets[row + 1], column);
    return at < offsets[row + 1] && columns[at] == column;
  }
};

// For a small k: a team finds a row's best element, then the best after that one, and so on.
template <class T>
void select_in_rounds(CudaContext& context, const Tensor& x, Ranking ranking, Excluded excluded,
                      const Tensor& out) {
  using Pick = Candidate<ComputeType<T>>;
  const Array<T> values(x);
  const int64_t length = x.size(1);
  const int64_t k = out.size(1);
  auto* ranked = out.mutable_data<int64_t>(kOwn);
  for_each_team(
      context, x.size(0), team_size(length), [=] TULLE_DEVICE(const Team& team, int64_t row) {
        const Pick none = {0, -1};
        const auto better = [&](Pick a, Pick b) {
          return b.index < 0 || (a.index >= 0 && ranks_before(a, b, ranking)) ? a : b;
        };
        Pick last = none;
        for (int64_t place = 0; place < k; ++place) {
          const auto candidate = [&](int64_t i) {
            const Pick pick = {values[row * length + i].value, i};
            return (place == 0 || ranks_before(last, pick, ranking)) && !excluded.has(row, i)
                       ? pick
                       : none;
          };
          if (place == 0 || last.index >= 0) last = team.fold(0, length, none, candidate, better);
          team.once([&] { ranked[row * k + place] = last.index; });
        }
      });
}

// A key whose unsigned order is that of ranks_before.
template <class C>
TULLE_PORTABLE uint64_t sort_key(C value, Ranking ranking) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  uint64_t ascending = 0;
  if constexpr (std::is_integral_v<C>) {
    ascending = static_cast<uint64_t>(value) ^ kSign;
  } else {
    if (value != value) return 0;
    const auto bits = std::bit_cast<uint64_t>(value == 0 ? 0.0 : static_cast<double>(value));
    ascending = (bits & kSign) != 0 ? ~bits : bits | kSign;
  }
  return ranking == Ranking::largest ? ~ascending : ascending;
}

// For a large k: two stable sorts, by value and then by row, with excluded cells last in each row.
template <class T>
void select_by_sorting(CudaContext& context, const Tensor& x, Ranking ranking, Excluded excluded,
                       const Tensor& out) {
  const Array<T> values(x);
  const int64_t length = x.size(1);
  const int64_t k = out.size(1);
  const Tensor keys = Tensor::allocate({x.numel()}, DType::i64, x.device());
  const Tensor cells = Tensor::allocate({x.numel()}, DType::i64, x.device());
  auto* key = keys.mutable_data<int64_t>(kOwn);
  auto* cell = cells.mutable_data<int64_t>(kOwn);
  for_each(context, x.numel(), [=] TULLE_DEVICE(int64_t i) {
    key[i] = static_cast<int64_t>(sort_key(values[i].value, ranking));
    cell[i] = i;
  });
  const Tensor by_value = sort_pairs(context, keys, cells, 64).values;
  const int64_t* order = by_value.data<int64_t>();
  for_each(context, x.numel(), [=] TULLE_DEVICE(int64_t i) {
    const int64_t row = order[i] / length;
    key[i] = 2 * row + (excluded.has(row, order[i] % length) ? 1 : 0);
  });
  const auto row_bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(2 * x.size(0))));
  const Sorted by_row = sort_pairs(context, keys, by_value, row_bits);
  const int64_t* sorted_keys = by_row.keys.data<int64_t>();
  const int64_t* sorted_cells = by_row.values.data<int64_t>();
  auto* ranked = out.mutable_data<int64_t>(kOwn);
  for_each(context, out.numel(), [=] TULLE_DEVICE(int64_t i) {
    const int64_t at = i / k * length + i % k;
    ranked[i] = sorted_keys[at] % 2 != 0 ? -1 : sorted_cells[at] % length;
  });
}

Tensor TopK(CudaContext& context, const Tensor& x, int64_t k, Ranking ranking,
            const Pattern* pattern) {
  constexpr int64_t kMostRounds = 32;
  Tensor out = Tensor::allocate({x.size(0), k}, DType::i64, x.device());
  Excluded excluded;
  if (pattern) {
    excluded = {pattern->offsets().on(x.device()).data<int64_t>(),
                pattern->columns().on(x.device()).data<int32_t>()};
  }
  visit<kOrderedTypes>(x.dtype(), [&]<class T>() {
    (k <= kMostRounds ? select_in_rounds<T> : select_by_sorting<T>)(context, x, ranking, excluded,
                                                                    out);
  });
  return out;
}

}  // namespace

void register_top_k() { register_kernel(kTopK, "TopK", kDense, kOrderedTypes, TopK); }

}  // namespace tulle::internal::cuda
