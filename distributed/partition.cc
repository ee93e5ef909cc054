#include "tulle/distributed/partition.h"

#include <metis.h>

#include <algorithm>
#include <iterator>
#include <limits>

#include "tulle/core/check.h"
#include "tulle/core/pattern.h"
#include "tulle/core/plans/reindex.h"
#include "tulle/ops/create.h"
#include "tulle/ops/system.h"

namespace tulle::distributed {

using namespace tulle::internal;

namespace {

// A graph as METIS wants it: each edge both ways, and no self loops.
struct Undirected {
  explicit Undirected(const Pattern& graph) {
    // Plans on a second pattern over the same arrays go when it does.
    const PatternPtr in =
        Pattern::from_sorted_rows(graph.shape(), graph.offsets(), graph.columns());
    const PatternPtr out = plans::transpose(in).pattern;
    const auto row = [](const Pattern& pattern, int32_t node) {
      const int64_t* starts = pattern.offsets().data() + node;
      return std::span(pattern.columns().data() + starts[0], starts[1] - starts[0]);
    };
    neighbours.reserve(in == out ? in->nnz() : 2 * in->nnz());
    for (int32_t node = 0; node < graph.row_count(); ++node) {
      std::ranges::set_union(row(*in, node), row(*out, node), std::back_inserter(neighbours));
      neighbours.erase(std::remove(neighbours.begin() + offsets.back(), neighbours.end(), node),
                       neighbours.end());
      require(std::ssize(neighbours) <= std::numeric_limits<idx_t>::max(),
              "this METIS counts edges in {} bits; give SplitGraph a partition of your own",
              IDXTYPEWIDTH);
      offsets.push_back(static_cast<idx_t>(neighbours.size()));
    }
  }

  std::vector<idx_t> offsets = {0};
  std::vector<idx_t> neighbours;
};

}  // namespace

Tensor partition(const Tensor& graph, int parts) {
  const Call call("partition", {{"graph", graph}});
  require(graph.sparse_dim() == 2 && graph.size(0) == graph.size(1),
          "the graph must be a square sparse matrix");
  require(parts >= 1, "there must be at least 1 part, not {}", parts);
  // METIS takes neither of these.
  if (parts == 1) return zeros({graph.size(0)}, DType::i32);
  if (graph.size(0) <= parts) return arange(graph.size(0), DType::i32);

  Undirected undirected(*graph.pattern());
  trim_memory();  // METIS needs several times the graph, and cannot use Tulle's cache.
  auto nodes = static_cast<idx_t>(graph.size(0));
  idx_t constraints = 1;
  idx_t part_count = parts;
  idx_t cut = 0;
  std::vector<idx_t> owners(nodes);
  const int status = METIS_PartGraphKway(
      &nodes, &constraints, undirected.offsets.data(), undirected.neighbours.data(), nullptr,
      nullptr, nullptr, &part_count, nullptr, nullptr, nullptr, &cut, owners.data());
  require(status == METIS_OK, "METIS {}",
          status == METIS_ERROR_MEMORY ? "ran out of memory" : "failed");
  return tensor<int32_t>({nodes}, {owners.begin(), owners.end()});
}

Tensor partition(const World& world, const Tensor& graph) {
  const Call call("partition");
  return world.gather(world.rank() == 0 ? partition(graph, world.size()) : empty({0}, DType::i32));
}

}  // namespace tulle::distributed
