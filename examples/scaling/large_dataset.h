#pragma once

#include <tulle/tulle.h>

#include <cstdint>
#include <filesystem>
#include <functional>

namespace examples {

struct GeneratedSizes {
  int64_t nodes = 200000;
  int64_t degree = 20;
  int64_t features = 100;
};

/// A graph whose nodes are to be classified, of which a process loads only what it asks for.
struct LargeDataset {
  /// Reads adjacency.mtx, labels.txt, train.txt, test.txt, and features.npy, which is mapped, or
  /// else features.mtx. An entry (t, s) is an edge from s to t.
  static LargeDataset read(const std::filesystem::path& folder);

  /// An undirected graph of communities, in which a node's neighbours say more about its class than
  /// its own features do. The twelfth of the nodes with the most edges are for training.
  static LargeDataset generate(const GeneratedSizes& sizes);

  int64_t node_count() const { return labels.numel(); }
  tulle::Tensor graph() const { return rows(tulle::arange(node_count())); }

  /// The graph's rows for ascending nodes, as CSR.
  std::function<tulle::Tensor(const tulle::Tensor& nodes)> rows;
  /// Dense f32.
  tulle::nn::NodeFeatures features;
  /// For each node, or -1.
  tulle::Tensor labels;
  tulle::Tensor train;
  tulle::Tensor test;
};

}  // namespace examples
