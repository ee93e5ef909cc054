#include "tulle/io/internal/gzip_reader.h"

#include "tulle/io/internal/errors.h"

namespace tulle::io::internal {

GzipReader::GzipReader(const std::filesystem::path& path)
    : path_(path.string()), file_(gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) refuse("{}: cannot be opened: {}", path_, errno_text());
}

size_t GzipReader::read(char* to, size_t bytes) {
  const size_t got = gzfread(to, 1, bytes, file_.get());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) refuse("{}: cannot be read: {}", path_, errno_text());
  if (status == Z_BUF_ERROR) refuse("{}: the gzip data is cut short", path_);
  if (status != Z_OK) refuse("{}: the gzip data is damaged", path_);
  return got;
}

}  // namespace tulle::io::internal
