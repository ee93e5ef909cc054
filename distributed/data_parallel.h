#pragma once

#include <cstdint>
#include <vector>

#include "tulle/distributed/world.h"

// Training one model on many ranks, each with its own batch or its own part of a graph:
//
//   broadcast_parameters(world, adam.parameters());
//   ...
//   Tensor loss = mean_over_ranks(world, cross_entropy(logits, labels), labels.numel());
//   adam.step(sum_gradients(world, tape.gradients(loss, adam.parameters())));
namespace tulle::distributed {

/// Gives every rank's parameters the root's values, and a sparse one the root's pattern too.
void broadcast_parameters(const World& world, const std::vector<Tensor>& parameters, int root = 0);

/// The mean over all the ranks' examples, given this rank's `mean` over its own `count`, which may
/// be 0. Its gradient is this rank's share, which sum_gradients completes.
Tensor mean_over_ranks(const World& world, const Tensor& mean, int64_t count);

/// How gradients are summed over the ranks.
struct SumOptions {
  /// Small gradients travel together, up to this size.
  int64_t bucket_bytes = int64_t{16} << 20;
};

/// Each gradient's sum over the ranks. Sparse ones on one pattern stay on it, and only their values
/// travel. Those that differ in pattern, as an Embedding table's do, give the union. One that is
/// dense on any rank is dense on all.
std::vector<Tensor> sum_gradients(const World& world, std::vector<Tensor> gradients,
                                  const SumOptions& options = {});

}  // namespace tulle::distributed
