#include "tulle/io/node_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <ranges>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "tulle/io/internal/fields.h"
#include "tulle/io/internal/table/cells.h"
#include "tulle/io/internal/table/dialects.h"
#include "tulle/io/internal/table/numbering.h"
#include "tulle/io/internal/table/table.h"
#include "tulle/ops/create.h"

namespace tulle::io {
namespace {

using internal::excerpt;
using internal::Numbering;
using internal::Table;

constexpr auto kIdNames = std::to_array<std::string_view>({"id", "nodeid", "node"});

constexpr auto kSummaryNames = std::to_array<std::string_view>(
    {"total", "totals", "grandtotal", "sum", "average", "mean", "summe", "gesamt", "totale"});

struct Columns {
  std::optional<size_t> id;
  std::optional<size_t> label;
  std::vector<size_t> features;
};

internal::Clues clues_for(const NodeTableOptions& options) {
  std::vector<std::string> wanted = options.features.value_or(std::vector<std::string>());
  wanted.insert(wanted.end(), {options.id, options.label});
  std::unordered_set<std::string> names(kIdNames.begin(), kIdNames.end());
  for (const std::string& name : wanted) {
    if (!internal::is_number(name)) names.insert(internal::folded(name));
  }
  names.erase("");
  return {[names](const internal::Row& row) {
    return std::ranges::any_of(row.cells, [&](const std::string& cell) {
      return names.contains(internal::folded(cell)) || internal::typed_name(cell).type == "id";
    });
  }};
}

// Such as "paper_id" and "paperId", but not "lipid".
bool is_called_an_id(std::string_view name) {
  return std::ranges::any_of(std::array{"_id", " id", "-id", ".id", "Id", "ID"},
                             [&](const char* ending) { return name.ends_with(ending); });
}

constexpr auto kMeasureNames = std::to_array<std::string_view>(
    {"age",  "height", "weight", "width",  "length", "size",     "count",
     "year", "price",  "income", "amount", "score",  "value",    "degree",
     "x",    "x0",     "x1",     "f0",     "f1",     "feature0", "feature1"});

// Ids are names or whole numbers that differ. Features have fractions, or take a few values.
bool first_column_holds_ids(const Table& table) {
  std::vector<std::string> cells = table.sample(0);
  std::erase_if(
      cells, [](const std::string& cell) { return cell.empty() || internal::means_missing(cell); });
  const size_t words = std::erase_if(cells, [](const std::string& cell) {
    return !internal::is_number(cell) && !internal::truth_in(cell);
  });
  const auto is_padded = [](const std::string& cell) {
    return cell.size() > 1 && cell[0] == '0' && cell[1] >= '0' && cell[1] <= '9';
  };
  if (words >= cells.size() || std::ranges::any_of(cells, is_padded)) return true;
  const auto has_fraction = [](const std::string& cell) {
    return std::ranges::none_of(std::array{'.', ','}, [&](char mark) {
      const std::optional<double> value = internal::number_in(cell, mark);
      return value && *value == std::trunc(*value);
    });
  };
  const size_t distinct = std::unordered_set<std::string>(std::from_range, cells).size();
  if (2 * distinct < cells.size() || internal::is_among(table.names()[0], kMeasureNames))
    return false;
  // NumPy writes row numbers as floats, and arXiv's ids look like 2101.00042.
  const auto is_float = [](const std::string& cell) { return cell.contains('.'); };
  const auto is_like_arxiv = [](const std::string& cell) {
    return cell.find('.') == 4 && (cell.size() == 9 || cell.size() == 10);
  };
  if (std::ranges::any_of(cells, has_fraction)) {
    if (!std::ranges::all_of(cells, is_like_arxiv)) return false;
  } else {
    const auto counts_up = [](const std::string& a, const std::string& b) {
      return internal::number_in(a, '.').value_or(NAN) + 1 == internal::number_in(b, '.');
    };
    if (!std::ranges::all_of(cells, is_float) ||
        std::ranges::all_of(cells | std::views::pairwise_transform(counts_up), std::identity()))
      return true;
  }
  table.fail("column {} may hold ids or a feature; set the has_ids option",
             excerpt(table.names()[0]));
}

std::optional<size_t> find_id_column(const Table& table, const NodeTableOptions& options) {
  if (!options.id.empty()) return table.column(options.id);
  if (options.has_ids == false) return std::nullopt;
  if (const std::optional<size_t> typed = table.column_of_type("id")) return typed;
  if (const std::optional<size_t> named = table.usual_column(kIdNames)) return named;
  const std::string& name = table.names()[0];
  if (options.has_ids || name.empty()) return 0;
  const auto is_first = [&](const std::string& wanted) {
    return !wanted.empty() && table.find_column(wanted) == 0UZ;
  };
  if (is_first(options.label) ||
      (options.features && std::ranges::any_of(*options.features, is_first)))
    return std::nullopt;
  return is_called_an_id(name) || first_column_holds_ids(table) ? std::optional(0UZ) : std::nullopt;
}

Columns choose_columns(const Table& table, const NodeTableOptions& options) {
  const std::vector<std::string>& names = table.names();
  std::vector<bool> is_taken(names.size());
  const auto take = [&](size_t column) {
    if (is_taken[column])
      table.fail("column {} can be only one of the id, the label and a feature",
                 excerpt(names[column]));
    is_taken[column] = true;
    return column;
  };
  Columns columns;
  columns.id = find_id_column(table, options).transform(take);
  if (!options.label.empty() && (!options.label_may_be_absent || table.find_column(options.label)))
    columns.label = take(table.column(options.label));
  if (options.features) {
    for (const std::string& name : *options.features)
      columns.features.push_back(take(table.column(name)));
    return columns;
  }
  for (const std::string& name : options.ignored) is_taken[table.column(name)] = true;
  const std::vector<std::string> first = table.first_cells();
  for (size_t column = 0; column < names.size(); ++column) {
    const std::string type = internal::typed_name(names[column]).type;
    if (is_taken[column] || type == "ignore" || type == "label") continue;
    // pandas and R number the rows, in a first column with no name.
    if (names[column].empty() && (column == 0 || first[column].empty())) continue;
    if (names[column].empty()) table.fail("column {} has values but no name", column + 1);
    columns.features.push_back(table.column(names[column]));  // Which refuses a repeated name.
  }
  return columns;
}

int64_t read_label(const Table& table, const std::string& word, const NodeTableOptions& options,
                   Numbering& classes) {
  if (word.empty() || (options.unlabelled && std::ranges::contains(*options.unlabelled, word)))
    return -1;
  if (const std::optional<int32_t> known = classes.find(word)) return *known;
  if (!options.unlabelled && internal::means_missing(word)) {
    table.fail(
        "the label {} may be a class or mean none; empty the cell, or set the unlabelled option",
        excerpt(word));
  }
  if (options.classes)
    table.fail("the label {} is not one of the {} classes", excerpt(word), classes.size());
  return classes.add(word);
}

// "Cat", "cat" and "cat." are seldom meant as three classes, though "a" and "A" may be two.
void refuse_near_twins(const Numbering& classes) {
  std::unordered_map<std::string, std::string_view> seen;
  for (const std::string& name : classes.names()) {
    if (name.size() == 1) continue;
    std::string key = internal::lower_case(name);
    if (key.ends_with('.')) key.pop_back();
    if (const auto [twin, is_new] = seen.emplace(key, name); !is_new) {
      internal::refuse("both {} and {} occur; spell them alike, or give the classes",
                       excerpt(twin->second), excerpt(name));
    }
  }
}

void refuse_summary_rows(const Table& table, const std::vector<std::string>& ids,
                         const std::vector<int64_t>& labels, const std::vector<int64_t>& lines) {
  constexpr size_t kMostSummaryRows = 8;
  for (size_t back = 1; back <= std::min(kMostSummaryRows, ids.size()); ++back) {
    const size_t row = ids.size() - back;
    if (labels[row] >= 0) return;
    if (!internal::is_among(ids[row], kSummaryNames)) continue;
    table.fail_at(
        lines[row],
        fmt::format("{} may sum up the table; delete the row, or move it up if it is a node",
                    excerpt(ids[row])));
  }
}

// Rows that are numbered, by the reader or in a first column with no name, may have ids of their
// own among the features.
void refuse_other_ids(const Table& table, const Columns& columns,
                      const std::vector<float>& features, size_t rows) {
  constexpr float kLargestExact = 1 << 24;
  for (size_t i = 0; i < columns.features.size() && rows > 2; ++i) {
    const std::string& name = table.names()[columns.features[i]];
    if (!columns.id && !is_called_an_id(name)) continue;
    std::unordered_set<float> seen;
    size_t row = 0;
    for (; row < rows; ++row) {
      const float value = features[row * columns.features.size() + i];
      if (value != std::trunc(value) || (value < kLargestExact && !seen.insert(value).second))
        break;
    }
    if (row < rows) continue;
    table.fail_at(
        0, columns.id ? fmt::format("either the first column or {} may hold the ids; set the id "
                                    "option, or call the first column id",
                                    excerpt(name))
                      : fmt::format("{} may hold the ids; set the id option, or has_ids to false",
                                    excerpt(name)));
  }
}

}  // namespace

NodeTable read_node_table(const std::filesystem::path& path, const NodeTableOptions& options) {
  Numbering classes = internal::within("read_node_table: classes", [&] {
    return Numbering(options.classes.value_or(std::vector<std::string>()));
  });
  if (!options.id.empty() && options.has_ids == false)
    internal::refuse("read_node_table: the id option names a column, but has_ids is false");
  Table table(path, options.table, clues_for(options));
  const Columns columns = choose_columns(table, options);
  table.expect_numbers(columns.features);

  NodeTable result;
  Numbering nodes;
  std::vector<int64_t> lines;
  std::vector<int64_t> labels;
  std::vector<float> features;
  const std::vector<std::string> first_cells = table.first_cells();
  std::vector<bool> has_number(first_cells.size());
  while (table.next()) {
    const std::string id = columns.id ? table.id(*columns.id) : std::to_string(lines.size());
    if (const int32_t node = nodes.add(id); node < std::ssize(lines)) {
      table.fail("the id {} is on line {} too{}", excerpt(id), lines[node],
                 internal::is_number(id) ? "; if no column holds ids, set has_ids to false" : "");
    }
    lines.push_back(table.line());
    labels.push_back(columns.label ? read_label(table, table.cell(*columns.label), options, classes)
                                   : -1);
    for (const size_t column : columns.features) {
      std::optional<float> value = table.number(column);
      if (value) {
        has_number[column] = true;
      } else {
        value = options.fill;
        ++result.filled;
      }
      if (!value)
        table.fail("{}; ignore the column, or give a fill value", table.why_no_number(column));
      features.push_back(*value);
    }
  }
  if (lines.empty()) table.fail_at(0, "the table has no rows");
  refuse_summary_rows(table, nodes.names(), labels, lines);
  if (options.id.empty() && (columns.id ? table.names()[*columns.id].empty() : !options.has_ids))
    refuse_other_ids(table, columns, features, lines.size());
  for (const size_t column : columns.features) {
    // A fill value would make a constant of it.
    if (has_number[column] || first_cells[column].empty() ||
        internal::means_missing(first_cells[column]))
      continue;
    table.fail_at(
        0,
        fmt::format(
            "column {} has text, such as {}, and no number; ignore it, or save it as plain numbers",
            excerpt(table.names()[column]), excerpt(first_cells[column])));
  }
  if (!options.classes) {
    internal::within(path.string() + ": labels", [&] {
      classes.refuse_respellings();
      refuse_near_twins(classes);
    });
    const std::vector<int32_t> renumbered = classes.sort(/*words_too=*/true);
    for (int64_t& label : labels) label = label < 0 ? -1 : renumbered[label];
  }

  result.ids = nodes.names();
  if (columns.id) result.id_name = table.names()[*columns.id];
  for (const size_t column : columns.features)
    result.feature_names.push_back(table.names()[column]);
  result.features = tensor<float>({nodes.size(), std::ssize(columns.features)}, features);
  result.classes = classes.names();
  result.labels = tensor<int64_t>({nodes.size()}, labels);
  return result;
}

}  // namespace tulle::io
