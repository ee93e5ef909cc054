#pragma once

#include <limits>

#include "tulle/backends/cuda/launch.cuh"
#include "tulle/backends/formulas.h"
#include "tulle/backends/segments.h"

// Reductions over segments.
namespace tulle::internal::cuda {

struct Total {
  static constexpr double kIdentity = 0;
  template <class V>
  TULLE_PORTABLE V operator()(V a, V b) const {
    return a + b;
  }
};

template <Ranking ranking>
struct Extreme {
  static constexpr double kIdentity =
      (ranking == Ranking::largest ? -1 : 1) * std::numeric_limits<double>::infinity();
  template <class V>
  TULLE_PORTABLE V operator()(V a, V b) const {
    return ranking == Ranking::largest ? formulas::larger(a, b) : formulas::smaller(a, b);
  }
};

/// One column of one segment of an [entries, width] array, and the team that works on it.
class Column {
 public:
  TULLE_DEVICE Column(const Team& team, const Extents& extents, int64_t width, int64_t item)
      : team_(team), extent_(extents[item / width]), width_(width), column_(item % width) {}

  TULLE_DEVICE int64_t length() const { return extent_.length; }

  /// `body` and `term` take the offset of an element.
  template <class Body>
  TULLE_DEVICE void each(const Body& body) const {
    team_.each(0, length(), [&](int64_t i) { body(offset(i)); });
  }
  template <class Fold, class Term>
  TULLE_DEVICE auto fold(const Term& term) const {
    using V = decltype(term(0));
    const V identity(double{Fold::kIdentity});
    // In blocks, so that a long sum never adds a small term to a large total.
    constexpr int64_t kBlock = 4096;
    V result = identity;
    for (int64_t first = 0; first < length(); first += kBlock) {
      const int64_t last = first + kBlock < length() ? first + kBlock : length();
      result = Fold()(
          result,
          team_.fold(first, last, identity, [&](int64_t i) { return term(offset(i)); }, Fold()));
    }
    return result;
  }

 private:
  TULLE_DEVICE int64_t offset(int64_t i) const { return (extent_.first + i) * width_ + column_; }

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
      : shift(column.fold<Extreme<Ranking::largest>>([&](int64_t at) { return x[at]; })) {
    shift = where(magnitude(shift) == std::numeric_limits<double>::infinity(), 0, shift);
    sum = column.fold<Total>([&](int64_t at) { return exp(x[at] - shift); });
  }

  Number<T> shift;
  Number<T> sum;
};

}  // namespace tulle::internal::cuda
