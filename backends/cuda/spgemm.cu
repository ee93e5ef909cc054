#include "tulle/backends/cuda/column.h"
#include "tulle/core/pattern.h"
#include "tulle/core/plans/reindex.h"

namespace tulle::internal::cuda {
namespace {

struct Rows {
  Rows(const Pattern& pattern, Device device)
      : offsets(pattern.offsets().on(device).data<int64_t>()),
        columns(pattern.columns().on(device).data<int32_t>()) {}

  /// The entry at a cell that is known to be stored.
  TULLE_PORTABLE int64_t find(int64_t row, int32_t column) const {
    return first_at_least(columns, offsets[row], offsets[row + 1], column);
  }

  const int64_t* offsets;
  const int32_t* columns;
};

int team_for_rows(const Pattern& pattern) {
  return team_size(pattern.nnz() / std::max<int64_t>(1, pattern.row_count()));
}

// A team takes a row of the result, and adds one row of y at a time. Its lanes then hit distinct
// entries, so there are no atomics, and no workspace that grows with the number of products.
template <class T, class Sum>
void multiply(CudaContext& context, const Tensor& x, const Tensor& y, const Pattern& pattern,
              const Tensor& values) {
  const Rows left(*x.pattern(), x.device());
  const Rows right(*y.pattern(), x.device());
  const Rows out(pattern, x.device());
  const Array<T> a(x);
  const Array<T> b(y);
  const Array<Sum> sums(values);
  for_each_team(context, pattern.row_count(), team_for_rows(*y.pattern()),
                [=] TULLE_DEVICE(const Team& team, int64_t row) {
                  team.each(out.offsets[row], out.offsets[row + 1],
                            [&](int64_t entry) { sums.set(entry, 0); });
                  for (int64_t p = left.offsets[row]; p < left.offsets[row + 1]; ++p) {
                    const int32_t inner = left.columns[p];
                    team.each(right.offsets[inner], right.offsets[inner + 1], [&](int64_t q) {
                      const int64_t entry = out.find(row, right.columns[q]);
                      sums.set(entry, sums[entry] + Number<Sum>::of(
                                                        convert<Stored<Sum>>((a[p] * b[q]).value)));
                    });
                  }
                });
}

template <class T>
void sample(CudaContext& context, const Tensor& g, const Tensor& y, const Pattern& pattern,
            const Tensor& values) {
  const Rows left(*g.pattern(), g.device());
  const Rows right(*y.pattern(), g.device());
  const int32_t* rows = pattern.coordinates()[0].on(g.device()).data<int32_t>();
  const int32_t* inners = pattern.columns().on(g.device()).data<int32_t>();
  const Array<T> a(g);
  const Array<T> b(y);
  const Array<T> sums(values);
  for_each_team(context, pattern.nnz(), team_for_rows(*y.pattern()),
                [=] TULLE_DEVICE(const Team& team, int64_t entry) {
                  const auto term = [&](int64_t q) {
                    return a[left.find(rows[entry], right.columns[q])] * b[q];
                  };
                  const int32_t inner = inners[entry];
                  const Number<T> sum =
                      fold_range<Total>(team, right.offsets[inner], right.offsets[inner + 1], term);
                  team.once([&] { sums.set(entry, sum); });
                });
}

Tensor Spgemm(CudaContext& context, const Tensor& x, const Tensor& y, const Pattern& pattern) {
  const bool is_long = plans::longest_row(*x.pattern()) > formulas::kLongestRun;
  const Tensor values =
      Tensor::allocate({pattern.nnz()}, is_long ? widest_type(x.dtype()) : x.dtype(), x.device());
  visit<kSpgemmTypes>(x.dtype(), [&]<class T>() {
    (is_long ? multiply<T, Widest<T>> : multiply<T, T>)(context, x, y, pattern, values);
  });
  return packed(values, x.dtype());
}

Tensor SampledSpgemm(CudaContext& context, const Tensor& g, const Tensor& y,
                     const Pattern& pattern) {
  Tensor values = Tensor::allocate({pattern.nnz()}, g.dtype(), g.device());
  visit<kSpgemmTypes>(g.dtype(), [&]<class T>() { sample<T>(context, g, y, pattern, values); });
  return values;
}

}  // namespace

void register_spgemm() {
  register_kernel(kSpgemm, "Spgemm", kAnyLayout, kSpgemmTypes, Spgemm);
  register_kernel(kSampledSpgemm, "SampledSpgemm", kAnyLayout, kSpgemmTypes, SampledSpgemm);
}

}  // namespace tulle::internal::cuda
