#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tulle/core/tensor.h"
#include "tulle/ops/create.h"

// Making sparse tensors, and moving between layouts. Builders sort what is unsorted, sum
// duplicates, and throw on a bad index. All of it is differentiable in the values.
namespace tulle {

/// From i32 or i64 indices of shape [sparse_dim, nnz], and values of shape [nnz, ...]. `shape` is
/// the sparse dimensions, then those of one value.
Tensor coo(const Shape& shape, const Tensor& indices, const Tensor& values);

/// From i32 or i64 row offsets and columns, and values of shape [nnz, ...]. A batch of B matrices
/// has B · (rows + 1) offsets, which restart at 0 for each.
Tensor csr(const Shape& shape, const Tensor& crows, const Tensor& cols, const Tensor& values);

namespace detail {
Tensor coo_from_lists(const Shape& shape, const std::vector<std::vector<int64_t>>& indices,
                      const Tensor& values);
Tensor csr_from_lists(const Shape& shape, const std::vector<int64_t>& crows,
                      const std::vector<int64_t>& cols, const Tensor& values);
}  // namespace detail

/// From one list of indices for each dimension.
template <class T>
Tensor coo(const Shape& shape, const std::vector<std::vector<int64_t>>& indices,
           const std::vector<T>& values) {
  return detail::coo_from_lists(shape, indices, tensor<T>({std::ssize(values)}, values));
}

/// From lists of row offsets and columns.
template <class T>
Tensor csr(const Shape& shape, const std::vector<int64_t>& crows, const std::vector<int64_t>& cols,
           const std::vector<T>& values) {
  return detail::csr_from_lists(shape, crows, cols, tensor<T>({std::ssize(values)}, values));
}

/// Zeros where there is no entry. A dense tensor comes back as it is.
Tensor to_dense(const Tensor& x);

/// A dense tensor gives its elements that are not zero. Between COO and CSR nothing is copied.
Tensor to_coo(const Tensor& x);
Tensor to_csr(const Tensor& x);

/// A dense tensor as COO whose values are its slices past the first `sparse_dim` dimensions.
Tensor to_coo(const Tensor& x, int sparse_dim);

/// The values of `x` at the mask's entries, in the mask's layout. A dense `x` is broadcast, and a
/// sparse one gives 0 where it has no entry. The mask's values are ignored.
Tensor mask_as(const Tensor& x, const Tensor& mask);

/// Which entries `prune` keeps. Set exactly one.
struct PruneOptions {
  /// Those whose magnitude is above this.
  std::optional<double> threshold = {};
  /// The largest, as many as leave this fraction of all cells empty. Ties go to the earlier.
  std::optional<double> sparsity = {};
  /// The largest, this many at most.
  std::optional<int64_t> count = {};
};

/// Drops small entries. A dense matrix, or a batch of them, gives CSR; other ranks give COO.
Tensor prune(const Tensor& x, const PruneOptions& options);

/// The identity matrix, as CSR.
Tensor identity(int64_t size, DType dtype = DType::f32, Device device = {});

/// The CSR matrix with a dense vector on its diagonal.
Tensor diag(const Tensor& vector);

/// The main diagonal of a matrix of any layout, as a dense vector.
Tensor diagonal(const Tensor& matrix);

}  // namespace tulle
