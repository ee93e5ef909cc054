#include "tulle/io/internal/matrix_market_header.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "tulle/core/error.h"
#include "tulle/core/pattern.h"
#include "tulle/io/internal/fields.h"

namespace tulle::io::internal {
namespace {

// The next line that has a field.
std::optional<std::string_view> next_content(TextFile& file) {
  while (const std::optional<std::string_view> line = file.next_line()) {
    if (std::string_view rest = *line; !take_field(rest).empty()) return line;
  }
  return std::nullopt;
}

}  // namespace

MatrixMarketHeader::MatrixMarketHeader(TextFile& file) {
  read_banner(file);
  read_comments(file);
}

void MatrixMarketHeader::read_banner(TextFile& file) {
  std::optional<std::string_view> line = next_content(file);
  if (!line) file.fail("the file is empty");
  std::string_view rest = line.value_or("");
  const std::string banner = lower_case(take_field(rest));
  if (banner != "%%matrixmarket" && banner != "%matrixmarket") {
    file.fail("this is not a Matrix Market file: it must start with %%MatrixMarket");
  }
  const auto choose = [&](std::string_view what, const std::vector<std::string_view>& words) {
    const std::string_view word = take_field(rest);
    const auto found = std::ranges::find(words, lower_case(word));
    if (found == words.end()) {
      file.fail("the banner's {} is {}; it must be one of: {}", what,
                word.empty() ? "missing" : excerpt(word), fmt::join(words, ", "));
    }
    return found - words.begin();
  };
  is_vector = choose("object", {"matrix", "vector"}) == 1;
  is_array = choose("format", {"coordinate", "array"}) == 1;
  // "double" is no part of the standard, but GraphBLAS writes it.
  field =
      static_cast<Field>(choose("field", {"real", "integer", "complex", "pattern", "double"}) % 4);
  symmetry = static_cast<Symmetry>(
      choose("symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}));
  if (is_vector && symmetry != Symmetry::general) file.fail("a vector cannot have a symmetry");
  if (is_array && field == Field::pattern) file.fail("an array cannot be a pattern");
}

void MatrixMarketHeader::read_comments(TextFile& file) {
  const size_t sizes = (is_vector ? 1 : 2) + (is_array ? 0 : 1);
  while (const std::optional<std::string_view> line = next_content(file)) {
    const std::vector<std::string_view> fields = fields_of(*line);
    if (!fields[0].starts_with('%')) {
      // A copy of the size line must not make a file that lacks one entry look whole.
      if (fields == fields_of(size_comment)) size_comment_line = 0;
      file.unread(*line);
      return;
    }
    const std::string_view text =
        line->substr(std::min(line->find_first_not_of("% \t"), line->size()));
    if (text.find_first_not_of("0123456789 \t\r") == std::string_view::npos &&
        fields_of(text).size() == sizes) {
      size_comment = text;
      size_comment_line = file.line();
    }
  }
}

void MatrixMarketHeader::read_sizes(TextFile& file, bool from_comment) {
  const std::optional<std::string_view> line =
      from_comment ? std::string_view(size_comment) : file.next_line();
  if (!line) file.fail("the file ends before its size line");
  std::string_view rest = line.value_or("");
  std::vector<int64_t*> sizes = {&rows};
  if (!is_vector) sizes.push_back(&columns);
  if (!is_array) sizes.push_back(&entries);
  const std::string expected =
      fmt::format("the size line must give {}{}", is_vector ? "the length" : "rows, columns",
                  is_array ? "" : ", entries");
  for (int64_t* size : sizes) {
    const std::string_view text = take_field(rest);
    if (text.empty()) file.fail("{}", expected);
    try {
      *size = parse_integer(text);
    } catch (const Error& error) {
      file.fail("{}: {}", expected, error.what());
    }
    if (*size < 0) file.fail("the size {} is negative", *size);
  }
  if (!take_field(rest).empty()) file.fail("{}, and no more", expected);
  if (std::max(rows, columns) > kMaxSparseSize) {
    file.fail("{} x {} is too large: a dimension is at most {}", rows, columns, kMaxSparseSize);
  }
  if (symmetry != Symmetry::general && rows != columns) {
    file.fail("a matrix with a symmetry must be square, and this is {} x {}", rows, columns);
  }
  if (!is_array) return;
  entries = symmetry == Symmetry::general
                ? rows * columns
                : rows * (rows + (symmetry == Symmetry::skew ? -1 : 1)) / 2;
}

}  // namespace tulle::io::internal
