#include "tulle/core/plans/product.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "tulle/core/check.h"
#include "tulle/core/limits.h"
#include "tulle/core/plans/arrange.h"
#include "tulle/core/plans/arrays.h"

namespace tulle::internal::plans {
namespace {

// The columns of one row of a product. A bitmap stays in cache for wide matrices, and gives the
// columns back in order once the few words that were touched are sorted.
class ColumnSet {
 public:
  explicit ColumnSet(int64_t columns) : words_(columns / 64 + 1), touched_(words_.size() + 1) {}

  void add_row_of_product(const Pattern& x, const int64_t* x_offsets, int64_t row, const Pattern& y,
                          const int64_t* y_offsets) {
    const int32_t* columns = y.columns().data();
    uint64_t* words = words_.data();
    uint32_t* next = touched_.data() + touched_count_;
    for (int64_t p = x_offsets[row]; p < x_offsets[row + 1]; ++p) {
      const int32_t inner = x.columns()[p];
      for (int64_t q = y_offsets[inner], end = y_offsets[inner + 1]; q < end; ++q) {
        const auto column = static_cast<uint32_t>(columns[q]);
        *next = column / 64;
        next += words[column / 64] == 0 ? 1 : 0;
        words[column / 64] |= uint64_t{1} << (column % 64);
      }
    }
    touched_count_ = next - touched_.data();
  }

  int64_t count_and_clear() {
    int64_t count = 0;
    for (const uint32_t word : take_touched())
      count += std::popcount(std::exchange(words_[word], 0));
    return count;
  }

  void write_and_clear(int32_t* out) {
    const std::span<uint32_t> touched = take_touched();
    std::ranges::sort(touched);
    for (const uint32_t word : touched) {
      for (uint64_t bits = std::exchange(words_[word], 0); bits != 0; bits &= bits - 1) {
        *out++ = static_cast<int32_t>(word * 64 + std::countr_zero(bits));
      }
    }
  }

 private:
  std::span<uint32_t> take_touched() {
    return {touched_.data(), static_cast<size_t>(std::exchange(touched_count_, 0))};
  }

  std::vector<uint64_t> words_;
  std::vector<uint32_t> touched_;
  int64_t touched_count_ = 0;
};

// Counting the entries of a huge product would take hours. Its multiplications are quick to count,
// and a few rows, spread evenly among those, show how many of them share an entry.
void check_product_fits(const Pattern& x, const Pattern& y) {
  constexpr double kEntryBytes = 8;  // A column and an f32 value.
  constexpr int kSamples = 32;
  const auto most = static_cast<double>(memory_limit()) / kEntryBytes;
  const auto as_double = [](int64_t count) { return static_cast<double>(count); };
  if (as_double(x.row_count()) * as_double(y.column_count()) <= most) return;
  const int64_t* x_offsets = x.offsets().data();
  const int64_t* y_offsets = y.offsets().data();
  const auto products_in = [&](int64_t row) {
    int64_t count = 0;
    for (int64_t p = x_offsets[row]; p < x_offsets[row + 1]; ++p) {
      count += y_offsets[x.columns()[p] + 1] - y_offsets[x.columns()[p]];
    }
    return as_double(count);
  };
  double total = 0;
  for (int64_t row = 0; row < x.row_count(); ++row) total += products_in(row);
  if (total <= most) return;

  ColumnSet set(y.column_count());
  double entries = 0;
  double passed = -total / kSamples / 2;
  for (int64_t row = 0; row < x.row_count(); ++row) {
    const double products = products_in(row);
    passed += products;
    if (passed <= 0) continue;
    const double weight = std::ceil(passed / (total / kSamples)) * (total / kSamples);
    set.add_row_of_product(x, x_offsets, row, y, y_offsets);
    entries += weight * as_double(set.count_and_clear()) / products;
    passed -= weight;
  }
  require(entries <= 1.5 * most,
          "out of memory on cpu: the product would have about {:.1e} entries", entries);
}

PatternPtr multiply_matrices(const Pattern& x, const Pattern& y) {
  check_product_fits(x, y);
  const int64_t rows = x.row_count();
  const int64_t* x_offsets = x.offsets().data();
  const int64_t* y_offsets = y.offsets().data();
  const auto each_row = [&](FunctionRef<void(int64_t, ColumnSet&)> finish) {
    const int64_t grain = grain_for(y.nnz() / std::max<int64_t>(1, y.row_count()));
    parallel_for_rows(x_offsets, rows, grain, [&](int64_t begin, int64_t end) {
      ColumnSet set(y.column_count());
      for (int64_t row = begin; row < end; ++row) {
        set.add_row_of_product(x, x_offsets, row, y, y_offsets);
        finish(row, set);
      }
    });
  };
  const Positions offsets(rows + 1);
  int64_t* counts = offsets.mutable_data();
  counts[0] = 0;
  each_row([&](int64_t row, ColumnSet& set) { counts[row + 1] = set.count_and_clear(); });
  std::partial_sum(counts, counts + rows + 1, counts);
  const Coordinates columns(offsets[rows]);
  each_row([&](int64_t row, ColumnSet& set) {
    set.write_and_clear(columns.mutable_data() + offsets[row]);
  });
  return Pattern::from_sorted_rows({rows, y.column_count()}, offsets, columns);
}

// Numbers the distinct keys in ascending order.
struct Numbering {
  Numbering(const Shape& shape, const std::vector<Coordinates>& keys)
      : placed(merge_duplicates(shape, keys)) {}

