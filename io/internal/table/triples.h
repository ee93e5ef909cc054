#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "tulle/io/internal/table/table.h"

namespace tulle::io::internal {

/// Which of three columns holds the relation of a triple, as their cells show.
enum class RelationPlace : uint8_t {
  none,  ///< They are two ends and something else, such as a weight.
  middle,
  last,
  maybe_middle,
  no_sign,  ///< The third holds names, and nothing sets any column apart.
};

RelationPlace find_relation(const Table& table, const std::array<size_t, 3>& columns);

/// Whether a cell could name a node or a relation, unlike "3", "5%", "2019-01-01", "TRUE" or "NA".
bool is_name(std::string_view cell);

}  // namespace tulle::io::internal
