#include <span>
#include <vector>

#include "tulle/backends/ranking.h"
#include "tulle/core/pattern.h"

#include "tulle/backends/cpu/simd/strip.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

// Leaves the row's best k in `heap`, best first.
template <class T>
void rank_row(const T* row, int64_t length, std::span<const int32_t> excluded, size_t k,
              Ranking ranking, std::vector<Candidate<ComputeType<T>>>& heap) {
  using P = PackOf<T>;
  const auto before = [ranking](auto a, auto b) { return ranks_before(a, b, ranking); };
  auto next_excluded = excluded.begin();
  heap.clear();
  for (int64_t first = 0; first < length; first += P::kLanes) {
    const int64_t last = std::min(first + P::kLanes, length);
    if (heap.size() == k && last - first == P::kLanes) {
      // Soon nearly every pack holds nothing better than the worst that is kept.
      const P values = P::load(row + first);
      const P worst = P::splat(heap.front().value);
      if ((ranking == Ranking::largest ? values <= worst : values >= worst).all()) continue;
    }
    for (int64_t i = first; i < last; ++i) {
      const Candidate<ComputeType<T>> candidate = {row[i], i};
      if (heap.size() == k && !before(candidate, heap.front())) continue;
      while (next_excluded != excluded.end() && *next_excluded < i) ++next_excluded;
      if (next_excluded != excluded.end() && *next_excluded == i) continue;
      if (heap.size() == k) {
        std::pop_heap(heap.begin(), heap.end(), before);
        heap.pop_back();
      }
      heap.push_back(candidate);
      std::push_heap(heap.begin(), heap.end(), before);
    }
  }
  std::sort_heap(heap.begin(), heap.end(), before);
}

// argmax and argmin: the extreme, and then where it first is, with no branch on each element.
template <Ranking ranking, class T>
int64_t first_extreme(const T* row, int64_t length) {
  using P = PackOf<T>;
  const P best = Strip<P>(0, length, 1, 0).template fold_values<Extreme<ranking>>(row);
  for (int64_t first = 0;; first += P::kLanes) {
    const P values = P::load(row + first, std::min(P::kLanes, length - first));
    const intptr_t lane =
        hn::FindFirstTrue(typename P::Tag(), hn::Or((values == best).m, (values != values).m));
    if (lane >= 0) return first + lane;
  }
}

Tensor TopK(CpuContext&, const Tensor& x, int64_t k, Ranking ranking, const Pattern* excluded) {
  Tensor out = Tensor::allocate({x.size(0), k}, DType::i64);
  if (out.numel() == 0) return out;
  const int64_t length = x.size(1);
  const int64_t* offsets = excluded ? excluded->offsets().data() : nullptr;
  visit<kOrderedTypes>(x.dtype(), [&]<class T>() {
    parallel_for(x.size(0), grain_for(length + 32 * k), [&](int64_t begin, int64_t end) {
      std::vector<Candidate<ComputeType<T>>> heap;
      for (int64_t row = begin; row < end; ++row) {
        int64_t* ranked = out.mutable_data<int64_t>(kOwn) + row * k;
        if (k == 1 && !offsets) {
          const auto find = ranking == Ranking::largest ? first_extreme<Ranking::largest, T>
                                                        : first_extreme<Ranking::smallest, T>;
          *ranked = find(x.data<T>() + row * length, length);
          continue;
        }
        std::span<const int32_t> skipped;
        if (offsets) {
          const int32_t* columns = excluded->columns().data();
          skipped = {columns + offsets[row], columns + offsets[row + 1]};
        }
        rank_row(x.data<T>() + row * length, length, skipped, k, ranking, heap);
        for (int64_t i = 0; i < k; ++i) ranked[i] = i < std::ssize(heap) ? heap[i].index : -1;
      }
    });
  });
  return out;
}

}  // namespace

void register_top_k() { register_kernel(kTopK, "TopK", kDense, kOrderedTypes, TopK); }

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