  int64_t count() const { return placed.pattern->nnz(); }
  const std::vector<Coordinates>& distinct_keys() const { return placed.pattern->coordinates(); }
  Coordinates numbers(int64_t first, int64_t size) const {
    return generate<int32_t>(size, [&](int64_t i) {
      return placed.targets.defined() ? placed.targets[first + i] : first + i;
    });
  }

  Placement placed;
};

Product multiply_renumbered(const Pattern& x, const Pattern& y) {
  const std::vector<Coordinates>& of_x = x.coordinates();
  const std::vector<Coordinates>& of_y = y.coordinates();
  const Shape row_shape = subshape(x.shape(), 0, x.rank() - 1);
  const Numbering rows(row_shape, {of_x.begin(), of_x.end() - 1});
  const Numbering columns({y.column_count()}, {y.columns()});

  // The inner key is the place in y's batch, if it has one, and then in the inner dimension.
  const int batch_rank = y.rank() - 2;
  std::vector<Coordinates> inner_keys;
  inner_keys.reserve(batch_rank + 1);
  for (int dim = 0; dim < batch_rank; ++dim) inner_keys.push_back(join({of_x[dim], of_y[dim]}));
  inner_keys.push_back(join({x.columns(), of_y[batch_rank]}));
  const Numbering inner(subshape(y.shape(), 0, y.rank() - 1), inner_keys);

  Product product;
  product.flat_x = Pattern::from_sorted_coordinates(
      {rows.count(), inner.count()}, {rows.numbers(0, x.nnz()), inner.numbers(0, x.nnz())});
  product.flat_y = Pattern::from_sorted_coordinates(
      {inner.count(), columns.count()},
      {inner.numbers(x.nnz(), y.nnz()), columns.numbers(0, y.nnz())});
  product.flat_out = multiply_matrices(*product.flat_x, *product.flat_y);

  const std::vector<Coordinates>& flat = product.flat_out->coordinates();
  std::vector<Coordinates> coordinates = gather(rows.distinct_keys(), flat[0]);
  coordinates.push_back(gather(columns.distinct_keys()[0], flat[1]));
  product.pattern = Pattern::from_sorted_coordinates(join_shapes(row_shape, {y.column_count()}),
                                                     std::move(coordinates));
  return product;
}

// `pattern` is null if the result equals an operand, as it does when the other is diagonal.
struct PlainProduct {
  PatternPtr pattern;
  bool equals_x;
};

}  // namespace

Product multiply(const PatternPtr& x, const PatternPtr& y) {
  const PlanKey key = {.partners = {y}};
  const bool is_plain = x->rank() == 2 && !x->is_hypersparse() && !y->is_hypersparse() &&
                        is_proportionate(y->column_count(), x->nnz() + y->nnz());
  if (!is_plain) {
    const auto plan = x->plans().get(key, [&] { return multiply_renumbered(*x, *y); });
    return {plan->pattern, plan->flat_x, plan->flat_y, plan->flat_out, plan};
  }

  const auto plan = x->plans().get(key, [&] {
    const PatternPtr out = multiply_matrices(*x, *y);
    const bool equals_x = same_entries(*out, *x);
    return PlainProduct{equals_x || same_entries(*out, *y) ? nullptr : out, equals_x};
  });
  const PatternPtr& operand = plan->equals_x ? x : y;
  const PatternPtr& out = plan->pattern ? plan->pattern : operand;
  return {out, x, y, out, plan};
}

}  // namespace tulle::internal::plans
