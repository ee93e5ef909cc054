#include "tulle/nn/normalization.h"

#include "tulle/autograd/tape.h"
#include "tulle/core/check.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/create.h"
#include "tulle/ops/reduce.h"
#include "tulle/ops/reshape.h"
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
  const auto scaled = [&](const Tensor& centred, const Tensor& variance) {
    const Tensor slope = cast(weight, DType::f64) / sqrt(variance + options.eps);
    return cast(centred * wide(slope) + wide(bias), x.dtype());
  };
  if (mode == Mode::infer) {
    return scaled(wide(x) - wide(running_mean.value()), cast(running_var.value(), DType::f64));
  }

  // Deviations from the first row are exact for a constant column, and lose nothing far from zero.
  const Tensor values = wide(x);
  const Tensor first = squeeze(slice(detach(values), 0, 0, 1), 0);
  Tensor centred = values - first;
  const Tensor offset = mean(centred, 0);
  centred -= offset;
  const auto rows = static_cast<double>(x.size(0));
  const Tensor variance = square(cast(norm(centred, 2, 0), DType::f64)) / rows;
  {
    const NoTape statistics_are_not_trained;
    const auto track = [&](const Buffer& running, const Tensor& now) {
      running.set(cast(running.value(), now.dtype()) * (1 - options.momentum) +
                  now * options.momentum);
    };
    track(running_mean, first + offset);
    track(running_var, variance * (rows / (rows - 1)));
  }
  return scaled(centred, variance);
}

}  // namespace tulle::nn
