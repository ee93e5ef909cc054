#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

#include "tulle/nn/node_features.h"

namespace tulle::nn {

/// How nodes are batched in layer-wise inference.
struct LayerwiseOptions {
  /// A batch's targets and edges together are at most this many, unless one node has more.
  int64_t batch_entries = int64_t{1} << 18;
  /// Where the layers run.
  Device device = {};
  /// If set, each layer's result lies in a nameless mapped file there, and may outgrow memory.
  std::filesystem::path spill_folder = {};
};

/// Applies one of a model's layers, with its activation, to a block and a row for each source.
using LayerFunction = std::function<Tensor(int64_t layer, const Tensor& block, const Tensor& x)>;

/// A model's exact result for every node, dense and on the CPU. Each layer is finished, a batch at
/// a time and with all the neighbours, before the next begins. So the device holds one batch, and
/// the host the results of two layers.
Tensor infer_by_layer(const Tensor& graph, const NodeFeatures& features, int64_t layers,
                      const LayerFunction& apply, const LayerwiseOptions& options = {});

}  // namespace tulle::nn
