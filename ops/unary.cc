#include "tulle/ops/unary.h"

#include <cmath>
#include <unordered_map>
#include <utility>

#include "tulle/core/temporaries.h"
#include "tulle/ops/internal/bit_mask.h"
#include "tulle/ops/internal/map.h"

namespace tulle {

using namespace internal;

namespace {

void require_holds(const Tensor& x, double scalar) {
  require(can_hold(x.dtype(), scalar), "type {} cannot hold {}; cast x to a float type first",
          x.dtype(), scalar);
}

using UnaryOp = Tensor (*)(const Tensor&, Constants, Handle);

UnaryOp find_formula(std::string_view name) {
  static const auto* const ops = [] {
    auto* found = new std::unordered_map<std::string_view, UnaryOp>;
    formulas::for_each_formula([&]<class F>() {
      if constexpr (requires { F::kSaves; }) found->emplace(F::kName, unary<F>);
    });
    return found;
  }();
  const auto op = ops->find(name);
  require(op != ops->end(), "there is no formula named {}", name);
  return op->second;
}

}  // namespace

Tensor detail::apply_formula(std::string_view name, Tensor& x, double constant) {
  // An argument lives to the end of the caller's expression, and would share the result's memory.
  const Tensor operand = std::move(x);
  return find_formula(name)(operand, {constant}, Handle::spent);
}

Tensor relu(Tensor x) {
  const Tensor operand = std::move(x);
  const Call call("relu", {{"x", operand}});
  return on_values(operand, [](const Tensor& values) {
    if (kFloatTypes.contains(values.dtype()) && needs_gradient(values))
      return BitMask::rectify(Temporaries::give_up(values));
    Tensor out = evaluate<formulas::Relu>(Temporaries::give_up(values));
    inspect(out);
    return out;
  });
}

Tensor sign(const Tensor& x) {
  const Call call("sign", {{"x", x}});
  if (is_complex(x.dtype())) return unary<formulas::ComplexSign>(x);
  return on_values(x, [](const Tensor& values) {
    Tensor out = evaluate<formulas::Sign>(values);
    record(out, {values}, [](const Tensor& dout, Grads grads) { *grads[0] = zeros_from(dout); });
    return out;
  });
}

Tensor clamp(const Tensor& x, Number least, Number most) {
  const double low = least.value;
  const double high = most.value;
  const Call call("clamp", {{"x", x}});
  require(low <= high, "the bounds {} and {} are not in order", low, high);
  if ((least.whole || most.whole) && x.dtype() == DType::i64) {
    return on_values(x, [&](Tensor values) {
      if (least.whole || low >= -0x1p63) values = maximum(values, scalar_like(x, least));
      return most.whole || high < 0x1p63 ? minimum(values, scalar_like(x, most)) : values;
    });
  }
  // A whole bound beyond an integer type's range is fine, as long as it cannot be the result.
  require_holds(x, low == std::trunc(low) ? std::max(low, 0.0) : low);
  require_holds(x, high == std::trunc(high) ? std::min(high, 0.0) : high);
  return unary<formulas::Clamp>(x, {low, high});
}

Tensor scale(const Tensor& x, double factor, double bias, bool bias_after_scale) {
  const Call call("scale", {{"x", x}});
  require_holds(x, factor);
  require_holds(x, bias);
  if (bias == 0) return unary<formulas::Scale>(x, {factor});
  return unary<formulas::Affine>(
      x, bias_after_scale ? Constants{factor, 0, bias} : Constants{factor, bias, 0});
}

Tensor isnan(const Tensor& x) {
  const Call call("isnan", {{"x", x}});
  return x.with_stored_values(evaluate<formulas::IsNan>(x.stored_values()));
}

Tensor conj(const Tensor& x) {
  const Call call("conj", {{"x", x}});
  return is_complex(x.dtype()) ? unary<formulas::Conj>(x) : x;
}

Tensor real(const Tensor& x) {
  const Call call("real", {{"x", x}});
  return cast(x, real_type(x.dtype()));
}

Tensor imag(const Tensor& x) {
  const Call call("imag", {{"x", x}});
  return is_complex(x.dtype()) ? -real(times_i(x)) : zeros_from(x);
}

Tensor make_complex(const Tensor& real, const Tensor& imag) {
  const Call call("make_complex", {{"real", real}, {"imag", imag}});
  require_same_type(real, imag);
  require(kWideFloatTypes.contains(real.dtype()), "the parts must be f32 or f64");
  const DType dtype = real.dtype() == DType::f32 ? DType::c64 : DType::c128;
  return cast(real, dtype) + times_i(cast(imag, dtype));
}

}  // namespace tulle
