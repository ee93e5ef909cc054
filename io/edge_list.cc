#include "tulle/io/edge_list.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <ranges>
#include <string_view>
#include <utility>

#include "tulle/core/pattern.h"
#include "tulle/core/plans/arrange.h"
#include "tulle/core/plans/arrays.h"
#include "tulle/io/internal/errors.h"
#include "tulle/io/internal/table/cells.h"
#include "tulle/io/internal/table/edge_columns.h"
#include "tulle/io/internal/table/numbering.h"
#include "tulle/io/internal/table/table.h"
#include "tulle/ops/create.h"
#include "tulle/ops/reshape.h"

namespace tulle::io {

using namespace tulle::internal;

namespace {

using internal::excerpt;
using internal::Numbering;
using internal::Table;

struct Edge {
  int32_t source;
  int32_t target;
  int32_t relation;
  float weight;
  int64_t line;
};

// The nodes at one end of the edges, or at both.
struct NodeSet {
  NodeSet(std::string_view option, const std::optional<std::vector<std::string>>& ids)
      : is_given(ids.has_value()) {
    if (ids) nodes = internal::within(option, [&] { return Numbering(*ids); });
    given = nodes.size();
  }

  Numbering nodes;
  bool is_given;
  int64_t given = 0;
};

struct Lines {
  std::vector<Edge> edges;
  Numbering relations;
  int64_t skipped = 0;
};

Lines read_lines(Table& table, const internal::EdgeColumns& columns, UnknownNode unknown,
                 NodeSet& sources, NodeSet& targets) {
  if (columns.weight) table.expect_numbers({*columns.weight});
  const auto node = [&](size_t column, NodeSet& set) {
    const std::string& id = table.id(column);
    const bool adds = !set.is_given || unknown == UnknownNode::add_node;
    const std::optional<int32_t> number = adds ? set.nodes.add(id) : set.nodes.find(id);
    if (!number && unknown == UnknownNode::error)
      table.fail("{} is not among the nodes; add it, or give a policy for unknown nodes",
                 excerpt(id));
    return number;
  };
  Lines lines;
  while (table.next()) {
    const std::optional<int32_t> source = node(columns.source, sources);
    const std::optional<int32_t> target = node(columns.target, targets);
    float weight = 1;
    if (columns.weight) {
      const std::optional<float> number = table.number(*columns.weight);
      if (!number) table.fail("the edge has no weight: {}", table.why_no_number(*columns.weight));
      weight = *number;
    }
    if (source && target) {
      const int32_t relation =
          columns.relation ? lines.relations.add(table.cell(*columns.relation)) : 0;
      lines.edges.push_back({*source, *target, relation, weight, table.line()});
    } else {
      ++lines.skipped;
    }
  }
  return lines;
}

// KONECT numbers each side from 1 to its count, whether or not a node has an edge. The counts are
// believed of a whole file, as far as its size makes them likely.
void add_unlisted_nodes(const Table& table, const Lines& lines, NodeSet& sources,
                        NodeSet& targets) {
  const std::vector<int64_t>& counts = table.preamble().counts;
  if (counts.empty() || counts[0] != std::ssize(lines.edges) + lines.skipped) return;
  for (const auto& [set, count] : {std::pair(&sources, counts[1]), {&targets, counts[2]}}) {
    if (set->is_given || !is_proportionate(count, counts[0])) continue;
    for (int64_t id = 1; id <= count; ++id) set->nodes.add(std::to_string(id));
  }
}

using Ends = std::vector<int32_t Edge::*>;

// Such as "n/a" or "Total".
void refuse_lone_word(const Table& table, const std::vector<Edge>& edges, const Ends& ends,
                      const Numbering& nodes) {
  constexpr int64_t kFewestNodes = 4;
  const std::vector<std::string>& ids = nodes.names();
  const auto word = std::ranges::find_if_not(ids, internal::is_number);
  if (nodes.size() < kFewestNodes || word == ids.end() ||
      !std::all_of(word + 1, ids.end(), internal::is_number))
    return;
  const auto first = std::ranges::find_if(edges, [&](const Edge& edge) {
    return std::ranges::any_of(ends, [&](auto end) { return edge.*end == word - ids.begin(); });
  });
  table.fail_at(first == edges.end() ? 0 : first->line,
                fmt::format("{} is the one id that is not a number; if it is a node, give the ids",
                            excerpt(*word)));
}

// Checks the ids that the file has added to a set, and puts those that it alone gave in order.
void settle(const Table& table, NodeSet& set, std::vector<Edge>& edges, const Ends& ends) {
  if (set.nodes.size() > set.given)
    internal::within(table.path(), [&] { set.nodes.refuse_respellings(); });
  if (set.is_given) return;
  refuse_lone_word(table, edges, ends, set.nodes);
  const std::vector<int32_t> renumbered = set.nodes.sort(/*words_too=*/false);
  for (Edge& edge : edges) {
    for (const auto end : ends) edge.*end = renumbered[edge.*end];
  }
}

Tensor triples_of(Lines& lines) {
  const std::vector<int32_t> renumbered = lines.relations.sort(/*words_too=*/true);
  Tensor triples = empty({std::ssize(lines.edges), 3}, DType::i64);
  for (auto* to = triples.mutable_data<int64_t>(kOwn); const Edge& edge : lines.edges)
    to = std::ranges::copy(std::array{edge.source, renumbered[edge.relation], edge.target}, to).out;
  return triples;
}

// Each follows its original, so that both directions meet their repeats in the file's order.
std::vector<Edge> with_reverses(const std::vector<Edge>& edges) {
  std::vector<Edge> both;
  both.reserve(2 * edges.size());
  for (const Edge& edge : edges) {
    both.push_back(edge);
    if (edge.source != edge.target)
      both.push_back({edge.target, edge.source, edge.relation, edge.weight, edge.line});
  }
  return both;
}

Tensor adjacency_of(const Table& table, const std::vector<Edge>& edges,
                    const std::vector<std::string>& ids, RepeatedEdge repeated) {
  const auto list = [&](int32_t Edge::* end) {
    return plans::generate<int32_t>(std::ssize(edges), [&](int64_t i) { return edges[i].*end; });
  };
  const plans::Placement plan = plans::merge_duplicates({std::ssize(ids), std::ssize(ids)},
                                                        {list(&Edge::target), list(&Edge::source)});
  const auto place = [&](size_t i) {
    return plan.targets.defined() ? static_cast<size_t>(plan.targets.data()[i]) : i;
  };
  // A float stops counting at 2^24. No weight is NaN, so that marks an entry not yet met.
  std::vector<double> weights(plan.pattern->nnz(), NAN);
  for (size_t i = 0; i < edges.size(); ++i) {
    const Edge& edge = edges[i];
    double& weight = weights[place(i)];
    if (std::isnan(weight) || repeated == RepeatedEdge::last) {
      weight = edge.weight;
    } else if (repeated == RepeatedEdge::sum) {
      weight += edge.weight;
      if (std::abs(weight) > std::numeric_limits<float>::max())
        table.fail_at(edge.line, "the sum of this edge's weights does not fit in f32");
    } else if (repeated == RepeatedEdge::max) {
      weight = std::max<double>(weight, edge.weight);
    } else if (repeated == RepeatedEdge::error) {
      size_t first = 0;
      while (place(first) != place(i)) ++first;
      const bool differs = edges[first].relation != edge.relation;
      table.fail_at(
          edge.line,
          fmt::format("the edge from {} to {} repeats that of line {}{}", excerpt(ids[edge.source]),
                      excerpt(ids[edge.target]), edges[first].line,
                      differs ? " with another relation; choose a RepeatedEdge that keeps one "
                                "weight, and take each line from triples"
                              : ""));
    }
  }
  const Tensor values = empty({std::ssize(weights)}, DType::f32);
  std::ranges::copy(weights, values.mutable_data<float>(kOwn));
  return Tensor::sparse(plan.pattern, Layout::csr, DType::i64, values);
}

}  // namespace

EdgeList read_edge_list(const std::filesystem::path& path, Direction direction,
                        RepeatedEdge repeated, const EdgeListOptions& options) {
  const bool gives_a_side = options.source_ids || options.target_ids;
  if (options.ids && options.two_sided.value_or(gives_a_side))
    internal::refuse("read_edge_list: two sides take source_ids and target_ids, not ids");
  if (gives_a_side && options.two_sided == false)
    internal::refuse("read_edge_list: source_ids and target_ids need two sides");
  NodeSet sources = options.ids ? NodeSet("read_edge_list: ids", options.ids)
                                : NodeSet("read_edge_list: source_ids", options.source_ids);
  NodeSet targets("read_edge_list: target_ids", options.target_ids);
  internal::Clues clues = internal::edge_clues(options);
  if (sources.is_given || targets.is_given) {
    clues.is_id = [&](std::string_view cell) {
      return sources.nodes.find(cell) || targets.nodes.find(cell);
    };
    clues.has_all_ids = options.unknown != UnknownNode::add_node;
  }
  Table table(path, options.table, clues);
  const internal::EdgeColumns columns = internal::choose_edge_columns(table, options);
  Lines lines =
      read_lines(table, columns, options.unknown, sources, columns.two_sided ? targets : sources);
  std::vector<Edge>& edges = lines.edges;

  EdgeList list = {.adjacency = {}, .ids = {}, .skipped = lines.skipped};
  if (columns.two_sided) {
    add_unlisted_nodes(table, lines, sources, targets);
    settle(table, sources, edges, {&Edge::source});
    settle(table, targets, edges, {&Edge::target});
    if (sources.nodes.size() + targets.nodes.size() > kMaxSparseSize)
      table.fail_at(0, fmt::format("there are more than {} nodes", kMaxSparseSize));
    for (Edge& edge : edges) edge.target += static_cast<int32_t>(sources.nodes.size());
    list.source_ids = sources.nodes.names();
    list.target_ids = targets.nodes.names();
  } else {
    settle(table, sources, edges, {&Edge::source, &Edge::target});
  }
  list.ids = sources.nodes.names();
  list.ids.append_range(list.target_ids);
  if (columns.relation) {
    list.triples = triples_of(lines);
    list.relations = lines.relations.names();
  }
  if (direction == Direction::undirected) edges = with_reverses(edges);
  list.adjacency = adjacency_of(table, edges, list.ids, repeated);
  if (columns.two_sided) {
    const int64_t split = sources.nodes.size();
    const Tensor into_targets = slice(list.adjacency, 0, split, std::ssize(list.ids));
    list.interactions = slice(transpose(into_targets), 0, 0, split);
  }
  return list;
}

}  // namespace tulle::io
