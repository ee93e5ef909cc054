#include "tulle/ops/create.h"

#include "tulle/core/plans/arrays.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/internal/support.h"

namespace tulle {

using namespace internal;

Tensor empty(const Shape& shape, DType dtype, Device device) {
  const Call call("empty");
  ensure_installed();
  return Tensor::allocate(shape, dtype, device);
}

Tensor full(const Shape& shape, Number value, DType dtype, Device device) {
  const Call call("full");
  if (value.whole && dtype == DType::i64) {
    const int64_t last_bits = *value.whole & 0xffffffff;  // A double holds each half exactly.
    return full(shape, static_cast<double>(*value.whole - last_bits), dtype, device) + last_bits;
  }
  require(can_hold(dtype, value.value), "type {} cannot hold {}", dtype, value.value);
  ensure_installed();
  return primitives::filled(shape, value.value, dtype, device);
}

Tensor zeros(const Shape& shape, DType dtype, Device device) {
  const Call call("zeros");
  return full(shape, 0, dtype, device);
}

Tensor ones(const Shape& shape, DType dtype, Device device) {
  const Call call("ones");
  return full(shape, 1, dtype, device);
}

Tensor full_like(const Tensor& x, Number value) {
  const Call call("full_like", {{"x", x}});
  return x.with_stored_values(full(x.stored_values().shape(), value, x.dtype(), x.device()));
}

Tensor zeros_like(const Tensor& x) {
  const Call call("zeros_like", {{"x", x}});
  return full_like(x, 0);
}

Tensor ones_like(const Tensor& x) {
  const Call call("ones_like", {{"x", x}});
  return full_like(x, 1);
}

Tensor arange(int64_t count, DType dtype, Device device) {
  const Call call("arange");
  require(count >= 0, "the count is {}; it must not be negative", count);
  require(count == 0 || can_hold(dtype, static_cast<double>(count - 1)), "type {} cannot hold {}",
          dtype, count - 1);
  ensure_installed();
  const Positions numbers = plans::generate<int64_t>(count, [](int64_t i) { return i; });
  return cast(numbers.on(Device::cpu()), dtype).to(device);
}

Tensor detail::empty_for(const Shape& shape, DType dtype, size_t value_count) {
  const Call call("tensor");
  const int64_t count = element_count(shape);
  require(std::cmp_equal(count, value_count), "shape {} needs {} values, not {}", shape, count,
          value_count);
  return empty(shape, dtype);
}

}  // namespace tulle
