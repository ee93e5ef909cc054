#pragma once

#include <string_view>

#include "tulle/core/tensor.h"

namespace tulle::internal {

/// How many stored numbers are infinite or NaN, as an i64 scalar on x's device. The parts of a
/// complex number count apart.
Tensor count_not_finite(const Tensor& x);

/// `cast`, as a constant. Throws, with the tensor's name, if a finite value would turn infinite.
Tensor cast_in_range(const Tensor& x, DType dtype, std::string_view name);

}  // namespace tulle::internal
