#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace tulle::io {

/// What separates cells: a character such as ',', or several such as "::".
struct Delimiter {
  Delimiter(char character) : text(1, character) {}
  Delimiter(const char* characters) : text(characters) {}
  Delimiter(std::string characters) : text(std::move(characters)) {}
  bool operator==(const Delimiter&) const = default;

  std::string text;
};

/// How a table of text is written. What is unset is worked out from the file, and where the file
/// leaves it open, the error names the option to set.
struct TableOptions {
  /// ' ' stands for any run of spaces and tabs.
  std::optional<Delimiter> delimiter = {};
  /// '.' or ','.
  std::optional<char> decimal_mark = {};
  /// Whether the columns have names. Without a header they are called "1", "2", ...
  std::optional<bool> header = {};
  /// Lines above the table that are passed over unread.
  int64_t skip_lines = 0;
  /// The characters that make a line a comment. Unset, they are # and %, but a line such as "#a,b"
  /// throws.
  std::optional<std::string> comments = {};
  /// As iconv names it, such as "windows-1252". A byte-order mark overrides it.
  std::string encoding = "UTF-8";
};

}  // namespace tulle::io
