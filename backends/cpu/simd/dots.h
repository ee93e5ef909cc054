#pragma once

// Many short dot products.

#include "tulle/backends/cpu/simd/math.h"
#include "tulle/backends/cpu/simd/panel.h"
#include "tulle/core/pattern.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {

/// Halves the lanes of two packs by adding those that lie `kBytes` apart. Where that bit of a
/// lane's address is clear the sum is a's, and elsewhere b's.
template <size_t kBytes, class T>
HWY_INLINE Pack<T> fold_pair(Pack<T> a, Pack<T> b) {
  const typename Pack<T>::Tag tag;
  if constexpr (kBytes <= 8) {
    const hn::Repartition<hwy::FloatFromSize<kBytes>, decltype(tag)> units;
    const auto x = hn::BitCast(units, a.v);
    const auto y = hn::BitCast(units, b.v);
    return Pack<T>(hn::Add(hn::BitCast(tag, hn::InterleaveEven(units, x, y)),
                           hn::BitCast(tag, hn::InterleaveOdd(units, x, y))));
  } else if constexpr (kBytes == 16) {
    return Pack<T>(
        hn::Add(hn::OddEvenBlocks(b.v, a.v), hn::SwapAdjacentBlocks(hn::OddEvenBlocks(a.v, b.v))));
  } else {
    return Pack<T>(
        hn::Add(hn::ConcatLowerLower(tag, b.v, a.v), hn::ConcatUpperUpper(tag, b.v, a.v)));
  }
}

/// Lane i is the sum of pack i. Adding packs in pairs costs three instructions for each, where a
/// sum across one pack costs two for each halving.
template <class T, size_t N>
HWY_INLINE Pack<T> sum_of_each(const std::array<Pack<T>, N>& packs) {
  if constexpr (ComplexNumber<T>) {
    std::array<T, N> sums;
    unrolled<N>([&](int i) TULLE_INLINE { sums[i] = packs[i].sum(); });
    return Pack<T>::load(sums.data());
  } else if constexpr (N == 1) {
    return packs[0];
  } else {
    std::array<Pack<T>, N / 2> halves;
    unrolled<N / 2>([&](int i) TULLE_INLINE {
      halves[i] = fold_pair<sizeof(Pack<T>) / N>(packs[2 * i], packs[2 * i + 1]);
    });
    return sum_of_each(halves);
  }
}

template <class T>
struct RowPair {
  const T* x;
  const T* y;
};

template <class T, bool kSharesX, class Locate>
HWY_INLINE PackOf<T> short_dot_pack(int64_t length, const Locate& locate);

/// Long rows are taken by halves, which does not drift.
template <class T>
HWY_NOINLINE HWY_FLATTEN void long_dot_pack(const RowPair<T>* pairs, int64_t begin, int64_t end,
                                            PackOf<T>& dots) {
  if (end - begin <= formulas::kLongestRun * PackOf<T>::kLanes) {
    dots = short_dot_pack<T, false>(end - begin, [&](int i) TULLE_INLINE {
      return RowPair<T>{pairs[i].x + begin, pairs[i].y + begin};
    });
    return;
  }
  PackOf<T> second;
  long_dot_pack(pairs, begin, (begin + end) / 2, dots);
  long_dot_pack(pairs, (begin + end) / 2, end, second);
  dots = dots + second;
}

/// A pack of dot products. `locate(i)` gives the rows of lane i's, and is called for each in turn.
/// If they all share their x, it is read once.
template <class T, bool kSharesX = false, class Locate>
HWY_INLINE PackOf<T> dot_pack(int64_t length, const Locate& locate) {
  using P = PackOf<T>;
  if (HWY_LIKELY(length <= formulas::kLongestRun * P::kLanes))
    return short_dot_pack<T, kSharesX>(length, locate);
  std::array<RowPair<T>, P::kLanes> pairs;
  for (int i = 0; i < P::kLanes; ++i) pairs[i] = locate(i);
  P dots;
  long_dot_pack(pairs.data(), 0, length, dots);
  return dots;
}

