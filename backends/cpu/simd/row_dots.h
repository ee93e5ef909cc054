#pragma once

// Each entry's dot product, with its row's operand held in registers.

#include "tulle/backends/cpu/simd/dots.h"
#include "tulle/backends/cpu/simd/sweep.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {

/// Blends x's row · y's column into `dots`, for each entry of a pattern. It reads y as SpMM does, a
/// panel at a time, which beats EntryDots where y misses the cache and rows are not short.
template <class T>
class RowDots {
 public:
  static bool suits(const Pattern& pattern, const Tensor& y) {
    return y.size(1) >= 2 * P::kLanes && y.size(1) <= formulas::kLongestRun * P::kLanes &&
           pattern.nnz() >= 6 * pattern.row_count() &&
           y.numel() * int64_t{sizeof(T)} > private_cache_bytes();
  }

  RowDots(const Pattern& pattern, const Tensor& x, const Tensor& y, Blend blend, T* dots)
      : offsets_(pattern.offsets().data()),
        columns_(pattern.columns().data()),
        x_(x.data<T>()),
        width_(x.size(1)),
        prefetch_end_(is_worth_prefetching(pattern, y) ? pattern.nnz() - kLookAhead : 0),
        blend_(blend),
        dots_(dots) {}

  template <class Columns>
  HWY_NOINLINE HWY_FLATTEN void run(Columns panel, Source<T> y, int64_t begin, int64_t end) const {
    constexpr int kPacks = Columns::kPacks;
    const RowDots self = *this;  // A local, which stores cannot alias.
    const double beta = panel.first == 0 ? blend_.beta : 1;
    // The last pack may overlap the one before, and those lanes must count once.
    const auto is_repeated =
        hn::FirstN(typename P::Tag(), (kPacks - 1) * P::kLanes - panel.column(kPacks - 1));
    Waiting waiting;
    int64_t first_waiting = offsets_[begin];
    for (int64_t row = begin; row < end; ++row) {
      std::array<P, kPacks> own;
      unrolled<kPacks>([&](int pack) TULLE_INLINE {
        own[pack] = panel.load(self.x_ + row * self.width_ + panel.first, pack);
      });
      const auto multiply = [&](int64_t entry) TULLE_INLINE {
        if (entry < self.prefetch_end_)
          panel.prefetch(y.data + self.columns_[entry + kLookAhead] * y.stride);
        const T* from = y.data + self.columns_[entry] * y.stride;
        std::array<P, 2> dots;
        unrolled<kPacks>([&](int pack) TULLE_INLINE {
          const P value = panel.load(from, pack);
          P& dot = dots[pack % 2];
          const P sum = pack < 2 ? value * own[pack] : multiply_add(value, own[pack], dot);
          dot = pack + 1 < kPacks ? sum
                                  : P(hn::IfThenElse(is_repeated, pack < 2 ? P().v : dot.v, sum.v));
        });
        waiting[entry - first_waiting] = dots[0] + dots[1];
      };
      const int64_t row_end = self.offsets_[row + 1];
      for (int64_t entry = self.offsets_[row];;) {
        const int64_t stop = std::min(row_end, first_waiting + kWaiting);
        for (; entry < stop; ++entry) multiply(entry);
        if (stop == row_end) break;
        self.flush(waiting, first_waiting, kWaiting, beta);
        first_waiting = stop;
      }
    }
    self.flush(waiting, first_waiting, offsets_[end] - first_waiting, beta);
  }

 private:
  using P = Pack<T>;
  // Summing a pack's lanes is a long chain, so it waits until many can be summed together.
  static constexpr int64_t kWaiting = 128;
  using Waiting = std::array<P, kWaiting>;

  HWY_NOINLINE HWY_FLATTEN void flush(const Waiting& waiting, int64_t first, int64_t count,
                                      double beta) const {
    T* out = dots_ + first;
    const P alpha(blend_.alpha);
    for_each_pack<P>(0, count, [&](int64_t at, int64_t lanes) TULLE_INLINE {
      std::array<P, P::kLanes> packs;
      unrolled<P::kLanes>([&](int i)
                              TULLE_INLINE { packs[i] = i < lanes ? waiting[at + i] : P(); });
      const P dot = sum_of_each(packs) * alpha;
      (beta == 0 ? dot : dot + P::load(out + at, lanes) * beta).store(out + at, lanes);
    });
  }

  const int64_t* offsets_;
  const int32_t* columns_;
  const T* x_;
  int64_t width_;
  int64_t prefetch_end_;
  Blend blend_;
  T* dots_;
};

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
