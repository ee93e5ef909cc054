#pragma once

#include <cstdint>

#include "tulle/backends/portable.h"
#include "tulle/backends/signatures.h"

namespace tulle::internal {

/// An element of a row that top_k ranks.
template <class T>
struct Candidate {
  T value;
  int64_t index;
};

/// NaN comes first, then the better value, then the lower index.
template <class T>
TULLE_PORTABLE bool ranks_before(Candidate<T> a, Candidate<T> b, Ranking ranking) {
  const bool a_is_nan = a.value != a.value;
  const bool b_is_nan = b.value != b.value;
  if (a_is_nan != b_is_nan) return a_is_nan;
  if (a_is_nan || a.value == b.value) return a.index < b.index;
  return (a.value > b.value) == (ranking == Ranking::largest);
}

}  // namespace tulle::internal
