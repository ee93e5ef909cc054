#include "tulle/nn/clipping.h"

#include <cmath>

#include "tulle/core/check.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/compare.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/create.h"
#include "tulle/ops/reduce.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/unary.h"

namespace tulle::optim {

Tensor total_norm(const std::vector<Tensor>& gradients) {
  const Call call("total_norm");
  const Device device = gradients.empty() ? Device() : gradients[0].device();
  std::vector<Tensor> lengths = {zeros({1}, DType::f64, device)};
  for (const Tensor& g : gradients) {
    // Finite f32 values may have a norm that only f64 holds. A GPU is not asked, and so not waited
    // for.
    Tensor length = g.device().is_cpu() ? norm(cast(g, compute_type(g.dtype()))) : Tensor();
    if (!length.defined() || std::isinf(length.item<double>())) {
      length = norm(cast(g, is_complex(g.dtype()) ? DType::c128 : DType::f64));
    }
    lengths.push_back(reshape(cast(length, DType::f64), {1}).to(device));
  }
  return norm(concat(lengths));
}

std::vector<Tensor> clip_norm(std::vector<Tensor> gradients, double limit) {
  const Call call("clip_norm");
  require(limit > 0, "the limit is {}; it must be above 0", limit);
  const Tensor factor = clamp(limit / total_norm(gradients), 0, 1);
  // In two steps, since the whole of a tiny factor would be 0 in f32.
  const Tensor first = where(factor < 0x1p-100, 0x1p-100, factor);
  const Tensor second = factor / first;
  const bool needs_both = !factor.device().is_cpu() || second.item<double>() < 1;
  for (Tensor& g : gradients) {
    const DType wide = compute_type(g.dtype());
    const auto scaled = [&](const Tensor& x) {
      const Tensor part = cast(x, wide) * cast(first.to(g.device()), wide);
      return cast(needs_both ? part * cast(second.to(g.device()), wide) : part, g.dtype());
    };
    g = g.is_sparse() ? g.with_values(scaled(g.values())) : scaled(g);
  }
  return gradients;
}

std::vector<Tensor> clip_value(std::vector<Tensor> gradients, double limit) {
  const Call call("clip_value");
  require(limit > 0, "the limit is {}; it must be above 0", limit);
  for (Tensor& g : gradients) g = clamp(g, -limit, limit);
  return gradients;
}

}  // namespace tulle::optim
