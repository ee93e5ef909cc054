#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tulle/io/internal/errors.h"
#include "tulle/io/internal/gzip_reader.h"

namespace tulle::io::internal {

/// A text file, plain or gzip, read a few megabytes at a time. Lines may end in LF, CRLF or CR.
class TextFile {
 public:
  /// The longest line.
  static constexpr size_t kBlockBytes = size_t{4} << 20;
  static constexpr size_t kSlackBytes = 8;

  explicit TextFile(const std::filesystem::path& path);

  /// The next line without its ending, or nothing at the end of the file.
  std::optional<std::string_view> next_line();

  /// Many whole lines, each with a final '\n', after which kSlackBytes more may be read. Empty at
  /// the end of the file. The caller counts them, and tells skip_lines.
  std::string_view next_lines();
  void skip_lines(int64_t count) { line_ += count; }

  const std::string& path() const { return path_; }
  /// The number of the last line read.
  int64_t line() const { return line_; }

  /// Throws "path:line: cause".
  [[noreturn]] void fail_at(int64_t line, std::string_view cause) const {
    refuse_at(path_, line, cause);
  }
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> cause, Args&&... args) const {
    fail_at(line_, fmt::format(cause, std::forward<Args>(args)...));
  }

 private:
  void read_block();

  std::string path_;
  GzipReader file_;
  std::unique_ptr<char[]> buffer_;
  std::string_view lines_;    // Whole, and not yet handed out.
  std::string_view partial_;  // The start of a line that the block cut.
  int64_t line_ = 0;
};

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

/// Of ASCII letters, whatever the locale.
std::string lower_case(std::string_view text);

/// These throw an Error that gives the cause alone. An integer may be written as a whole float.
int64_t parse_integer(std::string_view field);
double parse_real(std::string_view field);
/// Rounded straight to f32, where that can hold it. Going by way of f64 can be off by one bit.
double parse_float(std::string_view field);

}  // namespace tulle::io::internal
