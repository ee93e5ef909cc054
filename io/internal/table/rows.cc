#include "tulle/io/internal/table/rows.h"

#include <algorithm>
#include <array>
#include <utility>

namespace tulle::io::internal {
namespace {

// Besides blanks: the no-break space, the zero-width space, and a joined file's byte-order mark.
std::string_view trimmed(std::string_view text) {
  constexpr std::array<std::string_view, 5> kUnseen = {" ", "\t", "\xC2\xA0", "\xE2\x80\x8B",
                                                       "\xEF\xBB\xBF"};
  const auto is_plain = [](char c) { return c > ' ' && c <= '~'; };
  for (size_t before = 0; text.size() != before && !text.empty();) {
    if (is_plain(text.front()) && is_plain(text.back())) break;
    before = text.size();
    for (const std::string_view blank : kUnseen) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

}  // namespace

size_t Row::width() const {
  size_t count = cells.size();
  while (count > 0 && cells[count - 1].empty()) --count;
  return count;
}

size_t Row::filled() const { return cells.size() - std::ranges::count(cells, ""); }

RowReader::RowReader(std::string_view text, int64_t first_line, std::string delimiter,
                     std::optional<std::string> comments)
    : rest_(text),
      line_(first_line),
      delimiter_(std::move(delimiter)),
      splits_at_blanks_(delimiter_ == " "),
      comments_(std::move(comments)) {}

bool RowReader::next(Row& row) {
  while (!rest_.empty()) {
    row.cells.clear();
    row.line = line_;
    row.flaw = {};
    if (!skip_comment(row)) read_cells(row);
    rest_.remove_prefix(1);
    ++line_;
    if (row.width() > 0 || !row.flaw.empty()) return true;
  }
  return false;
}

Row RowReader::last_comment() const {
  Row row;
  RowReader(last_comment_, line_, delimiter_, "").next(row);
  return row;
}

bool RowReader::is_padding(char c) const {
  return c == ' ' || (c == '\t' && delimiter_[0] != '\t');
}

void RowReader::skip_padding() {
  while (is_padding(rest_[0])) rest_.remove_prefix(1);
}

bool RowReader::skip_comment(Row& row) {
  skip_padding();
  row.may_be_comment = false;
  if (rest_[0] == '\n' || !(comments_ ? std::string_view(*comments_) : "#%").contains(rest_[0]))
    return false;
  row.may_be_comment = !comments_ && !std::string_view(" \t\n#%").contains(rest_[1]);
  if (row.may_be_comment) return false;
  const size_t end = rest_.find('\n');
  last_comment_ = rest_.substr(1, end);
  rest_.remove_prefix(end);
  return true;
}

// Stops at the '\n' that ends the row.
void RowReader::read_cells(Row& row) {
  while (true) {
    std::string& cell = row.cells.emplace_back();
    if (rest_[0] == '"') {
      take_quoted(row, cell);
    } else {
      cell = take_plain();
    }
    if (splits_at_blanks_) {
      skip_padding();
      if (rest_.starts_with("# ") && comments_ != "") rest_.remove_prefix(rest_.find('\n'));
    }
    if (rest_[0] == '\n') return;
    if (!splits_at_blanks_) rest_.remove_prefix(delimiter_.size());
    skip_padding();
  }
}

std::string_view RowReader::take_plain() {
  const char first = delimiter_[0];
  const char other = splits_at_blanks_ ? '\t' : first;
  size_t end = 0;
  for (; rest_[end] != '\n'; ++end) {
    if (rest_[end] != first && rest_[end] != other) continue;
    if (delimiter_.size() == 1 || rest_.substr(end).starts_with(delimiter_)) break;
  }
  return trimmed(std::exchange(rest_, rest_.substr(end)).substr(0, end));
}

void RowReader::take_quoted(Row& row, std::string& cell) {
  for (bool is_open = true; is_open;) {
    const size_t quote = rest_.find('"', 1);
    if (quote == std::string_view::npos) {
      row.flaw = "a quote opens here and never closes; the file may be cut short";
      rest_.remove_prefix(rest_.size() - 1);
      return;
    }
    is_open = rest_[quote + 1] == '"';  // A doubled quote stands for one.
    cell += rest_.substr(1, is_open ? quote : quote - 1);
    rest_.remove_prefix(quote + 1);
  }
  line_ += std::ranges::count(cell, '\n');
  cell = std::string(trimmed(cell));
  if (!take_plain().empty()) row.flaw = "text follows a closing quote; double a quote in a cell";
}

}  // namespace tulle::io::internal
