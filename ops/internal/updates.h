#pragma once

#include <vector>

#include "tulle/backends/signatures.h"

// Changes to parameters and their state, in place. Optimisers are built on these.
namespace tulle::internal::updates {

/// An optimiser's steps, in one kernel for each device and type. Tensors are f32, f64 or complex,
/// of any layout.
void step(std::vector<Update> updates);

/// Overwrites distinct rows of a contiguous dense tensor. `rows` is an i64 list.
void overwrite_rows(const Tensor& target, const Tensor& rows, const Tensor& values);

/// Overwrites the stored values of `target`, converting the type.
void overwrite(const Tensor& target, const Tensor& values);

}  // namespace tulle::internal::updates
