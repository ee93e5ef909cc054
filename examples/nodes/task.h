#pragma once

#include <string>
#include <vector>

#include "examples/common/node_dataset.h"
#include "examples/nodes/source.h"

namespace examples {

/// What a model was trained on, and so what it needs of new files.
struct Schema {
  int64_t features = 0;
  std::vector<std::string> classes;
  /// The rest is for tables alone.
  Meaning meaning = {};
  std::vector<std::string> columns = {};
  std::vector<double> centres = {};
  std::vector<double> scales = {};
};

/// A graph to classify, under the user's own names.
struct Task {
  /// Tables get their columns standardized, and their labelled nodes split 60:20:20 within each
  /// class.
  static Task for_training(const Source& source);
  /// Tables are read as the schema says, and all their labelled nodes, if any, are the test split.
  static Task for_scoring(Source source, const Schema& schema);

  /// Changes if the graph, the features, the labels or the splits do.
  uint32_t fingerprint() const;

  NodeDataset data;
  Schema schema;
  std::string id_name;
  std::vector<std::string> ids;
};

}  // namespace examples
