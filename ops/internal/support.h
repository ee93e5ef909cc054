#pragma once

#include "tulle/autograd/gradient_sum.h"
#include "tulle/backends/primitives.h"
#include "tulle/core/check.h"
#include "tulle/core/number.h"
#include "tulle/core/plans/arrange.h"

// What the ops share. Unlike the primitives, everything here is recorded on the tape.
namespace tulle::internal {

/// Registers the built-in backends, the first time that it is called.
void ensure_installed();

void require_dense(const Tensor& x);
void require_float(const Tensor& x);
void require_same_type(const Tensor& x, const Tensor& y);

/// An i32 or i64 tensor of indices as i64.
Tensor checked_indices(const Tensor& indices);

/// Whether a tensor of this type can hold the number. Floats can, to rounding.
bool can_hold(DType dtype, double value);

/// Throws if `x` has an integer that a narrower integer type cannot hold.
void require_fits(const Tensor& x, DType dtype);

/// A half tensor in f32, where an intermediate result would overflow. Any other, as it is.
Tensor widened(const Tensor& x);

/// A number as a tensor of x's type, on x's device.
Tensor scalar_like(const Tensor& x, Number value);

/// 0 · x, without reading x: zeros that still lead a tape to x.
Tensor zeros_from(const Tensor& x);

/// Undoes a broadcast in a gradient.
Tensor sum_to(const Tensor& x, const Shape& shape);

/// All of a sparse tensor but its values, which a backward function need not keep alive.
struct Structure {
  static Structure of(const Tensor& x) { return {x.pattern(), x.layout(), x.index_dtype()}; }

  /// The same kind of tensor on another pattern: COO, if CSR cannot have that pattern's rank.
  Structure on(PatternPtr other) const;

  Tensor with_values(const Tensor& values) const;

  PatternPtr pattern;
  Layout layout;
  DType index_dtype;
};

/// The values of a sparse tensor, or a dense tensor itself.
Tensor values_of(const Tensor& x);

/// `function` of a dense tensor, or of a sparse one's values.
template <class Function>
Tensor on_values(const Tensor& x, const Function& function) {
  return x.is_sparse() ? Structure::of(x).with_values(function(x.values())) : function(x);
}

/// The same values on another pattern with as many entries.
Tensor on_pattern(const Tensor& x, const PatternPtr& pattern);

/// `result`, or a copy of it if it shares memory with `x`.
Tensor apart_from(const Tensor& x, const Tensor& result);

/// The values of patches that have an index, end to end, and their indices likewise.
std::pair<Tensor, Tensor> joined(std::span<const Patch> patches);

/// x[index] along a dimension of a dense tensor. The i64 index is a list, or has x's rank.
/// `targets` says whether its elements are known to be distinct.
Tensor gather_along(const Tensor& x, int dim, const Tensor& index, Targets targets);

/// The adjoint of gather_along: zeros, `size` long in `dim`, with `source` added at the index.
Tensor scatter_along(const Tensor& source, int dim, const Tensor& index, int64_t size,
                     Targets targets);

/// The rows of `values` that a plan selects, or places.
Tensor selected(const Tensor& values, const plans::Selection& plan, Targets targets);
Tensor placed(const Tensor& values, const plans::Placement& plan, Targets targets);

/// The entries of a sparse tensor that a plan selects, on the plan's pattern and in new memory.
Tensor select_entries(const Tensor& x, const plans::Selection& plan,
                      Targets targets = Targets::distinct);

}  // namespace tulle::internal
