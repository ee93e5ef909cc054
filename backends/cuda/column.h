#pragma once

#include <type_traits>

#include "tulle/backends/cuda/launch.cuh"
#include "tulle/backends/formulas.h"
#include "tulle/backends/segments.h"

// Reductions over segments.
namespace tulle::internal::cuda {

using Total = formulas::Summed;

template <Ranking ranking>
using Extreme =
    std::conditional_t<ranking == Ranking::largest, formulas::Largest, formulas::Smallest>;

/// Combines `term(i)` over [begin, end), however many there are. Every lane gets the result.
template <class Fold, class Term>
TULLE_DEVICE auto fold_range(const Team& team, int64_t begin, int64_t end, const Term& term) {
  using V = decltype(term(0));
  const V identity(double{Fold::kIdentity});
  formulas::Cascade<V, Fold> runs(identity);
  for (; begin < end; begin += formulas::kLongestRun) {
    const int64_t last = begin + formulas::kLongestRun < end ? begin + formulas::kLongestRun : end;
    runs.add(team.fold(begin, last, identity, term, [](V a, V b) { return Fold::combine(a, b); }));
  }
  return runs.result();
}

/// One column of one segment of an [entries, width] array, and the team that works on it.
class Column {
 public:
  TULLE_DEVICE Column(const Team& team, const Extents& extents, int64_t width, int64_t item)
      : team_(team), extent_(extents[item / width]), width_(width), column_(item % width) {}

  TULLE_DEVICE int64_t length() const { return extent_.length; }

  TULLE_DEVICE int64_t offset(int64_t i) const { return (extent_.first + i) * width_ + column_; }

  /// `body` and `term` take the offset of an element.
  template <class Body>
  TULLE_DEVICE void each(const Body& body) const {
    team_.each(0, length(), [&](int64_t i) { body(offset(i)); });
  }
  template <class Fold, class Term>
  TULLE_DEVICE auto fold(const Term& term) const {
    return fold_range<Fold>(team_, 0, length(), [&](int64_t i) { return term(offset(i)); });
  }

 private:
  const Team& team_;
  Extent extent_;
  int64_t width_;
  int64_t column_;
};

/// Lanes share a column only where the array is narrow. In a wide one, a lane a column reads
/// neighbouring addresses.
inline int team_for_columns(const Extents& extents, const Tensor& x) {
  constexpr int64_t kWide = 16;
  return x.size(1) >= kWide ? 1 : team_size(x.size(0) / std::max<int64_t>(1, extents.count));
}

/// A column's sum of exponentials, held as exp(shift) · sum so that it cannot overflow.
template <class T>
struct Exponentials {
  TULLE_DEVICE Exponentials(const Column& column, Array<T> x)
      : shift(formulas::shift_for(
            column.fold<Extreme<Ranking::largest>>([&](int64_t at) { return x[at]; }))) {
    sum = column.fold<Total>([&](int64_t at) { return exp(formulas::below(x[at], shift)); });
  }

  Number<T> shift;
  Number<T> sum;
};

}  // namespace tulle::internal::cuda
