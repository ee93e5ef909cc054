#include "tulle/ops/random.h"

#include <numbers>

#include "tulle/core/temporaries.h"
#include "tulle/ops/create.h"
#include "tulle/ops/internal/bit_mask.h"
#include "tulle/ops/internal/map.h"

namespace tulle {

using namespace internal;

void Generator::reset(uint64_t seed, uint64_t draws) {
  Capture::forbid("seed a generator");
  state_->seed = seed;
  state_->draws = draws;
}

Fresh<RandomKey> Generator::next_key() {
  return Capture::fresh([state = state_] { return RandomKey{state->seed, state->draws++}; });
}

Tensor Generator::uniform(const Shape& shape, DType dtype, Device device, uint64_t range) {
  Tensor out = empty(shape, dtype, device);
  dispatch(kUniform, out, next_key(), range);
  return out;
}

Tensor Generator::rand(const Shape& shape, DType dtype, Device device) {
  const Call call("rand");
  require(is_inexact(dtype), "type {} is no float or complex type; use randint", dtype);
  if (is_complex(dtype)) {
    const Tensor real = uniform(shape, real_type(dtype), device);
    return make_complex(real, uniform(shape, real_type(dtype), device));
  }
  if (!is_half(dtype)) return uniform(shape, dtype, device);
  // Rounding an f32 would sometimes give 1, so these are multiples of the type's own spacing.
  const uint64_t steps = dtype == DType::f16 ? 1 << 11 : 1 << 8;
  return cast(uniform(shape, DType::i64, device, steps), dtype) / static_cast<double>(steps);
}

Tensor Generator::randn(const Shape& shape, DType dtype, Device device) {
  const Call call("randn");
  require(is_inexact(dtype), "type {} is no float or complex type; use randint", dtype);
  const auto normal = [&] {
    const DType wide = compute_type(real_type(dtype));
    const Tensor radius = uniform(shape, wide, device);
    return evaluate<formulas::BoxMuller>(radius, uniform(shape, wide, device));
  };
  const Tensor real = normal();
  return is_complex(dtype) ? make_complex(real, normal()) / std::numbers::sqrt2 : cast(real, dtype);
}

Tensor Generator::randint(int64_t low, int64_t high, const Shape& shape, Device device) {
  const Call call("randint");
  require(low < high, "the range from {} up to {} is empty", low, high);
  const Tensor steps =
      uniform(shape, DType::i64, device, static_cast<uint64_t>(high) - static_cast<uint64_t>(low));
  return low == 0 ? steps : steps + low;
}

Tensor Generator::randperm(int64_t count, Device device) {
  const Call call("randperm");
  const Tensor order = arange(count);
  const Tensor draws = uniform({count}, DType::f64, Device::cpu());
  auto* places = order.mutable_data<int64_t>(kOwn);
  const auto* fractions = draws.data<double>();
  for (int64_t i = count - 1; i > 0; --i) {
    std::swap(places[i], places[static_cast<int64_t>(fractions[i] * static_cast<double>(i + 1))]);
  }
  return order.to(device);
}

Tensor Generator::dropout(Tensor x, double p, Mode mode) {
  Tensor operand = std::move(x);
  const Call call("dropout", {{"x", operand}});
  require(p >= 0 && p <= 1, "p is {}; it must be from 0 to 1", p);
  if (mode == Mode::infer || p == 0) return operand;
  require_float(operand);
  return on_values(operand, [&](const Tensor& values) {
    return BitMask::draw(values, next_key(), p)(Temporaries::give_up(values));
  });
}

Generator& default_generator() {
  static auto* const generator = new Generator;  // Other threads may draw while the process exits.
  return *generator;
}

}  // namespace tulle
