#include "tulle/io/internal/table/decode.h"

#include <algorithm>
#include <string_view>

#include "tulle/io/bytes.h"
#include "tulle/io/internal/encoding.h"
#include "tulle/io/internal/errors.h"
#include "tulle/io/internal/text_file.h"

namespace tulle::io::internal {
namespace {

void unify_line_ends(std::string& text) {
  size_t size = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[size++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(size);
}

}  // namespace

std::string decoded_text(const std::filesystem::path& path, const std::string& encoding) {
  std::string bytes = read_bytes(path);
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0"))
    refuse("{}: this is a workbook or an archive; save the sheet as CSV", path.string());
  std::string name = bytes.starts_with(kUtf8Mark) ? "UTF-8" : encoding;
  if (has_utf16_mark(bytes)) name = "UTF-16";

  std::string text;
  text.reserve(bytes.size() + 1);
  const bool is_valid = within(path.string(), [&] { return convert_to_utf8(bytes, name, text); });
  unify_line_ends(text);
  if (const size_t zero = text.find('\0'); !is_valid || zero != std::string::npos) {
    const auto line = 1 + std::ranges::count(std::string_view(text).substr(0, zero), '\n');
    refuse("{}:{}: this is not {} text; save it as UTF-8, or set the encoding option to {}",
           path.string(), line, name,
           zero == std::string::npos ? "the one that it has (Excel's CSV is often windows-1252)"
                                     : "UTF-16LE if that is what it is");
  }
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  if (text.ends_with('\x1A')) text.pop_back();  // DOS's end of file, which `copy` still appends.
  if (!text.ends_with('\n')) text.push_back('\n');
  return text;
}

}  // namespace tulle::io::internal
