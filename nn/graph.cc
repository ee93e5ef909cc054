#include "tulle/nn/graph.h"

#include <unordered_map>

#include "tulle/core/plans/arrays.h"
#include "tulle/core/plans/select.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/compare.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/halo.h"
#include "tulle/ops/indexing.h"
#include "tulle/ops/internal/support.h"
#include "tulle/ops/reduce.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/sparse.h"
#include "tulle/ops/unary.h"

namespace tulle::nn {

using namespace tulle::internal;

namespace {

void require_whole_matrix(const Tensor& graph) {
  require(!has_halo(graph), "the graph is split among processes; do this before splitting it");
  require(graph.sparse_dim() == 2, "a sparse matrix is needed");
}

void require_graph(const Tensor& graph) {
  require_whole_matrix(graph);
  require(graph.size(0) == graph.size(1), "the matrix must be square");
}

// As CSR in f32 or f64, since a half cannot count a hub's edges.
Tensor weighted_graph(const Tensor& graph) {
  if (graph.is_sparse()) require_graph(graph);
  require(graph.rank() == 2 && graph.size(0) == graph.size(1), "the matrix must be square");
  require(kFloatTypes.contains(graph.dtype()), "the weights must have a float type; use cast");
  return internal::widened(to_csr(graph));
}

// Their pattern is kept, so a graph whose weights are learned plans nothing after its first step.
Tensor loops_like(const Tensor& graph, double weight) {
  const Shape values = join_shapes({graph.size(0)}, subshape(graph.shape(), 2, graph.rank()));
  return internal::Structure::of(graph)
      .on(plans::identity_like(graph.pattern()))
      .with_values(full(values, weight, graph.dtype(), graph.device()));
}

}  // namespace

Tensor gcn_normalize(const Tensor& adjacency) {
  const Call call("gcn_normalize", {{"adjacency", adjacency}});
  const Tensor graph = weighted_graph(adjacency);
  return cast(normalize(graph + loops_like(graph, 1)), adjacency.dtype());
}

Tensor normalize(const Tensor& graph, Normalization normalization) {
  const Call call("normalize", {{"graph", graph}});
  const Tensor wide = weighted_graph(graph);
  const Tensor degree = sum(wide, 1);
  // A captured step cannot look, and its plain first run has.
  if (degree.numel() > 0 && !Capture::current()) {
    const auto least = min(degree).item<double>();
    if (!(least >= 0)) {
      fail("the weights into node {} sum to {}; the sum must be at least 0",
           argmin(degree).item<int64_t>(), least);
    }
    // The gradient squares a degree, which must not leave f32's range.
    constexpr double kFar = 0x1p40;
    if (wide.dtype() == DType::f32 &&
        (max(degree).item<double>() > kFar ||
         (least < 1 / kFar && min(where(degree == 0, 1, degree)).item<double>() < 1 / kFar)))
      return cast(normalize(cast(wide, DType::f64), normalization), graph.dtype());
  }
  const bool is_symmetric = normalization == Normalization::symmetric;
  const Tensor is_cut_off = degree == 0;
  const Tensor factor =
      where(is_cut_off, 0, pow(where(is_cut_off, 1, degree), is_symmetric ? -0.5 : -1));
  const Tensor by_rows = wide * unsqueeze(factor, 1);
  return cast(is_symmetric ? by_rows * factor : by_rows, graph.dtype());
}

Tensor add_self_loops(const Tensor& graph, double weight) {
  const Call call("add_self_loops", {{"graph", graph}});
  require_graph(graph);
  const Tensor loops = loops_like(graph, weight);
  const Tensor is_missing = mask_as(ones_like(graph), loops).values() == 0;
  return graph + loops.with_values(where(is_missing, loops.values(), 0));
}

Tensor remove_self_loops(const Tensor& graph) {
  const Call call("remove_self_loops", {{"graph", graph}});
  require_graph(graph);
  const std::vector<Coordinates>& at = graph.pattern()->coordinates();
  const Positions kept =
      plans::filter(0, graph.nnz(), [&](int64_t entry) { return at[0][entry] != at[1][entry]; });
  return internal::select_entries(graph, plans::keep_entries(graph.pattern(), kept));
}

Tensor symmetrize(const Tensor& graph) {
  const Call call("symmetrize", {{"graph", graph}});
  require_graph(graph);
  require(is_inexact(graph.dtype()), "the weights must have a float type; use cast");
  const auto both_ways = [](const Tensor& x) { return x + transpose(x); };
  const Tensor wide = internal::widened(graph);
  return cast(both_ways(wide / mask_as(both_ways(ones_like(wide)), wide)), graph.dtype());
}

Tensor bipartite(const Tensor& interactions) {
  const Call call("bipartite", {{"interactions", interactions}});
  require_whole_matrix(interactions);
  const int64_t users = interactions.size(0);
  const int64_t nodes = users + interactions.size(1);
  const std::vector<Coordinates>& at = interactions.pattern()->coordinates();
  check_sparse_shape({nodes, nodes});
  const Coordinates items = plans::generate<int32_t>(
      interactions.nnz(), [&](int64_t entry) { return users + at[1][entry]; });
  const plans::Selection plan = plans::sort_entries(
      {nodes, nodes}, {plans::join({at[0], items}), plans::join({items, at[0]})});
  const Tensor values = interactions.values();
  return internal::Structure::of(interactions)
      .on(plan.pattern)
      .with_values(internal::selected(concat({values, values}), plan, Targets::distinct));
}

Subgraph k_hop(const Tensor& graph, const Tensor& nodes, int hops) {
  const Call call("k_hop", {{"graph", graph}});
  require_graph(graph);
  require(nodes.rank() == 1 && hops >= 0,
          "a list of nodes is needed, and at least 0 hops, not {} and {}", describe(nodes), hops);
  std::vector<int64_t> found = internal::checked_indices(nodes).to_vector<int64_t>();
  std::unordered_map<int64_t, int64_t> places;
  for (const int64_t node : found) {
    require(node >= 0 && node < graph.size(0), "node {} is out of range", node);
    require(places.emplace(node, places.size()).second, "node {} is listed twice", node);
  }

  const Positions& offsets = graph.pattern()->offsets();
  const Coordinates& columns = graph.pattern()->columns();
  std::vector<int64_t> crows = {0};
  std::vector<int64_t> cols;
  std::vector<int64_t> entries;
  for (size_t next = 0; hops-- > 0 && next < found.size();) {
    for (const size_t frontier_end = found.size(); next < frontier_end; ++next) {
      for (int64_t entry = offsets[found[next]]; entry < offsets[found[next] + 1]; ++entry) {
        const auto [place, is_new] = places.emplace(columns[entry], found.size());
        if (is_new) found.push_back(columns[entry]);
        cols.push_back(place->second);
        entries.push_back(entry);
      }
      crows.push_back(std::ssize(cols));
    }
  }
  crows.resize(found.size() + 1, std::ssize(cols));

  const auto list = [](const std::vector<int64_t>& numbers) {
    return tensor({std::ssize(numbers)}, numbers);
  };
  Shape shape = graph.shape();
  shape[0] = shape[1] = std::ssize(found);
  return {csr(shape, list(crows), list(cols),
              index_select(graph.values(), 0, list(entries).to(graph.device()))),
          list(found).to(graph.device())};
}

GraphBatch::GraphBatch(const std::vector<Tensor>& graphs) {
  const Call call("GraphBatch");
  std::vector<int64_t> starts = {0};
  for (const Tensor& part : graphs) {
    require(part.sparse_dim() == 2 && part.size(0) == part.size(1),
            "graph {} is {}; it must be sparse and square", starts.size() - 1, describe(part));
    require_whole_matrix(part);
    starts.push_back(starts.back() + part.size(0));
  }
  graph = block_diag(graphs);
  const int64_t nodes = starts.back();
  membership = csr({std::ssize(graphs), nodes}, tensor({std::ssize(starts)}, starts), arange(nodes),
                   ones({nodes}, DType::f32, graph.device()));
}

Tensor GraphBatch::pool(const Tensor& x, Reduce reduce) const {
  const Call call("pool", {{"x", x}, {"graph", graph}});
  return spmm(cast(membership, x.dtype()), x, reduce);
}

}  // namespace tulle::nn
