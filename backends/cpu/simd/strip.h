#pragma once

// Reductions over segments.

#include <limits>

#include "tulle/backends/cpu/simd/math.h"
#include "tulle/backends/segments.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {

struct Total {
  static constexpr double kIdentity = 0;
  template <class P>
  HWY_INLINE static P combine(P a, P b) {
    return a + b;
  }
  template <class P>
  HWY_INLINE static P of_lanes(P x) {
    return P::splat(x.sum());
  }
};

/// NaN wins.
template <Ranking ranking>
struct Extreme {
  static constexpr bool kLargest = ranking == Ranking::largest;
  static constexpr double kIdentity = (kLargest ? -1 : 1) * std::numeric_limits<double>::infinity();
  template <class P>
  HWY_INLINE static P combine(P a, P b) {
    return kLargest ? formulas::larger(a, b) : formulas::smaller(a, b);
  }
  template <class P>
  HWY_INLINE static P of_lanes(P x) {
    if ((x != x).any()) return std::numeric_limits<double>::quiet_NaN();
    const typename P::Tag tag;
    return P(kLargest ? hn::MaxOfLanes(tag, x.v) : hn::MinOfLanes(tag, x.v));
  }
};

/// For a shift that only guards against overflow, where a NaN will show in the result anyway.
struct QuickMaximum {
  static constexpr double kIdentity = -std::numeric_limits<double>::infinity();
  template <class P>
  HWY_INLINE static P combine(P a, P b) {
    return P(hn::Max(a.v, b.v));
  }
  template <class P>
  HWY_INLINE static P of_lanes(P x) {
    return P(hn::MaxOfLanes(typename P::Tag(), x.v));
  }
};

/// The packs that one reduction runs over. In an array one column wide they lie along the segment,
/// and their lanes are combined at the end. In a wider one they lie across it, a column to a lane.
template <class P>
class Strip {
 public:
  HWY_INLINE Strip(int64_t first_entry, int64_t length, int64_t width, int64_t column)
      : along_(width == 1),
        length_(length),
        start_(first_entry * width + column),
        stride_(along_ ? P::kLanes : width),
        steps_(along_ ? (length + P::kLanes - 1) / P::kLanes : length),
        whole_steps_(along_ ? length / P::kLanes : (width - column >= P::kLanes ? length : 0)),
        lanes_(along_ ? length % P::kLanes : std::min(P::kLanes, width - column)) {}

  HWY_INLINE int64_t start() const { return start_; }
  HWY_INLINE int64_t length() const { return length_; }
  /// How many lanes of a fold are distinct results.
  HWY_INLINE int64_t results() const { return along_ ? 1 : lanes_; }

  /// How many lanes of a fold hold a result, distinct or not.
  HWY_INLINE int64_t lanes() const { return along_ ? P::kLanes : lanes_; }

  /// Calls `body(offset, lanes)` for each pack.
  template <class Body>
  HWY_INLINE void each(const Body& body) const {
    int64_t step = 0;
    for (; step < whole_steps_; ++step) body(start_ + step * stride_, P::kLanes);
    for (; step < steps_; ++step) body(start_ + step * stride_, lanes_);
  }

  /// Combines `term(offset, lanes)` over the packs. Each lane gets the result that it belongs to.
  template <class Fold, class Term>
  HWY_INLINE P fold(const Term& term) const {
    const P identity(Fold::kIdentity);
    const auto whole = [&](int64_t step)
                           TULLE_INLINE { return term(start_ + step * stride_, P::kLanes); };
    formulas::Cascade<P, Fold> runs(identity);
    // Two chains hide the latency of one. They start afresh now and then, so that a long sum never
    // adds a small term to a large total.
    for (int64_t step = 0; step < steps_;) {
      const int64_t stop = std::min(steps_, step + 512);
      const int64_t whole_stop = std::min(stop, whole_steps_);
      P even = identity;
      P odd = identity;
      for (; step + 2 <= whole_stop; step += 2) {
        even = Fold::combine(even, whole(step));
        odd = Fold::combine(odd, whole(step + 1));
      }
      if (step < whole_stop) even = Fold::combine(even, whole(step++));
      for (; step < stop; ++step)
        odd = Fold::combine(odd, term(start_ + step * stride_, lanes_).first(lanes_, identity));
      runs.add(Fold::combine(even, odd));
    }
    const P result = runs.result();
    return along_ ? Fold::of_lanes(result) : result;
  }

  template <class Fold, class T>
  HWY_INLINE P fold_values(const T* values) const {
    return fold<Fold>([&](int64_t at, int64_t lanes)
                          TULLE_INLINE { return P::load(values + at, lanes); });
  }

 private:
  bool along_;
  int64_t length_;
  int64_t start_;
  int64_t stride_;
  int64_t steps_;
  int64_t whole_steps_;
  int64_t lanes_;  // Of the steps after those.
};

/// A strip's sum of exponentials, held as exp(shift) · sum so that it cannot overflow.
template <class T>
struct Exponentials {
  using P = PackOf<T>;

  /// If there is `scratch` of the values' shape, and it would not round them, the terms are kept
  /// there.
  HWY_INLINE Exponentials(const Strip<P>& strip, const T* values, T* scratch = nullptr)
      : values_(values), kept_(HalfNumber<T> ? nullptr : scratch) {
    shift = formulas::shift_for(strip.template fold_values<QuickMaximum>(values));
    sum = strip.template fold<Total>([&](int64_t at, int64_t lanes) TULLE_INLINE {
      const P result = exp(formulas::below(P::load(values + at, lanes), shift));
      if (kept_) result.store(kept_ + at, lanes);
      return result;
    });
  }

  /// exp(value - shift)
  HWY_INLINE P term(int64_t at, int64_t lanes) const {
    return kept_ ? P::load(kept_ + at, lanes)
                 : exp(formulas::below(P::load(values_ + at, lanes), shift));
  }

  P shift;
  P sum;

 private:
  const T* values_;
  T* kept_;
};

/// Calls `body(strip, offset of its results)` for the strips of an [entries, width] array, in
/// parallel.
template <class P, class Body>
void for_each_strip(const Extents& extents, int64_t width, const Body& body) {
  const int64_t tiles = (width + P::kLanes - 1) / P::kLanes;
  const auto run = [&](int64_t begin, int64_t end) HWY_ATTR {
    for (int64_t segment = begin / tiles, tile = begin % tiles; begin < end; ++begin) {
      const auto [first, length] = extents[segment];
      body(Strip<P>(first, length, width, tile * P::kLanes), segment * width + tile * P::kLanes);
      if (++tile == tiles) {
        tile = 0;
        ++segment;
      }
    }
  };
  if (width == 0) return;
  if (extents.offsets) {
    parallel_for_rows(extents.offsets, extents.count, grain_for(4 * width),
                      [&](int64_t begin, int64_t end) { run(begin * tiles, end * tiles); });
  } else {
    const int64_t cost = extents.piece * std::min(width, P::kLanes) + 2 * P::kLanes;
    parallel_for(extents.count * tiles, grain_for(cost), run);
  }
}

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
