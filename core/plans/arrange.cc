#include "tulle/core/plans/arrange.h"

#include <algorithm>
#include <bit>

#include "tulle/core/plans/arrays.h"

namespace tulle::internal::plans {
namespace {

// One stable counting pass on `digit_bits` bits of the keys, from bit `shift` up.
Positions sort_by_digit(const Coordinates& keys, const Positions& order, int shift, int digit_bits,
                        int64_t buckets) {
  const int64_t count = keys.size();
  const int64_t mask = (int64_t{1} << digit_bits) - 1;
  const auto entry = [&](int64_t i) { return order.defined() ? order[i] : i; };
  const auto digit = [&](int64_t i) { return (keys[entry(i)] >> shift) & mask; };

  // No part is shorter than its histogram, so the histograms together follow the entries.
  const Partition partition(count, std::max(kGrain, buckets));
  const Positions histograms(partition.parts() * buckets);
  const auto histogram = [&](int64_t part) { return histograms.mutable_data() + part * buckets; };
  partition.run([&](int64_t part, int64_t begin, int64_t end) {
    int64_t* counts = histogram(part);
    std::fill_n(counts, buckets, 0);
    for (int64_t i = begin; i < end; ++i) ++counts[digit(i)];
  });
  int64_t start = 0;
  for (int64_t bucket = 0; bucket < buckets; ++bucket) {
    for (int64_t part = 0; part < partition.parts(); ++part) {
      start += std::exchange(histogram(part)[bucket], start);
    }
  }
  Positions sorted(count);
  partition.run([&](int64_t part, int64_t begin, int64_t end) {
    int64_t* next = histogram(part);
    for (int64_t i = begin; i < end; ++i) sorted.mutable_data()[next[digit(i)]++] = entry(i);
  });
  return sorted;
}

// The stable order of the entries, or undefined if they are in order already.
Positions sorted_order(const Shape& shape, const std::vector<Coordinates>& coordinates) {
  const int64_t count = coordinates.back().size();
  const auto in_order_from = [&](size_t dim) {
    return find_first(count, [&](int64_t i) {
             return i > 0 && compare_entries(coordinates, i - 1, coordinates, i, dim) > 0;
           }) == count;
  };
  // Trailing dimensions that are in order need no pass, so a transpose takes just one.
  size_t unsorted_dims = 0;
  while (unsorted_dims < shape.size() && !in_order_from(unsorted_dims)) ++unsorted_dims;

  constexpr int kDigitBits = 11;
  Positions order;
  for (size_t dim = unsorted_dims; dim-- > 0;) {
    const auto bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(shape[dim] - 1)));
    if (is_proportionate(shape[dim], count)) {
      order = sort_by_digit(coordinates[dim], order, 0, bits, shape[dim]);
      continue;
    }
    for (int shift = 0; shift < bits; shift += kDigitBits) {
      order = sort_by_digit(coordinates[dim], order, shift, kDigitBits, int64_t{1} << kDigitBits);
    }
  }
  return order;
}

}  // namespace

Selection sort_entries(Shape shape, const std::vector<Coordinates>& coordinates) {
  const Positions order = sorted_order(shape, coordinates);
  return {Pattern::from_sorted_coordinates(std::move(shape), gather(coordinates, order)), order};
}

void sort_rows(const Positions& offsets, const Coordinates& columns, const Positions& carried) {
  const auto sort = [&](int64_t begin, int64_t end) {
    std::vector<std::pair<int32_t, int64_t>> pairs;
    for (int64_t row = begin; row < end; ++row) {
      pairs.clear();
      for (int64_t i = offsets[row]; i < offsets[row + 1]; ++i)
        pairs.emplace_back(columns[i], carried[i]);
      std::ranges::sort(pairs, {}, &std::pair<int32_t, int64_t>::first);
      for (int64_t i = offsets[row]; const auto& [column, position] : pairs) {
        columns.mutable_data()[i] = column;
        carried.mutable_data()[i++] = position;
      }
    }
  };
  parallel_for_rows(offsets.data(), offsets.size() - 1, grain_for(16), sort);
}

Placement merge_duplicates(Shape shape, const std::vector<Coordinates>& coordinates) {
  const int64_t count = coordinates.back().size();
  const Positions order = sorted_order(shape, coordinates);
  std::vector<Coordinates> sorted = gather(coordinates, order);
  const auto repeats = [&](int64_t i) {
    return i > 0 && compare_entries(sorted, i - 1, sorted, i) == 0;
  };
  Positions firsts;
  if (find_first(count, repeats) < count) {
    firsts = filter(0, count, [&](int64_t i) { return !repeats(i); });
    sorted = gather(sorted, firsts);
  }

  const int64_t distinct = sorted.back().size();
  Positions targets;
  if (order.defined() || firsts.defined()) {
    targets = Positions(count);
    const auto first = [&](int64_t entry) {
      if (entry == distinct) return count;
      return firsts.defined() ? firsts[entry] : entry;
    };
    parallel_for(distinct, kGrain, [&](int64_t begin, int64_t end) {
      for (int64_t entry = begin; entry < end; ++entry) {
        for (int64_t i = first(entry); i < first(entry + 1); ++i) {
          targets.mutable_data()[order.defined() ? order[i] : i] = entry;
        }
      }
    });
  }
  return {Pattern::from_sorted_coordinates(std::move(shape), std::move(sorted)), targets};
}

}  // namespace tulle::internal::plans
