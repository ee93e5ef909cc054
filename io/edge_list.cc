#include "tulle/io/edge_list.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <tuple>

#include "tulle/core/plans/arrange.h"
#include "tulle/core/plans/arrays.h"
#include "tulle/io/internal/table/cells.h"
#include "tulle/io/internal/table/numbering.h"
#include "tulle/io/internal/table/table.h"
#include "tulle/ops/create.h"

namespace tulle::io {

using namespace tulle::internal;

namespace {

using internal::excerpt;
using internal::Numbering;
using internal::Table;

constexpr auto kSourceNames =
    std::to_array<std::string_view>({"source", "src", "from", "sourceid", "srcid", "fromid",
                                     "sourcenode", "fromnode", "fromnodeid"});
constexpr auto kTargetNames =
    std::to_array<std::string_view>({"target", "dst", "to", "destination", "dest", "targetid",
                                     "dstid", "toid", "targetnode", "tonode", "tonodeid"});
constexpr auto kWeightNames = std::to_array<std::string_view>({"weight", "weights", "edgeweight"});

// Names that go together come first, since a column called source may also say where an edge was
// found.
constexpr auto kEndNames =
    std::to_array<std::array<std::string_view, 2>>({{"source", "target"},
                                                    {"src", "dst"},
                                                    {"from", "to"},
                                                    {"sourceid", "targetid"},
                                                    {"fromid", "toid"},
                                                    {"fromnodeid", "tonodeid"}});
// pandas and R leave theirs without a name.
constexpr auto kRowNumberNames =
    std::to_array<std::string_view>({"edge", "edgeid", "eid", "index"});

bool starts_with_row_numbers(const Table& table) {
  const std::vector<std::string>& names = table.names();
  return names.size() > 2 && (names[0].empty() || internal::is_among(names[0], kRowNumberNames));
}

struct Edge {
  int32_t source;
  int32_t target;
  float weight;
  int64_t line;
};

struct Columns {
  size_t source;
  size_t target;
  std::optional<size_t> weight;
};

bool names_the_ends(const internal::Row& row, const EdgeListOptions& options) {
  const auto has = [&](const std::string& given, std::span<const std::string_view> usual) {
    if (internal::is_number(given)) return false;
    const std::string wanted = internal::folded(given);
    return std::ranges::any_of(row.cells, [&](const std::string& cell) {
      return given.empty() ? internal::is_among(cell, usual) : internal::folded(cell) == wanted;
    });
  };
  return has(options.source, kSourceNames) && has(options.target, kTargetNames);
}

// A column of numbers may as well be times or types, so it is never taken or left on a guess.
std::optional<size_t> find_weight(const Table& table, size_t source, size_t target) {
  const std::optional<size_t> named = table.usual_column(kWeightNames);
  if (named && named != source && named != target) return named;
  const std::vector<std::string>& names = table.names();
  const std::vector<std::string> first = table.first_cells();
  for (size_t column = 0; column < names.size(); ++column) {
    if (column == source || column == target || (column == 0 && starts_with_row_numbers(table)))
      continue;
    if (table.has_header() && !internal::is_number(first[column])) continue;
    constexpr double kEarliestTime = 1e8;  // In seconds from 1970.
    const bool may_be_time = internal::number_in(first[column], '.') >= kEarliestTime;
    if (!table.has_header() && names.size() == 3 && !may_be_time) return column;
    table.fail("column {} may or may not hold weights; set the weight option, or turn weights off",
               excerpt(names[column]));
  }
  return std::nullopt;
}

Columns choose_columns(const Table& table, const EdgeListOptions& options) {
  const std::vector<std::string>& names = table.names();
  if (names.size() < 2) {
    table.fail("an edge needs two columns, and there is one; set the delimiter option if need be");
  }
  std::optional<size_t> source =
      options.source.empty() ? table.usual_column(kSourceNames) : table.column(options.source);
  std::optional<size_t> target =
      options.target.empty() ? table.usual_column(kTargetNames) : table.column(options.target);
  for (const auto& [from, to] : kEndNames | std::views::reverse) {
    const auto named =
        std::pair(table.find_column(std::string(from)), table.find_column(std::string(to)));
    if (named.first && named.second && options.source.empty() && options.target.empty())
      std::tie(source, target) = named;
  }
  std::optional<size_t> weight;
  if (options.weighted && !options.weight.empty()) weight = table.column(options.weight);

  const std::optional<size_t> not_an_end = weight ? weight : table.usual_column(kWeightNames);
  size_t next = starts_with_row_numbers(table) ? 1 : 0;
  if (source.has_value() != target.has_value() && names.size() > 2 + next + (not_an_end ? 1 : 0)) {
    table.fail("only one end of an edge is named; set the source and the target options");
  }
  const auto first_free = [&] {
    while (next == source || next == target || next == not_an_end) ++next;
    if (next >= names.size()) table.fail("an edge needs two columns besides its weight");
    return next++;
  };
  Columns columns = {source ? *source : first_free(), target ? *target : first_free(), weight};
  if (columns.source == columns.target || weight == columns.source || weight == columns.target)
    table.fail("the source, the target and the weight need a column each");
  if (options.weighted && !weight)
    columns.weight = find_weight(table, columns.source, columns.target);
  return columns;
}

std::vector<Edge> read_edges(Table& table, const EdgeListOptions& options, Numbering& nodes,
                             int64_t& skipped) {
  const Columns columns = choose_columns(table, options);
  if (columns.weight) table.expect_numbers({*columns.weight});
  const bool adds = !options.ids || options.unknown == UnknownNode::add_node;
  const auto node = [&](size_t column) {
    const std::string& id = table.id(column);
    const std::optional<int32_t> number = adds ? nodes.add(id) : nodes.find(id);
    if (!number && options.unknown == UnknownNode::error)
      table.fail("{} is not among the nodes; add it, or give a policy for unknown nodes",
                 excerpt(id));
    return number;
  };
  std::vector<Edge> edges;
  while (table.next()) {
    const std::optional<int32_t> source = node(columns.source);
    const std::optional<int32_t> target = node(columns.target);
    float weight = 1;
    if (columns.weight) {
      const std::optional<float> number = table.number(*columns.weight);
      if (!number) table.fail("the edge has no weight: {}", table.why_no_number(*columns.weight));
      weight = *number;
    }
    if (source && target) {
      edges.push_back({*source, *target, weight, table.line()});
    } else {
      ++skipped;
    }
  }
  return edges;
}

// Such as "n/a" or "Total".
void refuse_lone_word(const Table& table, const std::vector<Edge>& edges, const Numbering& nodes) {
  constexpr int64_t kFewestNodes = 4;
  const std::vector<std::string>& ids = nodes.names();
  const auto word = std::ranges::find_if_not(ids, internal::is_number);
  if (nodes.size() < kFewestNodes || word == ids.end() ||
      !std::all_of(word + 1, ids.end(), internal::is_number))
    return;
  const auto first = std::ranges::find_if(edges, [node = word - ids.begin()](const Edge& edge) {
    return edge.source == node || edge.target == node;
  });
  table.fail_at(first->line,
                fmt::format("{} is the one id that is not a number; if it is a node, give the ids",
                            excerpt(*word)));
}

// Each follows its original, so that both directions meet their repeats in the file's order.
std::vector<Edge> with_reverses(const std::vector<Edge>& edges) {
  std::vector<Edge> both;
  both.reserve(2 * edges.size());
  for (const Edge& edge : edges) {
    both.push_back(edge);
    if (edge.source != edge.target)
      both.push_back({edge.target, edge.source, edge.weight, edge.line});
  }
  return both;
}

Tensor adjacency_of(const Table& table, const std::vector<Edge>& edges, const Numbering& nodes,
                    RepeatedEdge repeated) {
  const auto list = [&](int32_t Edge::* end) {
    return plans::generate<int32_t>(std::ssize(edges), [&](int64_t i) { return edges[i].*end; });
  };
  const plans::Placement plan = plans::merge_duplicates({nodes.size(), nodes.size()},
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
      table.fail_at(edge.line, fmt::format("the edge from {} to {} repeats that of line {}",
                                           excerpt(nodes.names()[edge.source]),
                                           excerpt(nodes.names()[edge.target]), edges[first].line));
    }
  }
  const Tensor values = empty({std::ssize(weights)}, DType::f32);
  std::ranges::copy(weights, values.mutable_data<float>());
  return Tensor::sparse(plan.pattern, Layout::csr, DType::i64, values);
}

}  // namespace

