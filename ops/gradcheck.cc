#include "tulle/ops/gradcheck.h"

#include <cmath>
#include <ranges>

#include "tulle/autograd/tape.h"
#include "tulle/ops/create.h"
#include "tulle/ops/internal/map.h"
#include "tulle/ops/random.h"
#include "tulle/ops/reduce.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/sparse.h"

namespace tulle {

using namespace internal;

namespace {

using Tensors = std::vector<Tensor>;
using Function = std::function<Tensor(const Tensors&)>;

constexpr int64_t kMostProbes = 24;
constexpr int kRandomProbes = 4;

Tensor random_like(Generator& generator, const Tensor& x) {
  return x.with_stored_values(generator.randn(x.stored_values().shape(), x.dtype(), x.device()));
}

// The real inner product, in which a complex gradient is the direction of steepest ascent.
Tensor inner(const Tensor& x, const Tensor& y) {
  return cast(real(sum(conj(values_of(x)) * values_of(y))), DType::f64);
}

struct Probe {
  std::string name;
  Tensor direction;
};

std::vector<Probe> probes_of(Generator& generator, const Tensor& x) {
  const Tensor values = x.stored_values();
  std::vector<Probe> probes;
  if (values.numel() > kMostProbes) {
    for (int i = 0; i < kRandomProbes; ++i)
      probes.push_back({"a random direction", random_like(generator, x)});
    return probes;
  }
  const Tensor places = reshape(arange(values.numel(), DType::i64, x.device()), values.shape());
  for (int64_t i = 0; i < values.numel(); ++i) {
    const Tensor unit = x.with_stored_values(cast(places == static_cast<double>(i), x.dtype()));
    probes.push_back({fmt::format("element {}", i), unit});
    if (is_complex(x.dtype()))
      probes.push_back({fmt::format("the imaginary part of element {}", i), times_i(unit)});
  }
  return probes;
}

Tensors as_parameters(Tensors inputs) {
  for (Tensor& x : inputs) {
    if (is_inexact(x.dtype())) x = parameter(x);
  }
  return inputs;
}

Tensors gradients_of(const Function& loss, const Tensors& inputs, bool differentiable) {
  Tape tape;
  Tensors gradients = tape.gradients(loss(inputs), inputs,
                                     {.differentiable = differentiable, .allow_unused = true});
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].is_sparse()) gradients[i] = to_dense(gradients[i]);  // It may be row-sparse.
  }
  return gradients;
}

std::string check_scalar(const Function& loss, const Tensors& inputs,
                         const GradcheckOptions& options, Generator& generator) {
  const Tensors fused = gradients_of(loss, inputs, false);
  const Tensors composed = gradients_of(loss, inputs, true);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& x = inputs[i];
    if (!is_inexact(x.dtype())) continue;
    for (const Tensor& gradient : {fused[i], composed[i]}) {
      if (describe(gradient) != describe(x) ||
          (x.is_sparse() && !same_entries(*gradient.pattern(), *x.pattern()))) {
        return fmt::format("input {} is {}, and its gradient, {}, does not match it", i,
                           describe(x), describe(gradient));
      }
    }
    for (const Probe& probe : probes_of(generator, x)) {
      const auto loss_at = [&](double step) {
        Tensors moved = inputs;
        moved[i] = parameter(x + probe.direction * step);
        return loss(moved).item<double>();
      };
      const double expected = (loss_at(options.step) - loss_at(-options.step)) / (2 * options.step);
      for (const auto& [pass, gradient] :
           {std::pair("plain", fused[i]), {"differentiable", composed[i]}}) {
        const double got = inner(gradient, probe.direction).item<double>();
        if (std::abs(got - expected) <= options.tolerance * std::max(1.0, std::abs(expected)))
          continue;
        return fmt::format(
            "along {} of input {}, the {} backward pass gives {}, and finite differences {}",
            probe.name, i, pass, got, expected);
      }
    }
  }
  return {};
}

}  // namespace

GradcheckResult gradcheck(const Function& function, const Tensors& inputs,
                          const GradcheckOptions& options) {
  for (const Tensor& x : inputs) {
    const Call call("gradcheck", {{"an input", x}});
    require(!is_inexact(x.dtype()) || real_type(x.dtype()) == DType::f64,
            "finite differences need f64 or c128");
  }
  const autograd::OwnTapesOnly own_tapes_only;
  Generator generator;
  // The weights on the result are an input too, which checks the backward pass in its own gradient.
  Tensors all = inputs;
  all.push_back(random_like(generator, function(inputs)));
  all = as_parameters(all);
  Function loss = [&](const Tensors& xs) {
    return inner(xs.back(), function({xs.begin(), xs.end() - 1}));
  };

  for (int order = 1; order <= options.order; ++order) {
    const std::string failure = check_scalar(loss, all, options, generator);
    if (!failure.empty()) return {fmt::format("derivative {}: {}", order, failure)};
    Tensors weights;
    for (const Tensor& x : all)
      weights.push_back(is_inexact(x.dtype()) ? random_like(generator, x) : Tensor());
    loss = [lower = loss, weights](const Tensors& xs) {
      const Tensors gradients = gradients_of(lower, xs, true);
      Tensor total = zeros({}, DType::f64, xs.back().device());
      for (const auto& [weight, gradient] : std::views::zip(weights, gradients)) {
        if (weight.defined()) total += inner(weight, gradient).to(total.device());
      }
      return total;
    };
  }
  return {};
}

}  // namespace tulle
