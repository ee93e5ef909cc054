#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// What the text of one cell means.
namespace tulle::io::internal {

/// A finite number with this decimal mark, whose thousands may be set apart by the other mark, a
/// space or an apostrophe.
std::optional<double> number_in(std::string_view cell, char decimal_mark);

/// With either mark.
bool is_number(std::string_view cell);

/// Digits alone, or after a minus sign.
std::optional<int64_t> integer_in(std::string_view cell);
bool is_integer_text(std::string_view cell);

/// TRUE or FALSE, in any case.
std::optional<bool> truth_in(std::string_view cell);

/// Such as "NA" and "#N/A".
bool means_missing(std::string_view cell);

/// In lower case, and with nothing in ASCII but letters and digits: "Node ID" gives "nodeid".
std::string folded(std::string_view name);

/// Whether the cell, folded, is one of these.
bool is_among(std::string_view cell, std::span<const std::string_view> words);

}  // namespace tulle::io::internal
