#pragma once

#include "tulle/core/tensor.h"

// Reductions, of a whole tensor or along a dimension, which `keep_dim` leaves in with size 1.
//
// Those of a sparse tensor cover its stored entries alone, and give 0 where there are none. The
// result is dense, unless the dimension belongs to the values. Half types accumulate in f32.
namespace tulle {

/// Integers and bools give i64.
Tensor sum(const Tensor& x);
Tensor sum(const Tensor& x, int dim, bool keep_dim = false);

/// For float and complex types. A sparse tensor divides by its count of entries.
Tensor mean(const Tensor& x);
Tensor mean(const Tensor& x, int dim, bool keep_dim = false);

/// NaN wins, and tied extremes share the gradient.
Tensor max(const Tensor& x);
Tensor max(const Tensor& x, int dim, bool keep_dim = false);
Tensor min(const Tensor& x);
Tensor min(const Tensor& x, int dim, bool keep_dim = false);

/// log(sum(exp(x))), which does not overflow.
Tensor logsumexp(const Tensor& x);
Tensor logsumexp(const Tensor& x, int dim, bool keep_dim = false);

/// The p-norm, for a p above 0, which may be infinite. Its gradient at zero is 0.
Tensor norm(const Tensor& x, double p = 2);
Tensor norm(const Tensor& x, double p, int dim, bool keep_dim = false);

}  // namespace tulle
