#pragma once

#include <vector>

#include "tulle/core/internal.h"
#include "tulle/core/pattern.h"

namespace tulle::internal::plans {

/// A pattern whose entry i comes from entry sources[i] of something else. Undefined sources mean
/// that the entries keep their places.
struct Selection {
  PatternPtr pattern;
  Positions sources = {};
};

/// A pattern in which entry i of something else lands at targets[i]. Undefined targets mean that
/// the entries keep their places.
struct Placement {
  PatternPtr pattern;
  Positions targets = {};
};

/// Sorts entries that are in range and distinct. Time and memory follow the entries, whatever the
/// shape.
Selection sort_entries(Shape shape, const std::vector<Coordinates>& coordinates);

/// Sorts the columns of each row in place, and `carried` with them.
void sort_rows(const Positions& offsets, const Coordinates& columns, const Positions& carried);

/// Sorts entries that are in range, and gives duplicates one place.
Placement merge_duplicates(Shape shape, const std::vector<Coordinates>& coordinates);

}  // namespace tulle::internal::plans
