#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tulle::io::internal {

struct Row {
  /// The cells up to the last that is not empty, and how many of those are not.
  size_t width() const;
  size_t filled() const;

  std::vector<std::string> cells;  ///< Without their quotes, or the blanks around them.
  int64_t line = 0;
  /// It starts like "#a", and nobody has said whether that makes a comment.
  bool may_be_comment = false;
  /// What is wrong with its quotes, which does not matter in a title.
  std::string_view flaw;
};

/// A place in a table's text, from which rows are read. Comments and empty rows are passed over.
class RowReader {
 public:
  /// `text` ends in '\n', and starts with line `first_line`. See TableOptions for the rest.
  RowReader(std::string_view text, int64_t first_line, std::string delimiter,
            std::optional<std::string> comments);

  /// Gives false at the end of the text.
  bool next(Row& row);

  const std::string& delimiter() const { return delimiter_; }
  /// The last comment that was passed over, split as a row.
  Row last_comment() const;

 private:
  bool is_padding(char c) const;
  void skip_padding();
  bool skip_comment(Row& row);
  void read_cells(Row& row);
  std::string_view take_plain();
  void take_quoted(Row& row, std::string& cell);

  std::string_view rest_;
  int64_t line_;
  std::string delimiter_;
  bool splits_at_blanks_;
  std::optional<std::string> comments_;
  std::string_view last_comment_;
};

}  // namespace tulle::io::internal
