#include "tulle/io/internal/text_file.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <system_error>

#include "tulle/core/error.h"

namespace tulle::io::internal {
namespace {

// Whether the whole field is a number, and if so whether T can hold it.
template <class T>
std::errc read_number(std::string_view field, T& value) {
  if (field.size() > 1 && field[0] == '+' && field[1] != '-') field.remove_prefix(1);
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
  return end == field.data() + field.size() ? error : std::errc::invalid_argument;
}

}  // namespace

TextFile::TextFile(const std::filesystem::path& path)
    : path_(path.string()),
      file_(path),
      buffer_(std::make_unique_for_overwrite<char[]>(kBlockBytes + 1 + kSlackBytes)) {
  read_block();
  if (lines_.starts_with("\xFF\xFE") || lines_.starts_with("\xFE\xFF")) {
    fail_at(1, "the text is UTF-16; save it as UTF-8");
  }
  if (lines_.starts_with("\xEF\xBB\xBF")) lines_.remove_prefix(3);
}

void TextFile::read_block() {
  char* const begin = buffer_.get();
  std::copy(partial_.begin(), partial_.end(), begin);
  const size_t wanted = kBlockBytes - partial_.size();
  const size_t got = file_.read(begin + partial_.size(), wanted);

  char* end = begin + partial_.size() + got;
  if (got < wanted && end != begin && end[-1] != '\n') *end++ = '\n';
  std::fill_n(end, kSlackBytes, 0);
  // A CR at the very end may be half of a CRLF, so it waits for the next block.
  for (char* cr = begin; (cr = static_cast<char*>(std::memchr(cr, '\r', end - cr))); ++cr) {
    if (cr + 1 != end && cr[1] != '\n') *cr = '\n';
  }
  const std::string_view block(begin, end);
  const size_t whole = block.rfind('\n') + 1;
  if (whole == 0 && !block.empty()) {
    fail_at(line_ + 1, fmt::format("the line is longer than {} MiB", kBlockBytes >> 20));
  }
  lines_ = block.substr(0, whole);
  partial_ = block.substr(whole);
}

std::optional<std::string_view> TextFile::next_line() {
  if (lines_.empty()) read_block();
  if (lines_.empty()) return std::nullopt;
  const std::string_view line = lines_.substr(0, lines_.find('\n'));
  lines_.remove_prefix(line.size() + 1);
  ++line_;
  return line;
}

std::string_view TextFile::next_lines() {
  if (lines_.empty()) read_block();
  return std::exchange(lines_, {});
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

int64_t parse_integer(std::string_view field) {
  int64_t value = 0;
  const std::errc error = read_number(field, value);
  if (error == std::errc()) return value;
  if (error == std::errc::result_out_of_range)
    throw Error(excerpt(field) + " does not fit in 64 bits");
  // NumPy's savetxt writes 3 as 3.000000000000000000e+00.
  double real = 0;
  if (read_number(field, real) != std::errc() || real != std::trunc(real) ||
      std::abs(real) > 0x1p53) {
    throw Error(excerpt(field) + " is not a whole number");
  }
  return static_cast<int64_t>(real);
}

double parse_float(std::string_view field) {
  float value = 0;
  return read_number(field, value) == std::errc() ? value : parse_real(field);
}

double parse_real(std::string_view field) {
  double value = 0;
  if (read_number(field, value) == std::errc()) return value;
  // Fortran writes 1.5D+00, and a number too small for a double is 0.
  std::string text(field);
  std::ranges::replace_if(text, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  long double wide = 0;
  if (read_number(text, wide) == std::errc::invalid_argument) {
    const bool has_comma = field.find(',') != std::string_view::npos;
    throw Error(excerpt(field) + " is not a number" +
                (has_comma ? "; write decimals with a point" : ""));
  }
  if (read_number(text, wide) != std::errc() ||
      std::abs(wide) > std::numeric_limits<double>::max()) {
    throw Error(excerpt(field) + " is beyond the range of f64");
  }
  return static_cast<double>(wide);
}

}  // namespace tulle::io::internal
