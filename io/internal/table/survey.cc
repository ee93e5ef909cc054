#include "tulle/io/internal/table/survey.h"

#include <algorithm>
#include <map>
#include <span>
#include <unordered_set>
#include <utility>
#include <vector>

#include "tulle/io/internal/errors.h"
#include "tulle/io/internal/table/cells.h"

namespace tulle::io::internal {
namespace {

constexpr size_t kSampleRows = 1000;
constexpr size_t kSampleCells = size_t{1} << 18;
constexpr size_t kMostTitleRows = 20;

// "n12" and "n7" have one form, and so have any two numbers. A word with no digit has none.
std::string form_of(std::string_view cell) {
  if (is_number(cell)) return "0";
  std::string form;
  for (const char c : cell) {
    const bool is_digit = c >= '0' && c <= '9';
    if (!is_digit || !form.ends_with('0')) form += is_digit ? '0' : c;
  }
  return form.contains('0') ? form : "";
}

// A table's first rows, as one delimiter splits them.
class Sample {
 public:
  Sample(RowReader reader, const Clues& clues) : start_(reader), clues_(&clues) {
    Row row;
    for (size_t cells = 0; rows_.size() < kSampleRows && reader.next(row);) {
      rows_.push_back(row);
      cells += row.cells.size();
      if (cells > kSampleCells && rows_.size() > 2 * kMostTitleRows) break;
    }
    usual_cells_ = most_common([](const Row& x) { return x.cells.size(); });
    usual_width_ = most_common(&Row::width);
  }

  const std::vector<Row>& rows() const { return rows_; }
  const std::string& delimiter() const { return start_.delimiter(); }
  RowReader reader_at(size_t place) const {
    RowReader reader = start_;
    for (Row row; place > 0; --place) reader.next(row);
    return reader;
  }

  /// The later rows, which are past any title.
  std::span<const Row> body() const { return std::span(rows_).subspan(rows_.size() / 2); }
  bool splits() const {
    const auto is_split = [](const Row& row) { return row.cells.size() > 1 && row.flaw.empty(); };
    return 2 * std::ranges::count_if(body(), is_split) >= std::ssize(body());
  }
  size_t usual_cells() const { return usual_cells_; }
  /// How many rows have another number of cells.
  int64_t odd_rows() const {
    return std::ranges::count_if(rows_, [&](const Row& row) {
      return row.cells.size() != usual_cells_ && !row.may_be_comment;
    });
  }

  /// Whether a row has the table's shape. A spreadsheet pads a title with empty cells.
  bool fits(const Row& row) const {
    return (row.cells.size() == usual_cells_ || row.width() == usual_width_) &&
           2 * row.filled() > usual_width_;
  }

  /// The header that the reader knows by its names, if no data comes before it.
  std::optional<size_t> named_header() const {
    std::optional<size_t> misshapen;
    for (size_t i = 0; i < std::min(rows_.size(), kMostTitleRows); ++i) {
      const bool has_names = clues_->is_header(rows_[i]);
      if (has_names && fits(rows_[i])) return i;
      if (has_names && rows_[i].filled() > 1) misshapen = i;
      if (fits(rows_[i]) && resembles_data(i, rows_[i].cells.size())) break;
    }
    return misshapen;
  }

  /// Whether any of a row's first cells is an id, comes again below, or is like the next row's.
  bool resembles_data(size_t place, size_t cells) const {
    const Row& row = rows_[place];
    const Row& next = rows_[std::min(place + 1, rows_.size() - 1)];
    std::unordered_set<std::string_view> words;
    for (size_t i = 0; i < std::min(cells, row.cells.size()); ++i) {
      const std::string& cell = row.cells[i];
      if (clues_->is_id && clues_->is_id(cell)) return true;
      const std::string form = form_of(cell);
      const std::string next_form = i < next.cells.size() ? form_of(next.cells[i]) : "";
      if (!form.empty() && form == (&next == &row ? "0" : next_form)) return true;
      if (!cell.empty() && form != "0") words.insert(cell);
    }
    return std::ranges::any_of(below(place), [&](const Row& later) {
      return later.cells != row.cells && std::ranges::any_of(later.cells, [&](const auto& cell) {
               return words.contains(cell);
             });
    });
  }

  /// Whether some column has a word in this row, and only numbers below it.
  bool heads_numbers(size_t place) const {
    const Row& row = rows_[place];
    const auto is_word = [](const std::string& cell) {
      return !cell.empty() && !means_missing(cell) && !is_number(cell);
    };
    std::vector<bool> has_number(row.cells.size());
    std::vector<bool> has_word(row.cells.size());
    for (const Row& later : below(place)) {
      if (later.cells == row.cells || !fits(later)) continue;
      for (size_t i = 0; i < std::min(row.cells.size(), later.cells.size()); ++i) {
        has_number[i] = has_number[i] || is_number(later.cells[i]);
        has_word[i] = has_word[i] || is_word(later.cells[i]);
      }
    }
    for (size_t i = 0; i < row.cells.size(); ++i) {
      if (is_word(row.cells[i]) && has_number[i] && !has_word[i]) return true;
    }
    return false;
  }

