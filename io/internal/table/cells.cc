#include "tulle/io/internal/table/cells.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "tulle/io/internal/fields.h"

namespace tulle::io::internal {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  const bool is_there = text.starts_with(prefix);
  if (is_there) text.remove_prefix(prefix.size());
  return is_there;
}

std::string_view take_digits(std::string_view& text) {
  const size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

}  // namespace

std::optional<double> number_in(std::string_view cell, char decimal_mark) {
  if (decimal_mark == '.') {
    if (const std::optional<double> value = plain_number(cell)) return value;
  }
  std::string plain;
  if (remove_prefix(cell, "-") || remove_prefix(cell, "\u2212")) {
    plain = "-";
  } else if (cell.ends_with(')') && remove_prefix(cell, "(")) {  // As accountants write it.
    plain = "-";
    cell.remove_suffix(1);
  } else {
    remove_prefix(cell, "+");
  }
  const std::string_view leading = take_digits(cell);
  plain += leading;
  if (!leading.empty() && leading.size() <= 3 && leading[0] != '0') {
    for (const char* gap :
         {decimal_mark == '.' ? "," : ".", " ", "\u00A0", "\u202F", "'", "\u2019"}) {
      if (!cell.starts_with(gap)) continue;
      while (remove_prefix(cell, gap)) {
        const std::string_view group = take_digits(cell);
        if (group.size() != 3) return std::nullopt;
        plain += group;
      }
      break;
    }
  }
  if (remove_prefix(cell, {&decimal_mark, 1})) plain.append(".").append(take_digits(cell));
  if (!cell.empty() && cell[0] != 'e' && cell[0] != 'E') return std::nullopt;
  return plain_number(plain.append(cell));
}

bool is_number(std::string_view cell) { return number_in(cell, '.') || number_in(cell, ','); }

std::optional<int64_t> integer_in(std::string_view cell) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (error != std::errc() || end != cell.data() + cell.size()) return std::nullopt;
  return value;
}

bool is_integer_text(std::string_view cell) { return integer_in(cell).has_value(); }

std::optional<bool> truth_in(std::string_view cell) {
  const std::string word = folded(cell);
  return word == "true" || word == "false" ? std::optional(word == "true") : std::nullopt;
}

bool means_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 11> kWords = {"NA",  "N/A",  "n/a",  "#N/A", "<NA>", "NaN",
                                                       "nan", "NULL", "null", "\\N",  "?"};
  const bool is_failed_formula =
      cell == "#NV" || (cell.starts_with('#') && cell.find_last_of("!?") == cell.size() - 1);
  return is_failed_formula || std::ranges::contains(kWords, cell);
}

std::string folded(std::string_view name) {
  std::string kept = lower_case(name);
  std::erase_if(kept,
                [](char c) { return (c & 0x80) == 0 && !is_digit(c) && (c < 'a' || c > 'z'); });
  return kept;
}

bool is_among(std::string_view cell, std::span<const std::string_view> words) {
  return std::ranges::contains(words, folded(cell));
}

}  // namespace tulle::io::internal
