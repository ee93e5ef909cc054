#pragma once

#include <cstddef>
#include <optional>

#include "tulle/io/edge_list.h"
#include "tulle/io/internal/table/table.h"

// Working out what the columns of an edge list mean.
namespace tulle::io::internal {

struct EdgeColumns {
  size_t source = 0;
  size_t target = 0;
  std::optional<size_t> weight;
  std::optional<size_t> relation;
  bool two_sided = false;
};

/// How to tell an edge list's header. They refer to `options`.
Clues edge_clues(const EdgeListOptions& options);

/// Throws where the file leaves it open.
EdgeColumns choose_edge_columns(const Table& table, const EdgeListOptions& options);

}  // namespace tulle::io::internal