  /// Of the rows from `place` on that have the same shape as it.
  size_t columns_from(size_t place) const {
    size_t columns = 0;
    for (const Row& row : std::span(rows_).subspan(place)) {
      if (row.cells.size() == rows_[place].cells.size()) columns = std::max(columns, row.width());
    }
    return columns;
  }

 private:
  std::span<const Row> below(size_t place) const { return std::span(rows_).subspan(place + 1); }

  size_t most_common(const std::function<size_t(const Row&)>& measure) const {
    std::map<size_t, int, std::greater<>> counts;
    for (const Row& row : body()) ++counts[measure(row)];
    const auto most = std::ranges::max_element(counts, {}, [](const auto& x) { return x.second; });
    return most == counts.end() ? 0 : most->first;
  }

  RowReader start_;
  const Clues* clues_;
  std::vector<Row> rows_;
  size_t usual_cells_;
  size_t usual_width_;
};

bool first_cells_hold(const Sample& sample, std::string_view text) {
  return std::ranges::any_of(sample.body(),
                             [&](const Row& row) { return row.cells[0].contains(text); });
}

[[noreturn]] void refuse_delimiters(const std::string& path, const Sample& a, const Sample& b) {
  refuse("{}:{}: either {:?} or {:?} may separate the cells; set the delimiter option", path,
         a.body()[0].line, a.delimiter()[0], b.delimiter()[0]);
}

// As in "a b 0,5".
bool commas_are_decimal(const Sample& at_blanks) {
  if (at_blanks.usual_cells() < 3) return false;
  return std::ranges::all_of(at_blanks.body(), [](const Row& row) {
    for (size_t i = 0; i < row.cells.size(); ++i) {
      if (row.cells[i].contains(',') && (i < 2 || !is_number(row.cells[i]))) return false;
    }
    return true;
  });
}

// As in "0,25;1,5".
bool holds_decimal_commas_alone(const Sample& sample) {
  const auto has_comma = [](const std::string& cell) { return cell.contains(','); };
  return std::ranges::all_of(
             sample.body(),
             [](const Row& row) { return std::ranges::all_of(row.cells, is_number); }) &&
         std::ranges::any_of(sample.body(), [&](const Row& row) {
           return std::ranges::count_if(row.cells, has_comma) > 1;
         });
}

// Whether tabs and spaces both separate cells, or the spaces are a part of them.
bool mixes_blanks(const std::string& path, const Sample& at_tabs, const Sample& at_blanks) {
  if (at_blanks.odd_rows() > 0) return false;
  if (at_tabs.odd_rows() > 0) return true;
  if (at_blanks.usual_cells() <= at_tabs.usual_cells()) return false;
  const auto are_numbers_from = [&](size_t column) {
    return std::ranges::all_of(at_blanks.body(), [&](const Row& row) {
      return row.may_be_comment ||
             std::ranges::all_of(std::span(row.cells).subspan(column), is_number);
    });
  };
  if (at_blanks.usual_cells() != 3 || !are_numbers_from(2)) return false;
  if (!are_numbers_from(0)) refuse_delimiters(path, at_tabs, at_blanks);
  return true;
}

using Splitter = std::function<Sample(const Delimiter&)>;

Sample choose_character(const std::string& path, const Splitter& split_at) {
  std::vector<Sample> candidates;
  for (const char delimiter : {'\t', ';', '|', ','}) {
    Sample sample = split_at(delimiter);
    if (!sample.splits()) continue;
    if (const auto header = sample.named_header(); header && sample.rows()[*header].filled() > 1)
      return sample;
    candidates.push_back(std::move(sample));
  }
  Sample at_blanks = split_at(' ');
  if (candidates.empty()) return at_blanks.splits() ? at_blanks : split_at(',');
  const Sample& best = candidates[0];
  if (best.delimiter() == "\t") return mixes_blanks(path, best, at_blanks) ? at_blanks : best;
  if (best.delimiter() == ",") return commas_are_decimal(at_blanks) ? at_blanks : best;
  if (holds_decimal_commas_alone(best)) return best;
  // Commas beside semicolons are decimal marks or text, unless they are in the ids too.
  for (const Sample& other : std::span(candidates).subspan(1)) {
    if (first_cells_hold(best, other.delimiter()) && other.odd_rows() <= best.odd_rows())
      refuse_delimiters(path, best, other);
  }
  return best;
}

// Double colons are also a part of names, such as "Gene::2157" and "std::map". Those names lie
// between other delimiters, which then split every row alike.
Sample choose_delimiter(const std::string& path, const Splitter& split_at) {
  Sample at_colons = split_at("::");
  if (!at_colons.splits()) return choose_character(path, split_at);
  if (at_colons.named_header() && at_colons.odd_rows() == 0) return at_colons;
  const auto starts_with_number = [](const Row& row) { return is_number(row.cells[0]); };
  const bool is_numbered = std::ranges::all_of(at_colons.body(), starts_with_number);
  if (is_numbered && at_colons.usual_cells() > 3) return at_colons;
  Sample other = choose_character(path, split_at);
  if (other.named_header() && !at_colons.named_header()) return other;
  const auto has_two_names = [](const Row& row) {
    return row.cells.size() > 1 && row.cells[0].contains("::") && row.cells[1].contains("::");
  };
  const bool colons_separate = !other.splits() || other.odd_rows() > at_colons.odd_rows() ||
                               (is_numbered && !std::ranges::all_of(other.body(), has_two_names));
  return colons_separate ? at_colons : other;
}

// Excel's "sep=;".
std::optional<Delimiter> declared_delimiter(std::string_view text) {
  if (text.starts_with('"')) text.remove_prefix(1);
  if (!text.starts_with("sep=") && !text.starts_with("SEP=")) return std::nullopt;
  return text[4];
}

Survey with_header(const Sample& sample, size_t place) {
  return {sample.reader_at(place + 1), sample.rows()[place], sample.columns_from(place)};
}

Survey find_header(const std::string& path, const Sample& sample, std::optional<bool> has_header,
                   const Clues& clues) {
  if (has_header != false) {
    if (const std::optional<size_t> place = sample.named_header())
      return with_header(sample, *place);
  }
  const std::vector<Row>& rows = sample.rows();
  const auto is_title = [&](size_t place) {
    return !sample.fits(rows[place]) && !sample.resembles_data(place, 1);
  };
  size_t first = 0;
  while (first + 1 < std::min(rows.size(), kMostTitleRows) && is_title(first)) ++first;
  Survey headless = {sample.reader_at(first), std::nullopt, sample.columns_from(first)};
  if (has_header == false) return headless;

  // NumPy and SNAP put the names in a comment.
  const bool is_data = sample.resembles_data(first, rows[first].cells.size());
  Row comment = sample.reader_at(first + 1).last_comment();
  if (is_data && comment.width() == headless.columns &&
      (clues.is_header(comment) || clues.may_be_header(comment))) {
    headless.header = std::move(comment);
    return headless;
  }
  const bool is_header = sample.heads_numbers(first) ||
                         ((clues.has_all_ids || clues.may_be_header(rows[first])) && !is_data);
  if (!has_header && is_header == is_data) {
    refuse("{}:{}: {} may be a title, a header or data; set the header option, or skip_lines", path,
           rows[first].line, excerpt(fmt::format("{}", fmt::join(rows[first].cells, " "))));
  }
  return has_header.value_or(is_header) ? with_header(sample, first) : headless;
}

}  // namespace

Survey survey(const std::string& path, std::string_view text, const TableOptions& options,
              const Clues& clues) {
  if (text.starts_with("%%MatrixMarket"))
    refuse("{}:1: this is a Matrix Market file; use read_matrix_market", path);
  int64_t line = 1;
  const auto skip_line = [&] {
    text.remove_prefix(text.find('\n') + 1);
    ++line;
  };
  while (line <= options.skip_lines && !text.empty()) skip_line();
  std::optional<Delimiter> delimiter = declared_delimiter(text);
  if (delimiter) skip_line();
  if (options.delimiter) delimiter = options.delimiter;
  const auto cannot_separate = [](char c) { return c == '\n' || c == '"' || (c & 0x80) != 0; };
  if (delimiter &&
      (delimiter->text.empty() || std::ranges::any_of(delimiter->text, cannot_separate)))
    refuse("{}: {:?} cannot separate cells", path, delimiter->text);

  Preamble preamble = preamble_of(text);
  std::optional<std::string> comments = options.comments;
  if (preamble.is_konect && !comments) comments = "%#";
  const auto split_at = [&](const Delimiter& between) {
    Sample sample(RowReader(text, line, between.text, comments), clues);
    if (sample.rows().empty()) refuse("{}: the file holds no table", path);
    return sample;
  };
  Sample sample = delimiter ? split_at(*delimiter) : choose_delimiter(path, split_at);
  // KONECT mixes tabs and spaces.
  if (preamble.is_konect && !delimiter && sample.delimiter() == "\t") sample = split_at(' ');
  Survey found = find_header(path, sample, options.header, clues);
  found.preamble = std::move(preamble);
  return found;
}

}  // namespace tulle::io::internal
