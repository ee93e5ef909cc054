#include "tulle/io/internal/text_file.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tulle::io::internal {

TextFile::TextFile(const std::filesystem::path& path)
    : path_(path.string()),
      file_(path),
      buffer_(std::make_unique_for_overwrite<char[]>(kBlockBytes + 1 + kSlackBytes)) {
  read_block();
  if (has_utf16_mark(lines_)) fail_at(1, "the text is UTF-16; save it as UTF-8");
  if (lines_.starts_with(kUtf8Mark)) lines_.remove_prefix(kUtf8Mark.size());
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

}  // namespace tulle::io::internal
