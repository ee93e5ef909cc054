#include "tulle/core/plans/select.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "tulle/core/check.h"
#include "tulle/core/plans/arrays.h"
#include "tulle/core/plans/reindex.h"

namespace tulle::internal::plans {
namespace {

struct Sliced : Selection {};
struct Broadcast : Selection {};
struct Diagonal : Selection {};
struct Identity {
  PatternPtr pattern;
};

// The first entry whose first coordinate is at least `place`.
int64_t first_entry_from(const Pattern& pattern, int64_t place) {
  const Coordinates& leading = pattern.coordinates()[0];
  return std::lower_bound(leading.begin(), leading.end(), place) - leading.begin();
}

// Sorts entries that were taken from `sources`.
Selection sort_selected(Shape shape, const std::vector<Coordinates>& coordinates,
                        const Positions& sources) {
  const Selection sorted = sort_entries(std::move(shape), coordinates);
  return {sorted.pattern, gather(sources, sorted.sources)};
}

}  // namespace

Selection keep_entries(const PatternPtr& pattern, const Positions& kept) {
  if (kept.size() == pattern->nnz()) return {pattern};
  return {Pattern::from_sorted_coordinates(pattern->shape(), gather(pattern->coordinates(), kept)),
          kept};
}

Selection slice(const PatternPtr& pattern, int dim, int64_t start, int64_t length, int64_t step) {
  if (length == pattern->shape()[dim]) return {pattern};
  return *pattern->plans().get({{dim, start, length, step}}, [&] {
    const Coordinates& places = pattern->coordinates()[dim];
    const int64_t stop = start + length * step;
    const Positions kept =
        filter(dim == 0 ? first_entry_from(*pattern, start) : 0,
               dim == 0 ? first_entry_from(*pattern, stop) : pattern->nnz(), [&](int64_t i) {
                 return places[i] >= start && places[i] < stop && (places[i] - start) % step == 0;
               });
    std::vector<Coordinates> coordinates = gather(pattern->coordinates(), kept);
    coordinates[dim] =
        generate<int32_t>(kept.size(), [&](int64_t i) { return (places[kept[i]] - start) / step; });
    Shape shape = pattern->shape();
    shape[dim] = length;
    return Sliced{{Pattern::from_sorted_coordinates(shape, std::move(coordinates)), kept}};
  });
}

Selection select(const PatternPtr& pattern, int dim, std::span<const int64_t> places) {
  Shape shape = pattern->shape();
  for (const int64_t place : places) {
    require(place >= 0 && place < shape[dim], "index {} is out of range for size {}", place,
            shape[dim]);
  }
  const int64_t count = std::ssize(places);
  shape[dim] = count;
  check_sparse_shape(shape);

  // With the dimension in front, the entries at one place form a run.
  auto order = std::views::iota(0UZ, shape.size()) | std::ranges::to<std::vector<int64_t>>();
  std::rotate(order.begin(), order.begin() + dim, order.begin() + dim + 1);
  const Selection fronted = permute(pattern, order);
  const Positions firsts = generate<int64_t>(
      count, [&](int64_t i) { return first_entry_from(*fronted.pattern, places[i]); });
  const Positions offsets = offsets_of(count, [&](int64_t i) {
    return first_entry_from(*fronted.pattern, places[i] + 1) - firsts[i];
  });

  const Positions sources(offsets[count]);
  const Coordinates new_places(offsets[count]);
  parallel_for_rows(offsets.data(), count, kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      for (int64_t out = offsets[i], in = firsts[i]; out < offsets[i + 1]; ++out, ++in) {
        sources.mutable_data()[out] = fronted.sources.defined() ? fronted.sources[in] : in;
        new_places.mutable_data()[out] = static_cast<int32_t>(i);
      }
    }
  });
  std::vector<Coordinates> coordinates = gather(pattern->coordinates(), sources);
  coordinates[dim] = new_places;
  return sort_selected(std::move(shape), coordinates, sources);
}

Selection broadcast(const PatternPtr& pattern, const Shape& shape) {
  if (shape == pattern->shape()) return {pattern};
  check_sparse_shape(shape);
  const Strides stretched = broadcast_strides(pattern->shape(), Strides(pattern->rank(), 1), shape);
  return *pattern->plans().get({shape}, [&] {
    Shape copies = shape;
    for (size_t dim = 0; dim < shape.size(); ++dim) {
      if (stretched[dim] != 0) copies[dim] = 1;
    }
    const int64_t nnz = pattern->nnz();
    const int64_t count = element_count(join_shapes(copies, {nnz}));
    const Strides copy_strides = contiguous_strides(copies);
    const Positions sources = generate<int64_t>(count, [&](int64_t i) { return i % nnz; });
    const size_t added = shape.size() - pattern->rank();
    std::vector<Coordinates> coordinates;
    for (size_t dim = 0; dim < shape.size(); ++dim) {
      const auto place = [&](int64_t i) { return i / nnz / copy_strides[dim] % shape[dim]; };
      coordinates.push_back(stretched[dim] != 0
                                ? gather(pattern->coordinates()[dim - added], sources)
                                : generate<int32_t>(count, place));
    }
    return Broadcast{sort_selected(shape, coordinates, sources)};
  });
}

PatternPtr identity_like(const PatternPtr& pattern) {
  const auto build = [&] {
    const Coordinates places =
        generate<int32_t>(std::ranges::min(pattern->shape()), [](int64_t i) { return i; });
    return Identity{Pattern::from_sorted_coordinates(pattern->shape(), {places, places})};
  };
  return pattern->plans().get({}, build)->pattern;
}

Selection diagonal(const PatternPtr& pattern) {
  return *pattern->plans().get({}, [&] {
    const Coordinates& rows = pattern->coordinates()[0];
    const Positions kept =
        filter(0, pattern->nnz(), [&](int64_t i) { return rows[i] == pattern->columns()[i]; });
    const Shape shape = {std::ranges::min(pattern->shape())};
    return Diagonal{{Pattern::from_sorted_coordinates(shape, {gather(rows, kept)}), kept}};
  });
}

}  // namespace tulle::internal::plans
