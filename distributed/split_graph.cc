#include "tulle/distributed/split_graph.h"

#include <algorithm>

#include "tulle/core/plans/arrays.h"
#include "tulle/distributed/internal/digest.h"
#include "tulle/distributed/internal/halo_exchange.h"
#include "tulle/nn/graph.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/halo.h"
#include "tulle/ops/indexing.h"
#include "tulle/ops/internal/support.h"
#include "tulle/ops/matmul.h"
#include "tulle/ops/reduce.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/sparse.h"

namespace tulle::distributed {

using namespace tulle::internal;

namespace {

Coordinates checked_owners(const World& world, const Tensor& owners) {
  require(owners.rank() == 1, "the owners must be a list, with a rank for each node");
  const Tensor host = checked_indices(owners).to(Device::cpu());
  const auto* ranks = host.data<int64_t>();
  const int64_t bad = plans::find_first(host.numel(), [&, size = world.size()](int64_t i) {
    return ranks[i] < 0 || ranks[i] >= size;
  });
  if (bad < host.numel())
    fail("node {} is given to rank {}, and there are {} ranks", bad, ranks[bad], world.size());
  return plans::generate<int32_t>(host.numel(), [&](int64_t i) { return ranks[i]; });
}

Positions nodes_of(int rank, const Coordinates& owners) {
  return plans::filter(0, owners.size(), [&](int64_t node) { return owners[node] == rank; });
}

// The columns of `rows` that other ranks own: by rank, and ascending within each.
Positions halo_of(int rank, const Pattern& rows, const Coordinates& owners) {
  std::vector<bool> is_read(owners.size());
  for (const int32_t column : rows.columns()) is_read[column] = true;
  Positions halo = plans::filter(
      0, owners.size(), [&](int64_t node) { return is_read[node] && owners[node] != rank; });
  std::ranges::stable_sort(std::span(halo.mutable_data(), halo.size()), {},
                           [&](int64_t node) { return owners[node]; });
  return halo;
}

// The rows with each column c moved to places[c], out of `width`.
Tensor renumbered(const Tensor& rows, const Coordinates& places, int64_t width) {
  const Pattern& pattern = *rows.pattern();
  const Positions& offsets = pattern.offsets();
  const Coordinates columns = plans::gather(places, pattern.columns());
  const Positions sources = plans::generate<int64_t>(pattern.nnz(), [](int64_t i) { return i; });
  plans::sort_rows(offsets, columns, sources);
  const PatternPtr local =
      Pattern::from_sorted_rows({pattern.row_count(), width}, offsets, columns);
  return to_csr(select_entries(rows, {local, sources}));
}

Tensor with_exchange(const Tensor& plain, std::function<Tensor(const Tensor&)> extend) {
  return on_pattern(plain, Pattern::from_halo({plain.pattern(), std::move(extend)}));
}

}  // namespace

Tensor own_nodes(const World& world, const Tensor& owners) {
  const Call call("own_nodes", {{"owners", owners}});
  return nodes_of(world.rank(), checked_owners(world, owners)).on(Device::cpu());
}

SplitGraph::SplitGraph(const World& world, const Tensor& rows, const Tensor& owners) {
  const Call call("SplitGraph", {{"rows", rows}});
  const Coordinates owner = checked_owners(world, owners);
  world.agree(fmt::format("a partition of {} nodes whose digest is {:x}", owner.size(),
                          internal::digest(std::span(owner.begin(), owner.end()))));
  const Positions nodes = nodes_of(world.rank(), owner);
  nodes_ = nodes.on(Device::cpu());
  require(rows.sparse_dim() == 2 && !has_halo(rows) && rows.size(1) == owner.size() &&
              (rows.size(0) == owner.size() || rows.size(0) == nodes.size()),
          "the graph must be sparse, with a column for each of the {} nodes, and a row for each of "
          "them or of this rank's {}",
          owner.size(), nodes.size());
  const Tensor own_rows =
      rows.size(0) == nodes.size() ? rows : index_select(rows, 0, nodes.on(rows.device()));
  const Positions halo = halo_of(world.rank(), *own_rows.pattern(), owner);
  halo_ = halo.on(Device::cpu());

  const Coordinates places(owner.size());
  std::vector<int64_t> wanted(world.size());
  int32_t width = 0;
  for (const int64_t node : nodes) places.mutable_data()[node] = width++;
  for (const int64_t node : halo) {
    places.mutable_data()[node] = width++;
    ++wanted[owner[node]];
  }

  // Each rank asks the owners for its halo, and from then on the rows come back the other way.
  const Route asking = world.route(wanted);
  const Positions asked(asking.rows_received());
  world.exchange(asking, halo_, asked.on(Device::cpu()));
  exchange_ = std::make_shared<internal::HaloExchange>(
      world, asking.reversed(), nodes.size(),
      plans::generate<int64_t>(asked.size(), [&](int64_t i) { return places[asked[i]]; }));
  graph_ = with_exchange(world.size() == 1 ? to_csr(own_rows) : renumbered(own_rows, places, width),
                         [exchange = exchange_](const Tensor& x) { return exchange->extend(x); });
}

Tensor SplitGraph::transposed_matmul(const Tensor& graph, const Tensor& x) const {
  const Call call("SplitGraph::transposed_matmul", {{"graph", graph}, {"x", x}});
  const std::optional<Halo>& halo = graph.pattern()->halo();
  if (!halo || graph.pattern() != graph_.pattern()) fail("the graph must lie on graph()'s pattern");
  require(!x.is_sparse() && (x.rank() == 1 || x.rank() == 2) && x.size(0) == graph.size(0),
          "x must be a dense vector or matrix, with a row for each of this rank's nodes");
  return exchange_->fold(matmul(transpose(on_pattern(graph, halo->plain)), x));
}

Tensor gcn_normalize(const Tensor& graph) {
  const Call call("gcn_normalize", {{"graph", graph}});
  if (!graph.is_sparse()) return nn::gcn_normalize(graph);
  const std::optional<Halo>& halo = graph.pattern()->halo();
  if (!halo) return nn::gcn_normalize(graph);
  // A self loop with a halo node's whole degree stands in for its row, which makes a square graph.
  const Tensor wide = widened(graph);
  const auto [plain, degrees] = with_halo(wide, sum(wide, 1));
  const int64_t own = graph.size(0);
  const Tensor square = concat({to_csr(plain), slice(diag(degrees), 0, own, graph.size(1))});
  const Tensor rows = slice(nn::gcn_normalize(square), 0, 0, own);
  return with_exchange(cast(rows, graph.dtype()), halo->extend);
}

}  // namespace tulle::distributed
