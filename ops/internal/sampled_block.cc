#include "tulle/ops/internal/sampled_block.h"

#include <algorithm>
#include <memory>
#include <mutex>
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

std::mutex scaled_mutex;

bool holds_scaled_values(const Tensor& graph) {
  const Sampling* sampling = sampling_of(graph);
  if (!sampling) return false;
  const std::lock_guard lock(scaled_mutex);
  return std::ranges::contains(sampling->scaled, graph.storage(),
                               [](const auto& storage) { return storage.lock(); });
}

Tensor with_factors(const Tensor& graph, Tensor (*apply)(const Tensor&, const Tensor&)) {
  const Tensor values = widened(graph.values());
  const Tensor factors =
      reshape(cast(sampling_of(graph)->factors.on(graph.device()), values.dtype()),
              join_shapes({graph.nnz()}, Shape(values.rank() - 1, 1)));
  return graph.with_values(cast(apply(values, factors), graph.dtype()));
}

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
  return sampling_of(graph) ? with_factors(graph, multiply) : graph;
}

void note_scaled(const Tensor& copy, const Tensor& original) {
  const Sampling* sampling = sampling_of(copy);
  if (!sampling || (original.defined() && !holds_scaled_values(original))) return;
  const std::lock_guard lock(scaled_mutex);
  std::erase_if(sampling->scaled, [](const auto& storage) { return storage.expired(); });
  sampling->scaled.push_back(copy.storage());
}

Tensor without_sampling_scale(const Tensor& graph) {
  return holds_scaled_values(graph) ? with_factors(graph, divide) : graph;
}

}  // namespace tulle::internal
