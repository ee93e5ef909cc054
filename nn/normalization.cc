#include "tulle/nn/normalization.h"

#include "tulle/autograd/tape.h"
#include "tulle/core/check.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/create.h"
#include "tulle/ops/reduce.h"
#include "tulle/ops/standardize.h"
#include "tulle/ops/unary.h"

namespace tulle::nn {
namespace {

void check_input(const Tensor& x, const Tensor& weight) {
  require(!x.is_sparse() && x.rank() >= 1 && x.size(-1) == weight.size(0),
          "x must be dense, with a last dimension of {}", weight.size(0));
  require(x.dtype() == weight.dtype(),
          "types differ; use cast(x, dtype) or nn::cast_to(model, dtype)");
}

}  // namespace

LayerNorm::LayerNorm(int64_t width, double eps) : eps(eps) {
  const Call call("LayerNorm");
  weight = parameter(ones({width}));
  bias = parameter(zeros({width}));
}

Tensor LayerNorm::operator()(const Tensor& x) const {
  const Call call("LayerNorm", {{"x", x}, {"weight", weight}});
  check_input(x, weight);
  return standardize(x, eps) * weight + bias;
}

BatchNorm::BatchNorm(int64_t width, const BatchNormOptions& options) : options(options) {
  const Call call("BatchNorm");
  require(options.eps >= 0 && options.momentum >= 0 && options.momentum <= 1,
          "eps is {} and the momentum {}; eps must not be negative, and the momentum must be from "
          "0 to 1",
          options.eps, options.momentum);
  weight = parameter(ones({width}));
  bias = parameter(zeros({width}));
  running_mean = Buffer(zeros({width}));
  running_var = Buffer(ones({width}));
}

Tensor BatchNorm::operator()(const Tensor& x, Mode mode) const {
  const Call call("BatchNorm", {{"x", x}, {"weight", weight}});
  check_input(x, weight);
  require(x.rank() == 2, "x must be [rows, width]");
  require(mode == Mode::infer || x.size(0) > 1, "training needs at least two rows");
  const auto wide = [&](const Tensor& t) { return cast(t, compute_type(x.dtype())); };
  const Tensor values = wide(x);
  const Tensor centre = mode == Mode::train ? mean(values, 0) : wide(running_mean.value());
  const Tensor centred = values - centre;
  const Tensor variance =
      mode == Mode::train ? mean(square(centred), 0) : wide(running_var.value());
  if (mode == Mode::train) {
    const NoTape statistics_are_not_trained;
    const auto track = [&](const Buffer& running, const Tensor& now) {
      running.set(wide(running.value()) * (1 - options.momentum) + now * options.momentum);
    };
    const auto rows = static_cast<double>(x.size(0));
    track(running_mean, centre);
    track(running_var, variance * (rows / (rows - 1)));
  }
  return cast(centred * (wide(weight) / sqrt(variance + options.eps)) + wide(bias), x.dtype());
}

}  // namespace tulle::nn
