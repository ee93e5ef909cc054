#include "tulle/ops/compare.h"

#include <cmath>

#include "tulle/backends/convert.h"
#include "tulle/core/visit.h"
#include "tulle/ops/internal/map.h"

namespace tulle {

using namespace internal;

namespace {

enum class Order : bool { as_given, swapped };

template <class F, Order order = Order::as_given>
Tensor compare(std::string_view op, const Tensor& x, const Tensor& y) {
  const Call call(op, {{"x", x}, {"y", y}});
  require_dense(x);
  require_dense(y);
  require_same_type(x, y);
  return order == Order::as_given ? evaluate<F>(x, y) : evaluate<F>(y, x);
}

// Whether a number keeps its meaning in a type: it may be rounded, but not to 0 or to infinity.
bool survives_in(DType dtype, double value) {
  if (!is_inexact(dtype)) return can_hold(dtype, value);
  double rounded = value;
  visit<kFloatTypes>(real_type(dtype),
                     [&]<class T>() { rounded = convert<double>(convert<T>(value)); });
  return (rounded == 0) == (value == 0) && std::isinf(rounded) == std::isinf(value);
}

template <class F, Order order = Order::as_given>
Tensor compare(std::string_view op, const Tensor& x, Number y) {
  const Call call(op, {{"x", x}});
  Tensor values = x.stored_values();
  if (!(y.whole && x.dtype() == DType::i64) && !survives_in(x.dtype(), y.value))
    values = packed(values, is_complex(x.dtype()) ? DType::c128 : DType::f64);
  return x.with_stored_values(compare<F, order>(op, values, scalar_like(values, y)));
}

void require_bool(const Tensor& x) {
  require(x.dtype() == DType::boolean, "a bool tensor is needed, such as x != 0 gives");
}

template <class F>
Tensor logical(std::string_view op, const Tensor& x, const Tensor& y) {
  const Call call(op, {{"x", x}, {"y", y}});
  require_bool(x);
  return compare<F>(op, x, y);
}

using formulas::Equal;
using formulas::Less;
using formulas::LessEqual;
using formulas::NotEqual;
constexpr Order kSwapped = Order::swapped;

}  // namespace

Tensor operator==(const Tensor& x, const Tensor& y) { return compare<Equal>("==", x, y); }
Tensor operator!=(const Tensor& x, const Tensor& y) { return compare<NotEqual>("!=", x, y); }
Tensor operator<(const Tensor& x, const Tensor& y) { return compare<Less>("<", x, y); }
Tensor operator<=(const Tensor& x, const Tensor& y) { return compare<LessEqual>("<=", x, y); }
Tensor operator>(const Tensor& x, const Tensor& y) { return compare<Less, kSwapped>(">", x, y); }
Tensor operator>=(const Tensor& x, const Tensor& y) {
  return compare<LessEqual, kSwapped>(">=", x, y);
}

Tensor operator==(const Tensor& x, Number y) { return compare<Equal>("==", x, y); }
Tensor operator!=(const Tensor& x, Number y) { return compare<NotEqual>("!=", x, y); }
Tensor operator<(const Tensor& x, Number y) { return compare<Less>("<", x, y); }
Tensor operator<=(const Tensor& x, Number y) { return compare<LessEqual>("<=", x, y); }
Tensor operator>(const Tensor& x, Number y) { return compare<Less, kSwapped>(">", x, y); }
Tensor operator>=(const Tensor& x, Number y) { return compare<LessEqual, kSwapped>(">=", x, y); }

Tensor operator&&(const Tensor& x, const Tensor& y) {
  return logical<formulas::Minimum>("&&", x, y);
}
Tensor operator||(const Tensor& x, const Tensor& y) {
  return logical<formulas::Maximum>("||", x, y);
}

Tensor operator!(const Tensor& x) {
  const Call call("!", {{"x", x}});
  require_bool(x);
  return x == 0;
}

Tensor where(const Tensor& condition, const Tensor& x, const Tensor& y) {
  const Call call("where", {{"condition", condition}, {"x", x}, {"y", y}});
  for (const Tensor* operand : {&condition, &x, &y}) require_dense(*operand);
  require_bool(condition);
  require_same_type(x, y);
  Tensor out = evaluate<formulas::Where>(x, y, condition);
  record(out, {x, y},
         [condition, x_shape = x.shape(), y_shape = y.shape()](const Tensor& dout, Grads grads) {
           if (grads[0]) *grads[0] = sum_to(where(condition, dout, 0), x_shape);
           if (grads[1]) *grads[1] = sum_to(where(condition, 0, dout), y_shape);
         });
  return out;
}

Tensor where(const Tensor& condition, const Tensor& x, Number y) {
  const Call call("where", {{"condition", condition}, {"x", x}});
  return where(condition, x, scalar_like(x, y));
}

Tensor where(const Tensor& condition, Number x, const Tensor& y) {
  const Call call("where", {{"condition", condition}, {"y", y}});
  return where(condition, scalar_like(y, x), y);
}

}  // namespace tulle
