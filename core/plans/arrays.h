#pragma once

#include <numeric>
#include <vector>

#include "tulle/core/index_array.h"
#include "tulle/core/parallel.h"
#include "tulle/core/partition.h"

// The parallel loops that plans are built from.
namespace tulle::internal::plans {

/// element(0), ..., element(size - 1).
template <class T, class Element>
IndexArray<T> generate(int64_t size, const Element& element) {
  IndexArray<T> result(size);
  T* out = result.mutable_data();
  parallel_for(size, kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) out[i] = static_cast<T>(element(i));
  });
  return result;
}

/// Where each of `count` runs starts, when they lie end to end, and then where the last ends.
template <class Length>
Positions offsets_of(int64_t count, const Length& length) {
  Positions offsets =
      generate<int64_t>(count + 1, [&](int64_t i) { return i == 0 ? 0 : length(i - 1); });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.mutable_data());
  return offsets;
}

/// array[positions[i]] for each i. Undefined positions stand for 0, 1, 2, ...
template <class T, class Position>
IndexArray<T> gather(const IndexArray<T>& array, const IndexArray<Position>& positions) {
  if (!positions.defined()) return array;
  return generate<T>(positions.size(), [&](int64_t i) { return array[positions[i]]; });
}

/// The same for each list.
template <class Position>
std::vector<Coordinates> gather(std::vector<Coordinates> lists,
                                const IndexArray<Position>& positions) {
  for (Coordinates& list : lists) list = gather(list, positions);
  return lists;
}

/// Those of begin, ..., end - 1 that `keep` accepts, in order.
template <class Keep>
Positions filter(int64_t begin, int64_t end, const Keep& keep) {
  const Partition partition(end - begin, kGrain);
  std::vector<int64_t> starts(partition.parts() + 1);
  partition.run([&](int64_t part, int64_t first, int64_t last) {
    int64_t count = 0;
    for (int64_t i = begin + first; i < begin + last; ++i) count += keep(i) ? 1 : 0;
    starts[part + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Positions kept(starts.back());
  partition.run([&](int64_t part, int64_t first, int64_t) {
    // Every candidate is written, and the next overwrites it unless it is kept: no branch to miss.
    int64_t* out = kept.mutable_data() + starts[part];
    for (int64_t i = begin + first, *stop = kept.mutable_data() + starts[part + 1]; out < stop;
         ++i) {
      *out = i;
      out += keep(i) ? 1 : 0;
    }
  });
  return kept;
}

/// The first of 0, ..., size - 1 that `test` accepts, or `size`.
template <class Test>
int64_t find_first(int64_t size, const Test& test) {
  const Partition partition(size, kGrain);
  std::vector<int64_t> found(partition.parts());
  partition.run([&](int64_t part, int64_t begin, int64_t end) {
    while (begin < end && !test(begin)) ++begin;
    found[part] = begin < end ? begin : size;
  });
  return *std::ranges::min_element(found);
}

/// Orders entry i of `a` against entry j of `b`, in the dimensions from `first_dim` on: negative,
/// zero or positive.
inline int compare_entries(const std::vector<Coordinates>& a, int64_t i,
                           const std::vector<Coordinates>& b, int64_t j, size_t first_dim = 0) {
  for (size_t dim = first_dim; dim < a.size(); ++dim) {
    if (a[dim][i] != b[dim][j]) return a[dim][i] < b[dim][j] ? -1 : 1;
  }
  return 0;
}

/// The arrays end to end.
inline Coordinates join(const std::vector<Coordinates>& arrays) {
  int64_t size = 0;
  for (const Coordinates& array : arrays) size += array.size();
  Coordinates joined(size);
  int32_t* out = joined.mutable_data();
  for (const Coordinates& array : arrays) out = std::ranges::copy(array, out).out;
  return joined;
}

}  // namespace tulle::internal::plans
