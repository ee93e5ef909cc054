#include "tulle/nn/overflow.h"

#include <cstdint>
#include <limits>

#include "tulle/core/check.h"
#include "tulle/ops/compare.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/reduce.h"
#include "tulle/ops/unary.h"

namespace tulle::internal {

Tensor count_not_finite(const Tensor& x) {
  Tensor values = detach(x).stored_values();
  if (is_complex(x.dtype())) values = contiguous(values).view_as_real();
  if (!is_inexact(x.dtype())) values = cast(values, DType::f32);
  return sum(!(abs(values) < std::numeric_limits<double>::infinity()));
}

Tensor cast_in_range(const Tensor& x, DType dtype, std::string_view name) {
  Tensor result = cast(detach(x), dtype);
  if (dtype == x.dtype()) return result;
  const auto count = count_not_finite(result).item<int64_t>();
  if (count > 0 && count > count_not_finite(x).item<int64_t>())
    fail("{:?} holds a value that would overflow {}", name, dtype);
  return result;
}

}  // namespace tulle::internal
