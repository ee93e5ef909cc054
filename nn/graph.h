#pragma once

#include <vector>

#include "tulle/ops/messages.h"

// A graph is a sparse matrix in which row i gathers from its columns: an edge from s to t is
// A[t, s]. Everything here is differentiable in the edges' weights.
namespace tulle::nn {

/// D^-1/2 (A + I) D^-1/2 as CSR, where D holds the row sums of A + I.
Tensor gcn_normalize(const Tensor& adjacency);

/// How a graph is scaled by its degrees.
enum class Normalization : bool {
  symmetric,  ///< D^-1/2 A D^-1/2
  rows,       ///< D^-1 A, so that each node takes the mean of its neighbours.
};

/// As CSR, where D holds the row sums. A node whose sum is 0 is cut off, and a negative sum throws.
Tensor normalize(const Tensor& graph, Normalization normalization = Normalization::symmetric);

/// Gives each node that has no loop one of this weight.
Tensor add_self_loops(const Tensor& graph, double weight = 1);
/// Drops the entries on the diagonal.
Tensor remove_self_loops(const Tensor& graph);

/// Each edge in both directions. Where both were there, they get the mean of their weights.
Tensor symmetrize(const Tensor& graph);

/// The undirected graph of a [users, items] matrix, with the users numbered first.
Tensor bipartite(const Tensor& interactions);

/// What `k_hop` gives.
struct Subgraph {
  /// CSR, between `nodes`, with the edges' own values.
  Tensor graph;
  /// i64: their numbers in the whole graph. The given nodes come first, and the rest by distance.
  Tensor nodes;
};

/// All that `hops` layers read to give the answers for some distinct nodes: the edges into every
/// node that is fewer than `hops` away. Time follows the result. Normalise the whole graph first.
Subgraph k_hop(const Tensor& graph, const Tensor& nodes, int hops);

/// Small graphs as one, which the layers take as it is. `concat` joins their features to match.
struct GraphBatch {
  explicit GraphBatch(const std::vector<Tensor>& graphs);

  /// One row for each graph, from a dense row for each node.
  Tensor pool(const Tensor& x, Reduce reduce = Reduce::mean) const;

  Tensor graph;
  /// CSR [graphs, nodes].
  Tensor membership;
};

}  // namespace tulle::nn
