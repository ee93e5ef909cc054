#include "tulle/io/internal/table/table.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <tuple>

#include "tulle/io/internal/table/cells.h"
#include "tulle/io/internal/table/decode.h"

namespace tulle::io::internal {
namespace {

char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

// The decimal mark, if the cell is a number with one and not with the other.
std::optional<char> mark_shown_by(const std::string& cell) {
  const bool with_point = number_in(cell, '.').has_value();
  if (with_point == number_in(cell, ',').has_value()) return std::nullopt;
  return with_point ? '.' : ',';
}

// Excel shows a number of 12 digits or more as 1.23457E+11, and saves what it shows.
bool is_rounded_by_spreadsheet(const std::string& id) {
  return id.size() <= 11 && id.contains("E+") && is_number(id);
}

}  // namespace

Table::Table(const std::filesystem::path& path, const TableOptions& options, const Clues& clues)
    : path_(path.string()),
      text_(decoded_text(path, options.encoding)),
      survey_(survey(path_, text_, options, clues)),
      decimal_mark_(options.decimal_mark) {
  if (decimal_mark_ && *decimal_mark_ != '.' && *decimal_mark_ != ',')
    fail("the decimal mark must be '.' or ',', not {:?}", *decimal_mark_);
  if (survey_.header) {
    row_ = *survey_.header;
    if (!row_.flaw.empty()) fail("{}", row_.flaw);
    names_ = row_.cells;
    if (row_.may_be_comment && names_[0].size() > 1) names_[0].erase(0, 1);
    names_.resize(survey_.columns);
    // What pandas and R call a column with no name, once they have read it and saved it again.
    if (!names_.empty() && (names_[0] == "Unnamed: 0" || names_[0] == "...1")) names_[0].clear();
  }
  while (names_.size() < survey_.columns) names_.push_back(std::to_string(names_.size() + 1));
  if (names_.empty()) fail("the table has no columns");
  for (const auto [i, name] : std::views::enumerate(names_)) {
    by_name_.emplace(name, i);
    by_folded_name_.emplace(folded(name), i);
    // "age:int" is also called "age".
    if (const std::string bare = folded(typed_name(name).name); !bare.empty())
      by_folded_name_.emplace(bare, i);
  }
}

std::optional<size_t> Table::find_column(const std::string& name) const {
  auto [first, last] = by_name_.equal_range(name);
  // Folded, "-1" would be "1", and "%" would be any column without a name.
  if (first == last && !is_number(name) && !folded(name).empty())
    std::tie(first, last) = by_folded_name_.equal_range(folded(name));
  if (first == last) return std::nullopt;
  if (std::next(first) != last) fail("more than one column is called {}", excerpt(name));
  return first->second;
}

size_t Table::column(const std::string& name) const {
  if (const std::optional<size_t> found = find_column(name)) return *found;
  if (!has_header()) {
    fail("no column is called {}: there is no header, so the columns are called 1 to {}",
         excerpt(name), names_.size());
  }
  constexpr size_t kMostListed = 12;
  const auto listed = names_ | std::views::take(kMostListed) | std::views::transform(excerpt) |
                      std::ranges::to<std::vector>();
  fail("no column is called {}; there are {}{}", excerpt(name), fmt::join(listed, ", "),
       names_.size() > kMostListed ? ", ..." : "");
}

std::optional<size_t> Table::usual_column(std::span<const std::string_view> names) const {
  for (const std::string_view name : names) {
    if (const std::optional<size_t> found = find_column(std::string(name))) return found;
  }
  return std::nullopt;
}

std::optional<size_t> Table::column_of_type(std::string_view type) const {
  for (const auto [column, name] : std::views::enumerate(names_)) {
    if (typed_name(name).type == type) return column;
  }
  return std::nullopt;
}

void Table::look_ahead(tulle::detail::FunctionRef<bool(const Row&)> visit) const {
  Row row;
  for (RowReader ahead = survey_.data; ahead.next(row);) {
    if (is_data(row) && row.cells.size() >= names_.size() && !visit(row)) return;
  }
}

std::vector<std::string> Table::sample(size_t column) const {
  constexpr size_t kMostRows = 256;
  std::vector<std::string> cells;
  look_ahead([&](const Row& row) {
    cells.push_back(row.cells[column]);
    return cells.size() < kMostRows;
  });
  return cells;
}

std::vector<std::string> Table::first_cells() const {
  std::vector<std::string> first(names_.size());
  size_t missing = first.size();
  Row row;
  for (RowReader ahead = survey_.data; missing > 0 && ahead.next(row);) {
    if (!is_data(row)) continue;
    for (size_t i = 0; i < std::min(first.size(), row.cells.size()); ++i) {
      if (!first[i].empty() || row.cells[i].empty()) continue;
      first[i] = row.cells[i];
      --missing;
    }
  }
  return first;
}

// Files that were joined repeat their header.
bool Table::is_data(const Row& row) const {
  if (survey_.header && row.cells == survey_.header->cells) return false;
  return !row.may_be_comment ||
         (row.cells.size() >= names_.size() && row.width() <= names_.size() && row.filled() > 1) ||
         names_.size() == 1 || !row.flaw.empty();
}

bool Table::next() {
  do {
    if (!survey_.data.next(row_)) return false;
  } while (!is_data(row_));
  if (!row_.flaw.empty()) fail("{}", row_.flaw);
  if (row_.may_be_comment) {
    fail("{} may start a comment or be an id; set the comments option to \"{}\" or to \"\"",
         excerpt(cell(0)), cell(0).substr(0, 1));
  }
  if (row_.cells.size() < names_.size() || row_.width() > names_.size()) {
    const bool is_long = row_.width() > names_.size();
    fail("the table has {} columns, and this line has {}{}", names_.size(),
         is_long ? row_.width() : row_.cells.size(),
         is_long ? fmt::format("; put a cell that holds {:?} in quotes", delimiter()) : "");
  }
  return true;
}

const std::string& Table::id(size_t column) const {
  const std::string& text = cell(column);
  if (text.empty()) fail("the id in column {} is empty", excerpt(names_[column]));
  if (is_rounded_by_spreadsheet(text))
    fail("a spreadsheet has rounded the id {}; format the column as text", excerpt(text));
  return text;
}

char Table::infer_decimal_mark(const std::string& cell) const {
  if (const std::optional<char> mark = mark_shown_by(cell)) return *mark;
  Row row = row_;
  RowReader ahead = survey_.data;
  do {
    for (const size_t column : numeric_columns_) {
      if (column >= row.cells.size()) continue;
      if (const std::optional<char> mark = mark_shown_by(row.cells[column])) return *mark;
    }
  } while (ahead.next(row));
  // Where semicolons separate cells, a point may well set the thousands apart.
  if (!cell.contains(',') && delimiter() != ";") return '.';
  fail("{} may be {} or {}; set the decimal_mark option", excerpt(cell),
       number_in(cell, '.').value_or(0), number_in(cell, ',').value_or(0));
}

std::optional<float> Table::number(size_t column) {
  const std::string& text = cell(column);
  if (!decimal_mark_ && text.find_first_of(".,") != std::string::npos && is_number(text))
    decimal_mark_ = infer_decimal_mark(text);
  const char mark = decimal_mark_.value_or('.');
  if (const std::optional<double> value = number_in(text, mark)) {
    constexpr double kOverflow = 0x1.ffffffp127;
    if (std::abs(*value) >= kOverflow) fail("{} does not fit in f32", excerpt(text));
    return static_cast<float>(*value);
  }
  if (number_in(text, other_mark(mark))) {
    fail("{} in column {} does not go with the table's decimal mark, which is '{}'", excerpt(text),
         excerpt(names_[column]), mark);
  }
  return truth_in(text).transform([](bool truth) { return truth ? 1.0F : 0.0F; });
}

std::string Table::why_no_number(size_t column) const {
  if (cell(column).empty()) return fmt::format("column {} is blank", excerpt(names_[column]));
  return fmt::format("{} in column {} is not a finite number", excerpt(cell(column)),
                     excerpt(names_[column]));
}

}  // namespace tulle::io::internal
