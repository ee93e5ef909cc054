// Runs the table on values that break careless formulas. A narrow type's result must be near that
// of f64 whenever it fits.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/late_tests.h"
#include "tests/table/accuracy.h"
#include "tests/table/each_case.h"

namespace tulle::test {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// An ordinary value x becomes `centre + scale * x`, and some become `outlier`.
struct Values {
  std::string name;
  double centre = 0;
  double scale = 1;
  double outlier = 0;
};

std::vector<Values> hostile_values(DType dtype) {
  const double huge = std::pow(largest_of(dtype), 2.0 / 3);  // Its square does not fit.
  if (is_complex(dtype)) return {{"tiny", 0, 1 / huge}, {"huge", 0, huge}};
  const auto far = full({}, 0.12345678 / tolerance_of(dtype), dtype).item<double>();
  return {{"tiny", 0, 1 / huge},     {"huge", 0, huge},         {"constant", far, 0},
          {"far from zero", far, 1}, {"+inf", 0, 1, kInfinity}, {"-inf", 0, 1, -kInfinity}};
}

bool can_take(const Input& input, const Values& values) {
  const bool holds_probabilities = input.low == 0 && input.high == 1;
  return !input.dtype && !holds_probabilities && (input.low < 0 || values.outlier >= 0);
}

Tensor made_hostile(const Tensor& x, const Values& values) {
  Tensor wide = widened(x.stored_values()) * values.scale + values.centre;
  if (values.outlier != 0) {
    const Tensor is_outlier = Generator(1).randint(0, 5, wide.shape()) == 0;
    wide = where(is_outlier, full_like(wide, values.outlier), wide);
  }
  return x.with_stored_values(cast(wide, x.dtype()));
}

bool is_finite(const Tensor& x) { return std::isfinite(sum(abs(widened(x))).item<double>()); }

// These ops choose among messages or scores, which are numbers of the type too.
bool is_beyond_its_terms(const Case& row, const Values& values, std::optional<size_t> only) {
  // The first term's size rounds the second away, though the softmax cancels it.
  if (is_one_of(row, {"additive_attention"})) return values.centre != 0 && only == 1;
  const bool has_both_factors = !only || row.op == "attention with itself";
  return is_one_of(row, {"spmm max", "spmm min", "attention"}) && has_both_factors &&
         values.centre == 0 && values.scale != 1;
}

// On all the inputs, or on one.
void check(const Case& row, DType dtype, const Tensors& ordinary, const Values& values,
           std::optional<size_t> only, Device device) {
  if (is_beyond_its_terms(row, values, only)) return;
  // These round a score or a message to the type, and then compare it with others.
  const bool rounds_terms =
      is_one_of(row, {"attention", "additive_attention", "spmm max", "spmm min"});
  Trial trial = {row, dtype, ordinary, std::vector<double>(ordinary.size())};
  for (size_t i = 0; i < ordinary.size(); ++i) {
    if (only.value_or(i) != i || !can_take(row.inputs[i], values)) continue;
    trial.inputs[i] = made_hostile(ordinary[i], values);
    trial.centres[i] = rounds_terms ? 0 : values.centre;
  }
  trial.inputs = moved(trial.inputs, device);
  const Tensor out = row.run(trial.inputs);
  std::string fault = fault_in_result(trial, out);
  if (fault.empty() && has_gradients(row, out) && is_finite(out))
    fault = fault_in_gradients(trial, out);
  if (fault.empty()) return;
  ADD_FAILURE() << fmt::format("{} in {}, with {} {}: {}", row.name(), dtype,
                               only ? fmt::format("input {}", *only) : "all inputs", values.name,
                               fault);
}

void check_each(const Case& row, Device device) {
  const bool is_thorough = is_typical(row) && !is_slow_run();
  const DTypes types =
      is_thorough ? DTypes{DType::f16, DType::f32, DType::c64} : DTypes{DType::f32};
  const auto operands = std::ranges::count_if(row.inputs, [](const Input& x) { return !x.dtype; });
  for (const DType dtype : listed(row.types & types)) {
    const Tensors ordinary = inputs_of(row, dtype);
    for (const Values& values : hostile_values(dtype)) {
      check(row, dtype, ordinary, values, std::nullopt, device);
      if (!is_thorough || operands == 1 || dtype != DType::f32) continue;
      for (size_t i = 0; i < ordinary.size(); ++i) {
        if (can_take(row.inputs[i], values)) check(row, dtype, ordinary, values, i, device);
      }
    }
    // Their mean fits, and their sum does not. With a second operand, signs would mix.
    const double most = largest_of(dtype);
    if (operands == 1 && !is_complex(dtype))
      check(row, dtype, ordinary, {"near the largest", most / 2, most / 20}, std::nullopt, device);
  }
}

bool is_exempt(const Case* row) {
  const auto is_large = [](const Input& input) { return element_count(input.shape) > 2000; };
  // Each step of a chain of ops is rounded to the type, whatever the last one's result.
  return is_one_of(*row, {"the same tensor twice", "scalars"}) ||
         // These values are out of an integer's range.
         is_one_of(*row, {"cast to i32"}) ||
         // The reference is slow, and other rows have these ops.
         std::ranges::any_of(row->inputs, is_large);
}

TULLE_REGISTER_TESTS() {
  std::vector<const Case*> rows = filled_rows();
  std::erase_if(rows, is_exempt);
  add_tests("HostileValues", rows, check_each);
}

}  // namespace
}  // namespace tulle::test
