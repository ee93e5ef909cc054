#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tulle/io/internal/errors.h"
#include "tulle/io/internal/gzip_reader.h"

namespace tulle::io::internal {

/// Byte-order marks.
inline constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
inline bool has_utf16_mark(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

/// A text file, plain or gzip, read a few megabytes at a time. Lines may end in LF, CRLF or CR.
class TextFile {
 public:
  /// The longest line.
  static constexpr size_t kBlockBytes = size_t{4} << 20;
  static constexpr size_t kSlackBytes = 8;

  explicit TextFile(const std::filesystem::path& path);

  /// The next line without its ending, or nothing at the end of the file.
  std::optional<std::string_view> next_line();
  /// Takes back what next_line has just given.
  void unread(std::string_view line) {
    lines_ = {line.data(), line.size() + 1 + lines_.size()};
    --line_;
  }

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

}  // namespace tulle::io::internal
