#pragma once

#include <tulle/tulle.h>

#include <string>
#include <vector>

#include "tests/table/each_case.h"

// Bounds each element of a result by its own condition. It may be off by a few roundings of itself,
// and by as much as it moves when the inputs move by a few roundings.
namespace tulle::test {

/// A few roundings of the type. Half types accumulate in f32, so theirs does not grow with length.
double tolerance_of(DType dtype);
/// The type's largest finite number.
double largest_of(DType dtype);

/// A row's inputs in one type.
struct Trial {
  const Case& row;
  DType dtype;
  Tensors inputs;
  /// Given for hostile inputs, one each. Only an input's distance from its centre is moved, so
  /// being far from zero excuses no cancellation. Elements that are undefined, or do not fit in the
  /// type, go unchecked.
  std::vector<double> centres = {};
};

/// What is wrong with the result, by the reference. Empty if nothing is.
std::string fault_in_result(const Trial& trial, const Tensor& result);

/// What is wrong with a narrow type's backward passes, by those of f64.
std::string fault_in_gradients(const Trial& trial, const Tensor& result);

}  // namespace tulle::test
