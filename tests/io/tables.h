#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "tests/support/fixtures.h"

// Tables read from text, and shown as text.
namespace tulle::test {

using Strings = std::vector<std::string>;

inline io::EdgeList edge_list(const std::string& text, const io::EdgeListOptions& options = {},
                              io::Direction direction = io::Direction::directed,
                              io::RepeatedEdge repeated = io::RepeatedEdge::error) {
  return io::read_edge_list(write_file("e.csv", text), direction, repeated, options);
}

/// Each entry as "source>target:weight", by target.
inline std::string edges(const std::string& text, const io::EdgeListOptions& options = {},
                         io::Direction direction = io::Direction::directed,
                         io::RepeatedEdge repeated = io::RepeatedEdge::error) {
  const io::EdgeList graph = edge_list(text, options, direction, repeated);
  const Integers places = integers(graph.adjacency.indices());
  const Doubles weights = numbers(graph.adjacency);
  Strings listed;
  for (size_t i = 0; i < weights.size(); ++i) {
    listed.push_back(fmt::format("{}>{}:{}", graph.ids[places[weights.size() + i]],
                                 graph.ids[places[i]], weights[i]));
  }
  return fmt::format("{}", fmt::join(listed, " "));
}

inline io::NodeTable table(const std::string& text,
                           const io::NodeTableOptions& options = {.label = "label"}) {
  return io::read_node_table(write_file("n.csv", text), options);
}

/// The ids, the features' names, the features, the classes and the labels.
inline std::string nodes(const std::string& text,
                         const io::NodeTableOptions& options = {.label = "label"}) {
  const io::NodeTable read = table(text, options);
  return fmt::format("{} {} {} {} {}", fmt::join(read.ids, "|"), fmt::join(read.feature_names, "|"),
                     numbers(read.features), fmt::join(read.classes, "|"), integers(read.labels));
}

}  // namespace tulle::test
