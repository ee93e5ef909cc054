#include "tests/table/accuracy.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>
#include <limits>
#include <ranges>
#include <utility>

#include "tests/cases/reference.h"

namespace tulle::test {
namespace {

using reference::Array;
using reference::Arrays;
using reference::Number;

// One random move may happen to leave an element where it was. Several will not.
constexpr int kMostMoves = 12;

// What underflow may lose.
double smallest_of(DType dtype) {
  if (dtype == DType::f16) return 0x1p-23;
  return real_type(dtype) == DType::f64 ? std::numeric_limits<double>::min()
                                        : std::numeric_limits<float>::min();
}

// The right results for some inputs, and how far each element moves with them.
class Truth {
 public:
  using Oracle = std::function<Arrays(const Tensors&)>;

  Truth(const Trial& trial, Tensors inputs, Oracle oracle, double tolerance)
      : centres_(trial.centres),
        is_hostile_(!trial.centres.empty()),
        dtype_(trial.dtype),
        inputs_(std::move(inputs)),
        oracle_(std::move(oracle)),
        tolerance_(tolerance),
        expected_(oracle_(inputs_)) {
    centres_.resize(inputs_.size());
    for (const Array& result : expected_) spreads_.emplace_back(result.cells.size());
  }

  // `slack` is allowed besides, in each element.
  std::string fault(size_t which, const Tensor& got, double slack) {
    // An ill-conditioned element of ordinary inputs is still held to the largest one's scale.
    std::string fault = is_hostile_ ? "" : difference(got, expected_[which], tolerance_);
    if (!fault.empty()) return fault;
    const DType dtype = got.dtype();
    const bool is_exact = !is_inexact(dtype) || !is_inexact(dtype_);
    slack += smallest_of(dtype);
    return difference(got, expected_[which], [&](size_t cell, Number a, Number b) {
      if (is_hostile_ && !is_complex(dtype)) {
        if (std::abs(b.imag()) > 0) return true;  // Outside a real function's domain.
        b = b.real();
      }
      const double size = std::abs(b);
      if (a == b) return true;
      if (std::isnan(size)) return is_hostile_ || std::isnan(a.real());
      if (is_exact) return false;
      if (is_hostile_ && size * (1 + tolerance_) > largest_of(dtype))
        return is_complex(dtype) || !std::isinf(size);
      const double excess = std::abs(a - b) - tolerance_ * size - slack;
      // The oracle is slow, and most elements need no move.
      while (excess > spreads_[which][cell] && moves_ < kMostMoves) move_inputs();
      return excess <= spreads_[which][cell];
    });
  }

 private:
  void move_inputs() {
    Generator generator(++moves_);
    Tensors inputs = inputs_;
    for (size_t i = 0; Tensor& x : inputs) {
      const double centre = centres_[i++];
      if (!is_inexact(x.dtype())) continue;
      const Tensor values = widened(x.stored_values());
      const auto draw = [&] {
        return 2 * generator.rand(values.shape(), DType::f64, x.device()) - 1;
      };
      const Tensor along = draw();
      const Tensor noise = make_complex(along, draw());
      x = x.with_stored_values((values - centre) * cast(1 + tolerance_ * noise, values.dtype()) +
                               centre);
    }
    const Arrays results = oracle_(inputs);
    for (size_t i = 0; i < results.size(); ++i) {
      for (auto [spread, moved, expected] :
           std::views::zip(spreads_[i], results[i].cells, expected_[i].cells)) {
        spread = std::fmax(spread, std::abs(moved.value - expected.value));
      }
    }
  }

  std::vector<double> centres_;
  bool is_hostile_;
  DType dtype_;
  Tensors inputs_;
  Oracle oracle_;
  double tolerance_;
  Arrays expected_;
  std::vector<std::vector<double>> spreads_;
  int moves_ = 0;
};

double largest_in(const Tensor& x) {
  return x.numel() == 0 ? 0 : max(abs(widened(x))).item<double>();
}

// The rounding of terms that cancel whatever the inputs are, so that no move shows their size.
double slack_of_gradient(const Trial& trial, const Tensor& result, size_t input) {
  const Tensors& x = trial.inputs;
  const double rounding = tolerance_of(compute_type(trial.dtype)) / 4;
  // The gradients of a row's scores add up to 0.
  if (is_one_of(trial.row, {"additive_attention"}) && input < 3) return rounding * largest_in(x[3]);
  if (is_one_of(trial.row, {"attention"}) && (input == 1 || input == 2))
    return rounding * largest_in(x.back()) * largest_in(x[x.size() == 2 ? 1 : 3 - input]);
  // The saved result does not add up to exactly 1.
  if (is_one_of(trial.row, {"softmax"}) && is_half(trial.dtype))
    return tolerance_of(trial.dtype) / 2;
  // A class's mean loss less that of them all.
  if (is_one_of(trial.row, {"weighted cross_entropy"}) && input == 3)
    return rounding * largest_in(result) / largest_in(x[3]);
  return 0;
}

}  // namespace

double tolerance_of(DType dtype) {
  switch (real_type(dtype)) {
    case DType::f16:
      return 3e-3;
    case DType::bf16:
      return 2.4e-2;
    case DType::f32:
      return 1e-5;
    case DType::f64:
      return 1e-13;
    default:
      return 0;
  }
}

double largest_of(DType dtype) {
  if (dtype == DType::f16) return 65504;
  return real_type(dtype) == DType::f64 ? std::numeric_limits<double>::max()
                                        : std::numeric_limits<float>::max();
}

std::string fault_in_result(const Trial& trial, const Tensor& result) {
  const auto expected = [&](const Tensors& x) {
    return Arrays{trial.row.expected({x.begin(), x.end()})};
  };
  const double tolerance = tolerance_of(trial.dtype);
  // A normal draw is the cosine of a rounded angle, which is no input.
  const double slack = trial.row.op == "randn" ? tolerance : 0;
  return Truth(trial, moved(trial.inputs, Device::cpu()), expected, tolerance)
      .fault(0, result, slack);
}

std::string fault_in_gradients(const Trial& trial, const Tensor& result) {
  const Tensor seed = seed_for(result);
  // At infinity f64 is no better a judge than f32, so it takes the limit.
  Tensors wide = converted(trial.inputs, [](const Tensor& x) {
    return is_complex(x.dtype()) ? widened(x) : clamp(widened(x), -1e60, 1e60);
  });
  wide.push_back(seed);
  const auto expected = [&](const Tensors& x) {
    const Tensors gradients = gradients_of(trial.row, {x.begin(), x.end() - 1}, x.back(), false);
    return Arrays(gradients.begin(), gradients.end());
  };
  Truth truth(trial, wide, expected, 2 * tolerance_of(trial.dtype));
  for (const bool differentiable : {false, true}) {
    const Tensors got = gradients_of(trial.row, trial.inputs, seed, differentiable);
    for (size_t i = 0; i < got.size(); ++i) {
      const std::string fault = describe(got[i]) == describe(trial.inputs[i])
                                    ? truth.fault(i, got[i], slack_of_gradient(trial, result, i))
                                    : "it is " + describe(got[i]);
      if (!fault.empty())
        return fmt::format("{} gradient {}: {}", differentiable ? "composed" : "fused", i, fault);
    }
  }
  return {};
}

}  // namespace tulle::test
