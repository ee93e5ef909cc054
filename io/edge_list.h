#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tulle/core/tensor.h"
#include "tulle/io/table_options.h"

namespace tulle::io {

/// An undirected edge is stored both ways, and "b a" repeats "a b".
enum class Direction : uint8_t { directed, undirected };

/// What weight an edge gets if it is listed more than once.
enum class RepeatedEdge : uint8_t { error, first, last, sum, max };

/// What becomes of an edge with an end that is not among the given ids.
enum class UnknownNode : uint8_t { error, skip_edge, add_node };

/// How an edge list is laid out and read.
struct EdgeListOptions {
  /// The nodes, in order, such as a node table's. Unset, they are those that the file names: in
  /// order of value if all are integers, and otherwise as they appear.
  std::optional<std::vector<std::string>> ids = {};
  UnknownNode unknown = UnknownNode::error;
  /// Columns, by name. Unset, the ends are those called source and target or the like, or else the
  /// first two that hold no relation. The weight is the one called weight or rating, or the third
  /// of three that have no names.
  std::string source = {};
  std::string target = {};
  std::string weight = {};
  /// False gives each line a weight of 1, whatever other columns there are.
  bool weighted = true;
  TableOptions table = {};
  /// The column that holds a triple's relation. Unset, its name or its cells show it.
  std::string relation = {};
  /// Whether sources and targets are two sets of nodes, such as users and items, so that an id in
  /// both columns is two nodes. Unset, it is as the file's header or comments say.
  std::optional<bool> two_sided = {};
  /// In place of `ids`, for either side of such a list.
  std::optional<std::vector<std::string>> source_ids = {};
  std::optional<std::vector<std::string>> target_ids = {};
};

/// A graph, and the names of its nodes.
struct EdgeList {
  /// CSR f32 [nodes, nodes]. An edge from s to t is entry (t, s).
  Tensor adjacency;
  /// Node i's id. Of two sides, the sources come first.
  std::vector<std::string> ids;
  /// Lines that UnknownNode::skip_edge left out.
  int64_t skipped = 0;

  /// Only with two sides: CSR f32 [sources, targets], and the ids of its rows and of its columns.
  Tensor interactions = {};
  std::vector<std::string> source_ids = {};
  std::vector<std::string> target_ids = {};

  /// Only with a column of relations: i64 [lines, 3] of source, relation and target, in the file's
  /// order, and the names of the relations, sorted.
  Tensor triples = {};
  std::vector<std::string> relations = {};
};

/// Reads a table with an edge a line: CSV, TSV or with spaces, plain or gzip. A malformed or
/// ambiguous file throws "path:line: cause".
EdgeList read_edge_list(const std::filesystem::path& path, Direction direction,
                        RepeatedEdge repeated, const EdgeListOptions& options = {});

}  // namespace tulle::io
