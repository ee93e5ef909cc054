#include "tulle/io/internal/entries.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <complex>

#include "tulle/core/partition.h"
#include "tulle/core/pattern.h"
#include "tulle/core/plans/arrays.h"
#include "tulle/io/internal/errors.h"
#include "tulle/ops/create.h"

namespace tulle::io::internal {

using namespace tulle::internal;

namespace {

constexpr int32_t kMerged = -1;  // The column of an entry that has been added to an earlier one.

struct Rows {
  Positions offsets;
  Coordinates columns;
  Tensor values;
};

// A stable counting sort.
template <class T>
Rows group_by_row(int64_t rows, int64_t count, const std::vector<Entries<T>>& lists) {
  // A part has as many entries as its histogram has rows, so the histograms follow the entries.
  const int64_t most_parts = std::max<int64_t>(1, count / std::max(kGrain, rows));
  const Partition partition(std::ssize(lists),
                            std::max<int64_t>(1, std::ssize(lists) / most_parts));
  const Positions histograms(partition.parts() * rows);
  const auto histogram = [&](int64_t part) { return histograms.mutable_data() + part * rows; };
  partition.run([&](int64_t part, int64_t begin, int64_t end) {
    int64_t* counts = histogram(part);
    std::fill_n(counts, rows, 0);
    for (int64_t i = begin; i < end; ++i) {
      for (const Entry<T>& entry : lists[i]) ++counts[entry.row];
    }
  });
  Rows out = {Positions(rows + 1), Coordinates(count), empty({count}, kDTypeOf<T>)};
  for (int64_t row = 0, start = 0; row < rows; ++row) {
    out.offsets.mutable_data()[row] = start;
    for (int64_t part = 0; part < partition.parts(); ++part)
      start += std::exchange(histogram(part)[row], start);
  }
  out.offsets.mutable_data()[rows] = count;
  partition.run([&](int64_t part, int64_t begin, int64_t end) {
    int64_t* next = histogram(part);
    int32_t* columns = out.columns.mutable_data();
    T* values = out.values.mutable_data<T>(kOwn);
    for (int64_t i = begin; i < end; ++i) {
      for (const Entry<T>*entry = lists[i].begin(), *last = lists[i].end(); entry != last;
           ++entry) {
        // A file that lists its columns in turn writes all over the rows.
        constexpr int64_t kAhead = 16;
        if (last - entry > kAhead) {
          __builtin_prefetch(columns + next[entry[kAhead].row], 1);
          __builtin_prefetch(values + next[entry[kAhead].row], 1);
        }
        const int64_t place = next[entry->row]++;
        columns[place] = entry->column;
        values[place] = entry->value;
      }
    }
  });
  return out;
}

template <class T>
void add_to(T& sum, T value) {
  if constexpr (std::is_integral_v<T>) {
    if (__builtin_add_overflow(sum, value, &sum))
      refuse("a sum of repeated entries does not fit in i64");
  } else {
    sum += value;
  }
}

// Each column with its place, in order of both.
void order_columns(const int32_t* columns, int64_t size,
                   std::vector<std::pair<int32_t, int64_t>>& order) {
  order.resize(size);
  constexpr int kShortRow = 32;
  if (size > kShortRow) {
    for (int64_t i = 0; i < size; ++i) order[i] = {columns[i], i};
    std::ranges::sort(order);
    return;
  }
  // Counting the smaller ones is done in vectors, with no branch to mispredict.
  std::array<int32_t, kShortRow> padded;
  padded.fill(std::numeric_limits<int32_t>::max());
  std::copy_n(columns, size, padded.begin());
  std::array<uint8_t, kShortRow> ties = {};
  for (int64_t i = 0; i < size; ++i) {
    int smaller = 0;
    for (const int32_t other : padded) smaller += other < columns[i] ? 1 : 0;
    order[smaller + ties[smaller]++] = {columns[i], i};
  }
}

// Gives how many entries it merged.
template <class T>
int64_t sort_each_row(const Rows& matrix) {
  std::atomic<int64_t> merged = 0;
  parallel_for_rows(
      matrix.offsets.data(), matrix.offsets.size() - 1, kGrain, [&](int64_t begin, int64_t end) {
        T* const all_values = matrix.values.mutable_data<T>(kOwn);
        std::vector<std::pair<int32_t, int64_t>> order;
        std::vector<T> unsorted;
        int64_t repeats = 0;
        for (int64_t row = begin; row < end; ++row) {
          const int64_t size = matrix.offsets[row + 1] - matrix.offsets[row];
          int32_t* columns = matrix.columns.mutable_data() + matrix.offsets[row];
          if (std::adjacent_find(columns, columns + size, std::greater_equal()) == columns + size)
            continue;
          T* values = all_values + matrix.offsets[row];
          unsorted.assign(values, values + size);
          order_columns(columns, size, order);
          int64_t kept = 0;
          for (const auto& [column, source] : order) {
            if (kept > 0 && columns[kept - 1] == column) {
              add_to(values[kept - 1], unsorted[source]);
            } else {
              columns[kept] = column;
              values[kept++] = unsorted[source];
            }
          }
          std::fill(columns + kept, columns + size, kMerged);
          repeats += size - kept;
        }
        merged += repeats;
      });
  return merged;
}

template <class T>
Rows without_merged(const Rows& from, int64_t count) {
  Rows out = {Positions(from.offsets.size()), Coordinates(count), empty({count}, kDTypeOf<T>)};
  const T* from_values = from.values.data<T>();
  T* values = out.values.mutable_data<T>(kOwn);
  for (int64_t row = 0, i = 0, kept = 0; row < from.offsets.size(); ++row) {
    for (; i < from.offsets[row]; ++i) {
      if (from.columns[i] == kMerged) continue;
      out.columns.mutable_data()[kept] = from.columns[i];
      values[kept++] = from_values[i];
    }
    out.offsets.mutable_data()[row] = kept;
  }
  return out;
}

// Numbers the rows that have entries from 0, and gives what they were.
template <class T>
std::vector<int32_t> close_up_rows(const std::vector<Entries<T>>& lists) {
  std::vector<int32_t> used;
  for (const Entries<T>& list : lists) {
    for (const Entry<T>& entry : list) used.push_back(entry.row);
  }
  std::ranges::sort(used);
  used.erase(std::unique(used.begin(), used.end()), used.end());
  for (const Entries<T>& list : lists) {
    for (Entry<T>& entry : list)
      entry.row = static_cast<int32_t>(std::ranges::lower_bound(used, entry.row) - used.begin());
  }
  return used;
}

}  // namespace

template <class T>
Tensor sum_entries(int64_t rows, int64_t columns, std::vector<Entries<T>> lists) {
  int64_t count = 0;
  for (const Entries<T>& list : lists) count += list.size();
  const bool is_hypersparse = !is_proportionate(rows, count);
  const std::vector<int32_t> used = is_hypersparse ? close_up_rows(lists) : std::vector<int32_t>();
  const int64_t grouped_rows = is_hypersparse ? std::ssize(used) : rows;
  Rows matrix = group_by_row(grouped_rows, count, lists);
  lists.clear();
  if (const int64_t merged = sort_each_row<T>(matrix); merged > 0)
    matrix = without_merged<T>(matrix, count - merged);

  PatternPtr pattern =
      Pattern::from_sorted_rows({grouped_rows, columns}, matrix.offsets, matrix.columns);
  if (is_hypersparse) {
    const Coordinates& ranks = pattern->coordinates()[0];
    const Coordinates places =
        plans::generate<int32_t>(ranks.size(), [&](int64_t i) { return used[ranks[i]]; });
    pattern = Pattern::from_sorted_coordinates({rows, columns}, {places, matrix.columns});
  }
  return Tensor::sparse(pattern, Layout::coo, DType::i64, matrix.values);
}

template Tensor sum_entries(int64_t, int64_t, std::vector<Entries<int64_t>>);
template Tensor sum_entries(int64_t, int64_t, std::vector<Entries<double>>);
template Tensor sum_entries(int64_t, int64_t, std::vector<Entries<std::complex<double>>>);

}  // namespace tulle::io::internal