template <class T, bool kSharesX, class Locate>
HWY_INLINE PackOf<T> short_dot_pack(int64_t length, const Locate& locate) {
  using P = PackOf<T>;
  // Each hides the others' latency, and their addresses must fit in registers.
  constexpr int kTogether = std::min<int>(kSharesX ? 8 : 4, P::kLanes);
  std::array<P, P::kLanes> sums{};
  unrolled<P::kLanes / kTogether>([&](int group) TULLE_INLINE {
    std::array<RowPair<T>, kTogether> pairs;
    unrolled<kTogether>([&](int i) TULLE_INLINE { pairs[i] = locate(group * kTogether + i); });
    const auto add = [&](int64_t at, const auto& load) TULLE_INLINE {
      unrolled<kTogether>([&](int i) TULLE_INLINE {
        P& sum = sums[group * kTogether + i];
        sum = multiply_add(load(pairs[kSharesX ? 0 : i].x + at), load(pairs[i].y + at), sum);
      });
    };
    int64_t at = 0;
    for (; at + P::kLanes <= length; at += P::kLanes)
      add(at, [](const T* from) TULLE_INLINE { return P::load(from); });
    if (at < length)
      add(at, [rest = length - at](const T* from) TULLE_INLINE { return P::load(from, rest); });
  });
  return sum_of_each(sums);
}

/// The dot products of pairs `begin` to `end`, which `next()` gives in turn. Each pack of them goes
/// to `emit(first, count, dots)`. Working by pairs, not by rows, spares short rows a mispredicted
/// branch each.
template <class T, class Next, class Emit>
HWY_INLINE void dot_pairs(int64_t begin, int64_t end, int64_t length, Next next, const Emit& emit) {
  constexpr int64_t kLanes = PackOf<T>::kLanes;
  RowPair<T> latest{};
  for (; begin < end; begin += kLanes) {
    const int64_t count = std::min(kLanes, end - begin);
    emit(begin, count, dot_pack<T>(length, [&](int i) TULLE_INLINE {
           return i < count ? latest = next() : latest;
         }));
  }
}

/// For each entry of a pattern and each head, the dot product of x at its row with y at its column.
template <class T>
class EntryDots {
 public:
  /// x and y are [rows, heads, width], or [rows, width] for one head.
  EntryDots(const Pattern& pattern, const Tensor& x, const Tensor& y, int64_t heads)
      : rows_(pattern.coordinates()[0].data()),
        columns_(pattern.columns().data()),
        x_(x.data<T>()),
        y_(y.data<T>()),
        heads_(heads),
        width_(x.size(-1)),
        prefetch_end_(is_worth_prefetching(pattern, y) ? pattern.nnz() - kLookAhead : 0),
        // The hardware follows with the rest of a row, in time unless it comes from memory.
        fetched_bytes_(y.numel() * size_of(y.dtype()) > shared_cache_bytes() ? 256 : 64) {}

  /// `emit` is as for dot_pairs, whose pairs are numbered entry · heads + head.
  template <class Emit>
  HWY_NOINLINE HWY_FLATTEN void run(int64_t first_entry, int64_t last_entry,
                                    const Emit& emit) const {
    const EntryDots self = *this;  // A local, which stores cannot alias.
    const int64_t stride = heads_ * width_;
    const int64_t fetched = std::min<int64_t>(stride, fetched_bytes_ / int64_t{sizeof(T)});
    const auto prefetch = [&](int64_t entry) TULLE_INLINE {
      const T* later = self.y_ + self.columns_[entry + kLookAhead] * stride;
      for (int64_t at = 0; at < fetched; at += 64 / sizeof(T)) __builtin_prefetch(later + at);
    };
    const auto pair_of = [&](int64_t entry) TULLE_INLINE {
      return RowPair<T>{self.x_ + self.rows_[entry] * stride,
                        self.y_ + self.columns_[entry] * stride};
    };
    int64_t entry = first_entry;
    constexpr int kLanes = PackOf<T>::kLanes;
    for (; self.heads_ == 1 && entry + kLanes <= last_entry; entry += kLanes) {
      const bool prefetches = entry + kLanes <= self.prefetch_end_;
      const auto locate = [&](int i) TULLE_INLINE {
        if (prefetches) prefetch(entry + i);
        return pair_of(entry + i);
      };
      const bool is_one_row = self.rows_[entry] == self.rows_[entry + kLanes - 1];
      emit(entry, kLanes,
           is_one_row ? dot_pack<T, true>(stride, locate) : dot_pack<T>(stride, locate));
    }
    RowPair<T> pair{};
    int64_t heads_left = 0;
    const auto next_head = [&]() TULLE_INLINE {
      if (heads_left-- > 0) return pair = {pair.x + self.width_, pair.y + self.width_};
      heads_left = self.heads_ - 1;
      if (entry < self.prefetch_end_) prefetch(entry);
      return pair = pair_of(entry++);
    };
    dot_pairs<T>(entry * heads_, last_entry * heads_, self.width_, next_head, emit);
  }

 private:
  const int32_t* rows_;
  const int32_t* columns_;
  const T* x_;
  const T* y_;
  int64_t heads_;
  int64_t width_;
  int64_t prefetch_end_;
  int64_t fetched_bytes_;
};

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
