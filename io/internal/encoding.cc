#include "tulle/io/internal/encoding.h"

#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <memory>

#include "tulle/io/internal/errors.h"

namespace tulle::io::internal {

bool convert_to_utf8(std::string& bytes, const std::string& encoding, std::string& text) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(opened) == -1)
    refuse("the encoding {} is unknown", excerpt(encoding));
  const std::unique_ptr<void, decltype(&iconv_close)> converter(opened, iconv_close);
  constexpr size_t kBlockBytes = size_t{1} << 16;
  std::string block(kBlockBytes, '\0');
  char* from = bytes.data();
  for (size_t left = bytes.size(); left > 0;) {
    char* to = block.data();
    size_t room = block.size();
    const bool failed = iconv(opened, &from, &left, &to, &room) == SIZE_MAX && errno != E2BIG;
    text.append(block.data(), to);
    if (failed) return false;
  }
  return true;
}

}  // namespace tulle::io::internal
