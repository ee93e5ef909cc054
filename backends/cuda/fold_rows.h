#pragma once

#include "tulle/backends/cuda/launch.cuh"
#include "tulle/backends/cuda/row_pieces.h"
#include "tulle/backends/formulas.h"

namespace tulle::internal::cuda {

/// Fills `out` [rows, width] by combining terms over each row's entries. A thread takes N columns
/// of one piece. Its neighbours take the next columns, so between them they read whole cache lines.
///
/// F is an aggregation's formula. `work.terms<N>(entry, row, source, column)` gives an entry's
/// terms, and `work.finish(row, column, result)` the element to store.
template <class F, class T, int N, class Work>
void fold_rows(CudaContext& context, const Pattern& pattern, Work work, const Tensor& out) {
  const Device device = context.device();
  const auto plan = RowPieces::of(pattern);
  const int64_t width = out.size(1);
  const int64_t chunks = width / N;
  const Tensor partial_results =
      Tensor::allocate({plan->slot_rows.size(), width}, compute_type(out.dtype()), device);
  const Array<ComputeType<T>> partial(partial_results);
  const Array<T> result(out);
  const int32_t* columns = pattern.columns().on(device).data<int32_t>();
  const int64_t* firsts = plan->firsts.on(device).data<int64_t>();
  const int32_t* lengths = plan->lengths.on(device).data<int32_t>();
  const int64_t* targets = plan->targets.on(device).data<int64_t>();
  const int64_t* slot_rows = plan->slot_rows.on(device).data<int64_t>();

  for_each(context, plan->firsts.size() * chunks, [=] TULLE_DEVICE(int64_t item) {
    const int64_t piece = item / chunks;
    const int64_t column = (item - piece * chunks) * N;
    const int64_t first = firsts[piece];
    const int length = lengths[piece];
    const int64_t target = targets[piece];
    const int64_t row = target < 0 ? slot_rows[~target] : target;
    std::array<Number<T>, N> results;
    for (int i = 0; i < N; ++i) results[i] = length == 0 ? 0 : double{F::kIdentity};
    for (int step = 0; step < length; ++step) {
      const auto terms = work.template terms<N>(first + step, row, columns[first + step], column);
      for (int i = 0; i < N; ++i) results[i] = F::combine(results[i], terms[i]);
    }
    if (target < 0) {
      for (int i = 0; i < N; ++i) partial.set(~target * width + column + i, results[i]);
      return;
    }
    Chunk<T, N> finished;
    for (int i = 0; i < N; ++i)
      finished.values[i] = Array<T>::narrow(work.finish(row, column + i, results[i]));
    Chunk<T, N>::at(result, row * width + column) = finished;
  });

  // Rows that were cut are finished in a fixed order, so there are no atomics and the bits repeat.
  const int64_t* cut_rows = plan->cut_rows.on(device).data<int64_t>();
  const int64_t* slot_offsets = plan->slot_offsets.on(device).data<int64_t>();
  for_each(context, plan->cut_rows.size() * width, [=] TULLE_DEVICE(int64_t item) {
    const int64_t cut = item / width;
    const int64_t column = item % width;
    formulas::Cascade<Number<T>, F> whole(double{F::kIdentity});
    for (int64_t slot = slot_offsets[cut]; slot < slot_offsets[cut + 1]; ++slot) {
      whole.add(partial[slot * width + column]);
    }
    result.set(cut_rows[cut] * width + column, work.finish(cut_rows[cut], column, whole.result()));
  });
}

}  // namespace tulle::internal::cuda
