#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tulle/core/tensor.h"
#include "tulle/io/table_options.h"

namespace tulle::io {

/// Columns go by name: the same letters, or failing that, the same in another case.
struct NodeTableOptions {
  /// Unset, it is the column called id or the like, or else the first, if it holds ids.
  std::string id = {};
  /// Unset, there are no labels.
  std::string label = {};
  /// Whether a table without that column is read as if each label were empty.
  bool label_may_be_absent = false;
  /// The classes, in order. Any other label throws. Unset, they are the labels that occur, sorted.
  std::optional<std::vector<std::string>> classes = {};
  /// Words that mean no label, as an empty cell does. Unset, "NA" and the like throw.
  std::optional<std::vector<std::string>> unlabelled = {};
  /// The features, in order. Unset, they are all columns but the id, the label and those ignored.
  std::optional<std::vector<std::string>> features = {};
  std::vector<std::string> ignored = {};
  /// Stands for a feature that is blank or no finite number, which otherwise throws. It may be NaN.
  std::optional<float> fill = {};
  TableOptions table = {};
  /// False says that no column holds ids, so that the rows are nodes "0", "1", ... Unset, the first
  /// column's cells show it.
  std::optional<bool> has_ids = {};
};

/// A table's nodes, with their features and labels.
struct NodeTable {
  /// In the file's order.
  std::vector<std::string> ids;
  /// The name of the column that they came from, if any.
  std::string id_name;
  std::vector<std::string> feature_names;
  /// f32 [nodes, features].
  Tensor features;
  std::vector<std::string> classes;
  /// i64 [nodes]: a place in `classes`, or -1.
  Tensor labels;
  /// Cells that `fill` stood in for.
  int64_t filled = 0;
};

/// Reads a table with a node a line: CSV, TSV or with spaces, plain or gzip. A malformed or
/// ambiguous file throws "path:line: cause".
NodeTable read_node_table(const std::filesystem::path& path, const NodeTableOptions& options = {});

}  // namespace tulle::io
