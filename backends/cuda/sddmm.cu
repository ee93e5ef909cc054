#include "tulle/backends/cuda/column.h"
#include "tulle/backends/cuda/cusparse_products.h"
#include "tulle/backends/formulas.h"
#include "tulle/core/pattern.h"

namespace tulle::internal::cuda {
namespace {

// Which rows are multiplied. Null lists pair row i with row i.
template <class Index>
struct Pairs {
  int64_t count;
  const Index* rows;
  const Index* columns;
};

// A team takes one pair. Neighbouring pairs of a pattern share a row of x, which stays in cache.
template <class T, class Index, int N>
void dots(CudaContext& context, Pairs<Index> pairs, const Tensor& x, const Tensor& y, Blend blend,
          const Tensor& out) {
  const Array<T> left(x);
  const Array<T> right(y);
  const Array<T> result(out);
  const int64_t width = x.size(1);
  const int64_t left_rows = x.size(0);
  const int64_t right_rows = y.size(0);
  const Number<T> alpha = blend.alpha;
  const Number<T> beta = blend.beta;
  const bool adds = blend.beta != 0;
  Fault* fault = context.fault();
  for_each_team(
      context, pairs.count, team_size(width / N), [=] TULLE_DEVICE(const Team& team, int64_t pair) {
        const int64_t row = pairs.rows ? pairs.rows[pair] : pair;
        const int64_t column = pairs.rows ? pairs.columns[pair] : pair;
        const bool is_valid = fault->accepts(Fault::Kind::row, row, left_rows) &&
                              fault->accepts(Fault::Kind::column, column, right_rows);
        const auto term = [&](int64_t chunk) {
          const Chunk<T, N> a = Chunk<T, N>::at(left, row * width + chunk * N);
          const Chunk<T, N> b = Chunk<T, N>::at(right, column * width + chunk * N);
          Number<T> sum = 0;
          for (int i = 0; i < N; ++i) sum = sum + a[i] * b[i];
          return sum;
        };
        const Number<T> dot = fold_range<Total>(team, 0, is_valid ? width / N : 0, term);
        team.once(
            [&] { result.set(pair, adds ? dot * alpha + beta * result[pair] : dot * alpha); });
      });
}

template <DTypes types, class Index>
void run_dots(CudaContext& context, Pairs<Index> pairs, const Tensor& x, const Tensor& y,
              Blend blend, const Tensor& out) {
  visit<types>(x.dtype(), [&]<class T>() {
    const auto kernel =
        has_whole_chunks(x) && has_whole_chunks(y) ? dots<T, Index, kChunk<T>> : dots<T, Index, 1>;
    kernel(context, pairs, x, y, blend, out);
  });
}

void Sddmm(CudaContext& context, const Tensor& c, const Tensor& x, const Tensor& y, Blend blend) {
  if (CusparseProducts::applies(c, x, y)) return context.cusparse().sddmm(c, x, y, blend);
  const auto list = [&](int dim) {
    return c.pattern()->coordinates()[dim].on(c.device()).data<int32_t>();
  };
  run_dots<kInexactTypes>(context, Pairs<int32_t>{c.nnz(), list(0), list(1)}, x, y, blend, c);
}

Tensor PairDot(CudaContext& context, const Tensor& u, const Tensor& v, const Tensor& rows,
               const Tensor& cols) {
  constexpr int64_t kLongRow = 1 << 14;
  if (!rows.defined() && u.size(1) > kLongRow) {  // Too much for one warp.
    const DType wide = is_integer(u.dtype()) ? DType::i64 : compute_type(u.dtype());
    const Tensor terms =
        dispatch(map_op<formulas::Multiply>(), packed(u, wide), packed(v, wide), {}, {});
    const Tensor sums = dispatch(kSum, terms.view({terms.numel(), 1}), {u.size(0), u.size(1)});
    return packed(sums.view({u.size(0)}), u.dtype());
  }
  Pairs<int64_t> pairs = {u.size(0), nullptr, nullptr};
  if (rows.defined()) pairs = {rows.numel(), rows.data<int64_t>(), cols.data<int64_t>()};
  Tensor out = Tensor::allocate({pairs.count}, u.dtype(), u.device());
  run_dots<kNumberTypes>(context, pairs, u, v, Blend(), out);
  return out;
}

}  // namespace

void register_sddmm() {
  register_kernel(kSddmm, "Sddmm", kAnyLayout, kInexactTypes, Sddmm);
  register_kernel(kPairDot, "PairDot", kDense, kNumberTypes, PairDot);
}

}  // namespace tulle::internal::cuda
