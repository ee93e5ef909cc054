#include "tulle/io/internal/table/dialects.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "tulle/io/internal/fields.h"
#include "tulle/io/internal/table/cells.h"

namespace tulle::io::internal {

TypedName typed_name(std::string_view column) {
  // The last two are RecBole's and Neptune's.
  constexpr auto kColumnTypes = std::to_array<std::string_view>(
      {"id",    "startid",  "endid",     "type",          "label",    "ignore", "int",    "long",
       "short", "byte",     "float",     "double",        "boolean",  "char",   "string", "date",
       "time",  "datetime", "localtime", "localdatetime", "duration", "point",  "token",  "bool"});
  const std::string_view plain = column.substr(0, column.find_first_of("({"));
  const size_t colon = plain.rfind(':');
  if (colon == std::string_view::npos || !is_among(plain.substr(colon), kColumnTypes)) return {};
  std::string_view space = column.substr(plain.size());
  space = space.starts_with('(') ? space.substr(1, space.find(')') - 1) : "";
  return {std::string(plain.substr(0, colon)), folded(plain.substr(colon)), std::string(space)};
}

Preamble preamble_of(std::string_view text) {
  Preamble preamble;
  for (const auto part : text | std::views::split('\n')) {
    std::string line(std::from_range, part);
    // A spreadsheet may have split the comment into cells.
    std::ranges::replace_if(line, [](char c) { return c == ',' || c == ';' || c == '"'; }, ' ');
    const size_t mark = line.find_first_not_of(" \t");
    if (mark == std::string::npos) continue;
    if (line[mark] != '%' && line[mark] != '#') break;
    line.erase(0, line.find_first_not_of("%# \t"));
    const std::vector<std::string_view> words = fields_of(line);
    if (words.empty()) continue;
    const std::string first = folded(words[0]);
    preamble.is_konect |= first == "bip" || first == "sym" || first == "asym";
    preamble.is_bipartite |= first == "bip" || first == "bipartite";
    if (preamble.is_konect && words.size() == 3 && std::ranges::all_of(words, is_integer_text)) {
      preamble.counts =
          words | std::views::transform(parse_integer) | std::ranges::to<std::vector>();
    }
  }
  return preamble;
}

}  // namespace tulle::io::internal
