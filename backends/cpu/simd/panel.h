#pragma once

// Row-wise products a few vectors of columns at a time.

#include "tulle/backends/cpu/prefetch.h"
#include "tulle/backends/cpu/simd/pack.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {

enum class Fit : uint8_t { whole_packs, two_halves, one_short_pack };

/// Columns [first, last), whose results for one row stay in kPacks registers. If the columns are no
/// multiple of a pack, the last pack overlaps the one before, so that none is masked. Fewer than
/// a pack may likewise be two halves that overlap.
template <class P, int packs, Fit fit = Fit::whole_packs>
struct Panel {
  static constexpr int kPacks = packs;
  static constexpr hn::Half<typename P::Tag> kHalf = {};

  HWY_INLINE int64_t lanes() const { return fit == Fit::whole_packs ? P::kLanes : last - first; }

  /// Where a pack starts, counted from `first`.
  HWY_INLINE int64_t column(int pack) const {
    return pack + 1 < kPacks ? pack * P::kLanes : last - lanes() - first;
  }

  /// One pack of the panel that starts at `from`.
  template <class T>
  HWY_INLINE P load(const T* from, int pack) const {
    if constexpr (fit == Fit::two_halves) {
      return P(hn::Combine(typename P::Tag(), hn::LoadU(kHalf, from + lanes() - P::kLanes / 2),
                           hn::LoadU(kHalf, from)));
    } else {
      return P::load(from + column(pack), lanes());
    }
  }

  template <class T>
  HWY_INLINE void store(P x, T* to, int pack) const {
    if constexpr (fit == Fit::two_halves) {
      hn::StoreU(hn::LowerHalf(kHalf, x.v), kHalf, to);
      hn::StoreU(hn::UpperHalf(kHalf, x.v), kHalf, to + lanes() - P::kLanes / 2);
    } else {
      x.store(to + column(pack), lanes());
    }
  }

  template <class T>
  HWY_INLINE static void prefetch(const T* row) {
    constexpr int kPerLine = 64 / sizeof(T);
    unrolled<(kPacks * P::kLanes + kPerLine - 1) / kPerLine>(
        [&](int line) TULLE_INLINE { __builtin_prefetch(row + line * kPerLine); });
  }

  int64_t first;
  int64_t last;
};

/// Calls `body(panel)` for panels of at most kMostPacks packs that cover a width.
template <class P, int kMostPacks, class Body>
void for_each_panel(int64_t width, const Body& body) {
  if (width < P::kLanes) return body(Panel<P, 1, Fit::one_short_pack>{0, width});
  // Even panels of up to three packs have at least two, so an overlap stays within its panel.
  static_assert(kMostPacks >= 3);
  const int64_t packs = (width + P::kLanes - 1) / P::kLanes;
  const int64_t panels = (packs + kMostPacks - 1) / kMostPacks;
  for (int64_t panel = 0; panel < panels; ++panel) {
    const int64_t first = packs * panel / panels;
    const int64_t count = packs * (panel + 1) / panels - first;
    const int64_t last = std::min((first + count) * P::kLanes, width);
    [&]<int... n>(std::integer_sequence<int, n...>) {
      ((count == n + 1 ? body(Panel<P, n + 1>{first * P::kLanes, last}) : void()), ...);
    }(std::make_integer_sequence<int, kMostPacks>());
  }
}

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
