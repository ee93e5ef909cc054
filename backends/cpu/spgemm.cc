#include <tuple>
#include <utility>

#include "tulle/backends/convert.h"
#include "tulle/backends/cpu/kernels.h"
#include "tulle/backends/formulas.h"
#include "tulle/backends/primitives.h"
#include "tulle/core/pattern.h"
#include "tulle/core/plans/reindex.h"

namespace tulle::internal::cpu {
namespace {

template <class T>
struct Rows {
  Rows(const Pattern& pattern, const Tensor& values)
      : offsets(pattern.offsets().data()),
        columns(pattern.columns().data()),
        values(values.mutable_data<T>(kOwn)) {}
  explicit Rows(const Tensor& x) : Rows(*x.pattern(), x) {}

  /// Calls `body(column, value)` for a row's entries.
  template <class Body>
  void each(int64_t row, const Body& body) const {
    for (int64_t entry = offsets[row], end = offsets[row + 1]; entry < end; ++entry) {
      body(columns[entry], values[entry]);
    }
  }

  /// Adds a multiple of a row to `sums`. Its columns differ, so four can be read before one is
  /// written.
  template <class Sum>
  void add_to(Sum* sums, int64_t row, T factor) const {
    int64_t entry = offsets[row];
    const int64_t end = offsets[row + 1];
    for (; entry + 4 <= end; entry += 4) {
      const int32_t* at = columns + entry;
      const T* b = values + entry;
      std::tie(sums[at[0]], sums[at[1]], sums[at[2]], sums[at[3]]) =
          std::tuple(sums[at[0]] + Sum(factor * b[0]), sums[at[1]] + Sum(factor * b[1]),
                     sums[at[2]] + Sum(factor * b[2]), sums[at[3]] + Sum(factor * b[3]));
    }
    for (; entry < end; ++entry) sums[columns[entry]] += factor * values[entry];
  }

  void prefetch(int64_t row) const {
    __builtin_prefetch(columns + offsets[row]);
    __builtin_prefetch(values + offsets[row]);
  }

  const int64_t* offsets;
  const int32_t* columns;
  T* values;
};

// Calls `body(row, workspace)` for each row of `left` · `right`. The workspace has an element for
// each column, and starts as zeros.
template <class T, class Body>
void for_each_row(const Pattern& left, const Pattern& right, const Body& body) {
  const int64_t grain = grain_for(2 * right.nnz() / std::max<int64_t>(1, right.row_count()));
  parallel_for_rows(
      left.offsets().data(), left.row_count(), grain, [&](int64_t begin, int64_t end) {
        const Tensor workspace = primitives::filled({right.column_count()}, 0, kDTypeOf<T>, {});
        T* elements = workspace.mutable_data<T>(kOwn);
        for (int64_t row = begin; row < end; ++row) body(row, elements);
      });
}

Tensor Spgemm(CpuContext&, const Tensor& x, const Tensor& y, const Pattern& pattern) {
  Tensor values = Tensor::allocate({pattern.nnz()}, x.dtype());
  visit<kSpgemmTypes>(x.dtype(), [&]<class T>() {
    const Rows<T> left(x);
    const Rows<T> right(y);
    const Rows<T> out(pattern, values);
    const auto multiply_row = [=, last = x.nnz() - 1]<class Sum>(int64_t row, Sum* sums) {
      for (int64_t entry = left.offsets[row]; entry < left.offsets[row + 1]; ++entry) {
        right.prefetch(left.columns[std::min(entry + 4, last)]);
        right.add_to(sums, left.columns[entry], left.values[entry]);
      }
      out.each(row,
               [&](int32_t column, T& value) { value = T(std::exchange(sums[column], Sum(0))); });
    };
    // The sums of a hub's row would drift in f32.
    const bool has_hub = plans::longest_row(*x.pattern()) > formulas::kLongestRun;
    using Row = decltype(multiply_row);
    (has_hub ? for_each_row<Widest<T>, Row> : for_each_row<T, Row>)(*x.pattern(), *y.pattern(),
                                                                    multiply_row);
  });
  return values;
}

Tensor SampledSpgemm(CpuContext&, const Tensor& g, const Tensor& y, const Pattern& pattern) {
  Tensor values = Tensor::allocate({pattern.nnz()}, g.dtype());
  visit<kSpgemmTypes>(g.dtype(), [&]<class T>() {
    const Rows<T> left(g);
    const Rows<T> right(y);
    const Rows<T> out(pattern, values);
    for_each_row<T>(pattern, *y.pattern(), [&](int64_t row, T* spread) {
      left.each(row, [&](int32_t column, T value) { spread[column] = value; });
      out.each(row, [&](int32_t inner, T& value) {
        Widest<T> sum = 0;
        right.each(inner, [&](int32_t column, T b) { sum += spread[column] * b; });
        value = T(sum);
      });
    });
  });
  return values;
}

}  // namespace

void register_spgemm() {
  register_kernel(kSpgemm, "Spgemm", kAnyLayout, kSpgemmTypes, Spgemm);
  register_kernel(kSampledSpgemm, "SampledSpgemm", kAnyLayout, kSpgemmTypes, SampledSpgemm);
}

}  // namespace tulle::internal::cpu
