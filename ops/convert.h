#pragma once

#include "tulle/core/tensor.h"

// Copies, types and parameters.
namespace tulle {

/// The values in another type. Differentiable between float and complex types. A complex number
/// gives its real part. A float is truncated, and saturates if an integer cannot hold it. An
/// i64 that i32 cannot hold throws.
Tensor cast(const Tensor& x, DType dtype);

/// A sparse tensor whose crows(), cols() and indices() are i32 or i64. Throws if they do not fit.
Tensor cast_indices(const Tensor& x, DType dtype);

/// A copy of the values. Differentiable.
Tensor clone(const Tensor& x);

/// `x` if its elements lie in row-major order, and otherwise a copy in which they do.
Tensor contiguous(const Tensor& x);

/// The same data as a constant, which gradients do not flow through. That of a parameter follows an
/// optimiser's steps; clone it to keep today's values.
Tensor detach(const Tensor& x);

/// A copy of `x` that tapes follow and optimisers update. All handles on it share one slot.
Tensor parameter(const Tensor& x);

/// Gives a parameter a copy of `value`, for all its handles. The shape must stay; the type, device
/// and pattern may change.
void assign(const Tensor& parameter, const Tensor& value);

}  // namespace tulle
