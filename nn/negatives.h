#pragma once

#include <cstdint>

#include "tulle/ops/random.h"

// Uniform samples of what a matrix lacks, on its device. No draw is ever a stored entry. A square
// matrix is taken for a graph, and no draw is a loop.
namespace tulle::nn {

/// Settings for negative samples.
struct NegativeOptions {
  /// The rows and the columns are different things, as users and items are, so the diagonal of a
  /// square matrix may be drawn too.
  bool bipartite = false;
};

/// For each of the listed rows of a sparse matrix, a column where it has no entry, as a ranking
/// loss needs. Throws if a row has none to give.
Tensor sample_negatives(const Tensor& matrix, const Tensor& rows, const NegativeOptions& options,
                        Generator& generator = default_generator());
inline Tensor sample_negatives(const Tensor& matrix, const Tensor& rows,
                               Generator& generator = default_generator()) {
  return sample_negatives(matrix, rows, NegativeOptions(), generator);
}

/// `count` distinct cells where a sparse matrix has no entry, as i64 [2, count], in order.
Tensor sample_empty_cells(const Tensor& matrix, int64_t count, const NegativeOptions& options,
                          Generator& generator = default_generator());
inline Tensor sample_empty_cells(const Tensor& matrix, int64_t count,
                                 Generator& generator = default_generator()) {
  return sample_empty_cells(matrix, count, NegativeOptions(), generator);
}

}  // namespace tulle::nn
