#pragma once

#include "tulle/backends/signatures.h"
#include "tulle/core/pattern.h"

// Short ways to call the primitives. Nothing here is recorded on a tape.
namespace tulle::internal::primitives {

Tensor filled(Shape shape, double value, DType dtype, Device device);

/// A view in another shape, or a copy if the strides allow none.
Tensor reshaped(const Tensor& x, Shape shape);

/// A broadcast view as it was before it was stretched.
Tensor unstretched(const Tensor& x);

/// Whether two tensors lie on the same memory, as two borrowings of one array may.
bool overlap(const Tensor& x, const Tensor& y);

/// A view with the last two dimensions swapped.
Tensor swapped(const Tensor& x);

/// A sparse tensor's transpose, on the kept pattern, or a dense one's view.
Tensor transposed(const Tensor& x);

/// The same stored values on another pattern with as many entries.
Tensor on_pattern(const Tensor& x, PatternPtr pattern);

/// These two act on stored values, and return `x` itself where they would change nothing.
Tensor conjugated(const Tensor& x);
Tensor scaled(const Tensor& x, double factor);

/// One side of a dense product, as BLAS takes it.
struct BlasMatrices {
  /// `x` is [batch, rows, columns]. It is copied only if neither of its last strides is 1.
  explicit BlasMatrices(const Tensor& x);

  Tensor data;
  bool is_transposed;
  int64_t leading;
  int64_t batch_stride;
};

}  // namespace tulle::internal::primitives
