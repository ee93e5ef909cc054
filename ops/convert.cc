#include "tulle/ops/convert.h"

#include <limits>

#include "tulle/ops/internal/sampled_block.h"
#include "tulle/ops/internal/support.h"

namespace tulle {

using namespace internal;

Tensor cast(const Tensor& x, DType dtype) {
  const Call call("cast", {{"x", x}});
  if (x.dtype() == dtype) return x;
  require_fits(x, dtype);
  Tensor out = packed(x, dtype);
  note_scaled(out, x);
  record(out, {x},
         [from = x.dtype()](const Tensor& dout, Grads grads) { *grads[0] = cast(dout, from); });
  return out;
}

Tensor cast_indices(const Tensor& x, DType dtype) {
  const Call call("cast_indices", {{"x", x}});
  require(is_integer(dtype), "indices are i32 or i64, not {}", dtype);
  const Structure structure = {x.pattern(), x.layout(), dtype};
  // Coordinates always fit. Only a row offset can be too large.
  require(dtype == DType::i64 || x.layout() == Layout::coo ||
              x.nnz() <= std::numeric_limits<int32_t>::max(),
          "offsets for {} entries do not fit in i32", x.nnz());
  return structure.with_values(x.values());
}

Tensor clone(const Tensor& x) {
  const Call call("clone", {{"x", x}});
  Tensor out = copy_of(x, x.dtype());
  record(out, {x}, [](const Tensor& dout, Grads grads) { *grads[0] = dout; });
  return out;
}

Tensor contiguous(const Tensor& x) {
  const Call call("contiguous", {{"x", x}});
  return x.is_contiguous() ? x : clone(x);
}

Tensor detach(const Tensor& x) {
  const Call call("detach", {{"x", x}});
  return x.alias();
}

Tensor parameter(const Tensor& x) {
  const Call call("parameter", {{"x", x}});
  require(is_inexact(x.dtype()), "only float and complex types have gradients");
  return copy_of(x, x.dtype()).alias_as_parameter();
}

void assign(const Tensor& parameter, const Tensor& value) {
  const Call call("assign", {{"parameter", parameter}});
  require(value.shape() == parameter.shape() && is_inexact(value.dtype()),
          "the value is {}, which cannot take its place", describe(value));
  parameter.rebind(copy_of(value, value.dtype()));
}

}  // namespace tulle
