#include "tulle/nn/sampled_block.h"

#include <memory>
#include <utility>

#include "tulle/ops/arithmetic.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/internal/support.h"
#include "tulle/ops/reshape.h"

namespace tulle::internal {
namespace {

// It rides as the pointer's deleter. A plan would not do, since a plan may be dropped.
struct SampledPattern {
  void operator()(const Pattern*) {
    pattern.reset();
    sampling.factors = {};
  }

  PatternPtr pattern;
  Sampling sampling;
};

}  // namespace

PatternPtr with_sampling(PatternPtr pattern, Sampling sampling) {
  const Pattern* address = pattern.get();
  return {address, SampledPattern{std::move(pattern), std::move(sampling)}};
}

const Sampling* sampling_of(const Tensor& graph) {
  const auto* sampled =
      graph.is_sparse() ? std::get_deleter<SampledPattern>(graph.pattern()) : nullptr;
  return sampled ? &sampled->sampling : nullptr;
}

Tensor scaled_by_sampling(const Tensor& graph) {
  const Sampling* sampling = sampling_of(graph);
  if (!sampling) return graph;
  const Tensor values = widened(graph.values());
  const Tensor factors = reshape(cast(sampling->factors.on(graph.device()), values.dtype()),
                                 join_shapes({graph.nnz()}, Shape(values.rank() - 1, 1)));
  return graph.with_values(cast(values * factors, graph.dtype()));
}

}  // namespace tulle::internal
