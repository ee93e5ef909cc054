#include "tulle/backends/cuda/fold_rows.h"
#include "tulle/backends/formulas.h"

namespace tulle::internal::cuda {
namespace {

template <class F, class T>
struct Messages {
  const int64_t* order;
  Array<T> weights;
  Array<T> x;
  Array<T> extremes;
  Array<T> own;
  int64_t heads;
  int64_t head_width;

  // The N columns lie within one head.
  template <int N>
  TULLE_PORTABLE std::array<Number<T>, N> terms(int64_t entry, int64_t row, int64_t source,
                                                int64_t column) const {
    const Number<T> weight = weights[(order ? order[entry] : entry) * heads + column / head_width];
    const auto read = [&](bool reads, Array<T> array, int64_t node) {
      return reads ? Chunk<T, N>::at(array, node * heads * head_width + column) : Chunk<T, N>{};
    };
    const Chunk<T, N> gathered = read(F::kReadsX, x, source);
    const Chunk<T, N> extreme = read(F::kReadsExtremes, extremes, source);
    const Chunk<T, N> of_row = read(F::kReadsOwn, own, row);
    std::array<Number<T>, N> result;
    for (int i = 0; i < N; ++i) result[i] = F::term(weight, gathered[i], extreme[i], of_row[i]);
    return result;
  }

  TULLE_PORTABLE Number<T> finish(int64_t, int64_t, Number<T> result) const { return result; }
};

Tensor Aggregate(CudaContext& context, const Tensor& x, const Edges& edges, Aggregation aggregation,
                 const Tensor& own, const Tensor& extremes) {
  const int64_t rows = edges.pattern.row_count();
  const Tensor out = Tensor::allocate({rows, x.size(1) * x.size(2)}, x.dtype(), x.device());
  const auto fits = [](const Tensor& operand) {
    return !operand.defined() || has_whole_chunks(operand);
  };
  visit<kWideFloatTypes>(x.dtype(), [&]<class T>() {
    formulas::visit_aggregation(aggregation, [&]<class F>() {
      const Messages<F, T> messages = {
          edges.order.defined() ? edges.order.data<int64_t>() : nullptr,
          Array<T>(edges.weights),
          Array<T>(x),
          Array<T>(extremes),
          Array<T>(own),
          x.size(1),
          x.size(2)};
      if (fits(x) && fits(own) && fits(extremes)) {
        fold_rows<F, T, kChunk<T>>(context, edges.pattern, messages, out);
      } else {
        fold_rows<F, T, 1>(context, edges.pattern, messages, out);
      }
    });
  });
  return out.view({rows, x.size(1), x.size(2)});
}

}  // namespace

void register_aggregate() {
  register_kernel(kAggregate, "Aggregate", kDense, kWideFloatTypes, Aggregate);
}

}  // namespace tulle::internal::cuda
