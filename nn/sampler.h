#pragma once

#include <cstdint>
#include <vector>

#include "tulle/core/tensor.h"

namespace tulle::nn {

/// A fan-out that takes every neighbour.
inline constexpr int64_t kAllNeighbours = -1;

/// What a model reads of a graph to compute some nodes, the seeds.
struct Sample {
  /// A CSR [targets, sources] for each layer, the first layer's first. A
  /// block's targets are its first sources, and the next block's sources. The last's are the seeds.
  std::vector<Tensor> blocks;
  /// The first block's sources, as i64 on the CPU.
  Tensor nodes;
};

/// Settings for NeighbourSampler.
struct SamplerOptions {
  /// Multiplies a row's float or complex values by its neighbours over those drawn, so that a
  /// product with the block is right on average. Turn it off where they are no weights.
  bool scale_values = true;
};

/// Draws each node's neighbours uniformly, without replacement (Hamilton, Ying and Leskovec, 2017).
/// The graph layers weigh a drawn neighbour by the number that it stands for.
class NeighbourSampler {
 public:
  /// As in PyG, the first fan-out is that of the seeds, and so of the model's last layer.
  NeighbourSampler(const Tensor& graph, std::vector<int64_t> fanouts,
                   const SamplerOptions& options = {});

  const Tensor& graph() const { return graph_; }

  /// `seeds` are distinct nodes. What a node draws depends on `seed`, the node and the hop alone:
  /// not on the threads, nor on the rest of the batch. The time follows the sampled edges.
  Sample sample(const Tensor& seeds, uint64_t seed) const;

 private:
  Tensor graph_;
  std::vector<int64_t> fanouts_;
  SamplerOptions options_;
};

}  // namespace tulle::nn
