#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tulle/core/function_ref.h"
#include "tulle/io/internal/errors.h"
#include "tulle/io/internal/table/survey.h"

namespace tulle::io::internal {

/// A table of text as people save it, read a row at a time. Errors are "path:line: cause".
class Table {
 public:
  Table(const std::filesystem::path& path, const TableOptions& options, const Clues& clues);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  const std::string& path() const { return path_; }
  bool has_header() const { return survey_.header.has_value(); }
  const std::string& delimiter() const { return survey_.data.delimiter(); }
  const Preamble& preamble() const { return survey_.preamble; }
  /// "1", "2", ... if there is no header.
  const std::vector<std::string>& names() const { return names_; }
  /// Throws if two columns have that name.
  std::optional<size_t> find_column(const std::string& name) const;
  /// Throws if none has it, too.
  size_t column(const std::string& name) const;
  /// The column with the first of these folded names that any has.
  std::optional<size_t> usual_column(std::span<const std::string_view> names) const;
  /// The first whose TypedName has this type.
  std::optional<size_t> column_of_type(std::string_view type) const;

  /// Shows `visit` each row to come that has every column, until it gives false.
  void look_ahead(tulle::detail::FunctionRef<bool(const Row&)> visit) const;
  /// A column's cells in the next few hundred rows.
  std::vector<std::string> sample(size_t column) const;
  /// Each column's first cell that is not empty, if it has one.
  std::vector<std::string> first_cells() const;
  /// The columns that `number` will be asked for. Together they settle the decimal mark.
  void expect_numbers(std::vector<size_t> columns) { numeric_columns_ = std::move(columns); }

  /// Moves to the next row, and gives false after the last.
  bool next();
  int64_t line() const { return row_.line; }
  const std::string& cell(size_t column) const { return row_.cells[column]; }
  /// Throws if the cell is empty, or if a spreadsheet has mangled it.
  const std::string& id(size_t column) const;
  /// Nothing if the cell is no finite number. TRUE and FALSE are 1 and 0.
  std::optional<float> number(size_t column);
  /// For a message: the cell, and why `number` gave nothing.
  std::string why_no_number(size_t column) const;

  /// Line 0 is the whole file.
  [[noreturn]] void fail_at(int64_t line, std::string_view cause) const {
    refuse_at(path_, line, cause);
  }
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> cause, Args&&... args) const {
    fail_at(line(), fmt::format(cause, std::forward<Args>(args)...));
  }

 private:
  bool is_data(const Row& row) const;
  char infer_decimal_mark(const std::string& cell) const;

  std::string path_;
  std::string text_;
  Survey survey_;
  std::vector<std::string> names_;
  std::unordered_multimap<std::string, size_t> by_name_;
  std::unordered_multimap<std::string, size_t> by_folded_name_;
  std::vector<size_t> numeric_columns_;
  std::optional<char> decimal_mark_;
  Row row_;
};

}  // namespace tulle::io::internal
