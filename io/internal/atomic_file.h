#pragma once

#include <zlib.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "tulle/core/function_ref.h"

namespace tulle::io::internal {

/// A file that appears whole or not at all. It is written beside its place, and `commit` renames it
/// there, so a failure or a kill midway leaves whatever was there before.
class AtomicFile {
 public:
  enum class Compression : bool { none, gzip };

  AtomicFile(const std::filesystem::path& path, Compression compression);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes);
  /// In place of `write`, for a library that makes a file of its own under the name it is given.
  void write_by_name(tulle::detail::FunctionRef<void(const std::string&)> writer);
  void commit();

 private:
  void discard() noexcept;
  void check(bool succeeded);

  std::string name_;
  std::filesystem::path target_;
  std::string temporary_;
  int descriptor_ = -1;
  gzFile stream_ = nullptr;
};

}  // namespace tulle::io::internal
