#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "tulle/io/internal/table/dialects.h"
#include "tulle/io/internal/table/rows.h"
#include "tulle/io/table_options.h"

// Working out from a table's first rows how it is laid out.
namespace tulle::io::internal {

/// What a reader knows about its own kind of table.
struct Clues {
  /// Whether a row names the columns that the reader looks for.
  std::function<bool(const Row&)> is_header;
  /// Whether a row has words that are usual in a header, but could be data too.
  std::function<bool(const Row&)> may_be_header = [](const Row&) { return false; };
  /// Whether a cell is a node's id. Empty if the nodes are not known yet.
  std::function<bool(std::string_view)> is_id = {};
  /// Whether `is_id` knows every node, so that a row with none is no data.
  bool has_all_ids = false;
};

struct Survey {
  RowReader data;  ///< At the first row of data.
  std::optional<Row> header;
  /// Up to the last that holds anything.
  size_t columns;
  Preamble preamble = {};
};

/// Throws "path:line: cause" where the text leaves the layout open.
Survey survey(const std::string& path, std::string_view text, const TableOptions& options,
              const Clues& clues);

}  // namespace tulle::io::internal
