#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The words and numbers on a line of text.
namespace tulle::io::internal {

/// The first field of `text`, which loses it. Empty if there is none.
inline std::string_view take_field(std::string_view& text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
  const char* end = text.data() + text.size();
  const char* first = text.data();
  while (first != end && is_blank(*first)) ++first;
  const char* last = first;
  while (last != end && !is_blank(*last)) ++last;
  text = {last, end};
  return {first, last};
}

std::vector<std::string_view> fields_of(std::string_view text);

/// Of ASCII letters, whatever the locale.
std::string lower_case(std::string_view text);

/// These throw an Error that gives the cause alone. An integer may be written as a whole float.
int64_t parse_integer(std::string_view field);
double parse_f64(std::string_view field);
/// Rounded straight to f32, where that can hold it. Going by way of f64 can be off by one bit.
double parse_f32(std::string_view field);

}  // namespace tulle::io::internal