EdgeList read_edge_list(const std::filesystem::path& path, Direction direction,
                        RepeatedEdge repeated, const EdgeListOptions& options) {
  Numbering nodes;
  internal::Clues clues = {[&](const internal::Row& row) { return names_the_ends(row, options); }};
  if (options.ids) {
    const std::vector<std::string>& ids = *options.ids;
    nodes = internal::within("read_edge_list: ids", [&] { return Numbering(ids); });
    clues.is_id = [&](std::string_view cell) { return nodes.find(cell).has_value(); };
    clues.has_all_ids = options.unknown != UnknownNode::add_node;
  }
  Table table(path, options.table, clues);
  const int64_t given = nodes.size();
  int64_t skipped = 0;
  std::vector<Edge> edges = read_edges(table, options, nodes, skipped);
  if (nodes.size() > given) internal::within(path.string(), [&] { nodes.refuse_respellings(); });
  if (!options.ids) {
    refuse_lone_word(table, edges, nodes);
    const std::vector<int32_t> renumbered = nodes.sort(/*words_too=*/false);
    for (Edge& edge : edges) {
      edge.source = renumbered[edge.source];
      edge.target = renumbered[edge.target];
    }
  }
  if (direction == Direction::undirected) edges = with_reverses(edges);
  return {adjacency_of(table, edges, nodes, repeated), nodes.names(), skipped};
}

}  // namespace tulle::io
