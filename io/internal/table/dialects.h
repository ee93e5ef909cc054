#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What the tables of particular sources say about themselves.
namespace tulle::io::internal {

/// A column's name as Neo4j's importer has it: "age:int", ":TYPE" or "film:END_ID(Movie)".
struct TypedName {
  std::string name;
  /// Folded, such as "int" or "endid". Empty if this is no such name.
  std::string type;
  /// The set of nodes that an id is from.
  std::string id_space;
};
TypedName typed_name(std::string_view column);

/// What the comments above a table say. KONECT's are "% bip unweighted" and "% 4 3 2".
struct Preamble {
  /// Its columns are then the two ends, a weight and a time.
  bool is_konect = false;
  bool is_bipartite = false;
  /// KONECT's counts of edges, sources and targets, or nothing.
  std::vector<int64_t> counts;
};
Preamble preamble_of(std::string_view text);

}  // namespace tulle::io::internal
