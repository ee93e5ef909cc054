#pragma once

#include <sys/stat.h>
#include <zlib.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "tulle/core/function_ref.h"

namespace tulle::io::internal {

/// A file that appears whole or not at all. It is written beside its place, and `commit` renames it
/// there, so a failure or a kill midway leaves whatever was there before. A link is written
/// through, and a file that is replaced passes on its owner and its permissions.
class AtomicFile {
 public:
  enum class Compression : bool { none, gzip };

  AtomicFile(const std::filesystem::path& path, Compression compression);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes);
  /// In place of `write`, for a writer that must seek.
  int descriptor() const { return descriptor_; }
  void commit();

 private:
  void follow_links();
  void create();
  /// `make` gives the file a name in the folder, or fails and sets errno.
  void take_temporary_name(tulle::detail::FunctionRef<bool(const char*)> make);
  void inherit_access(const struct stat& old);
  void discard() noexcept;
  void check(bool succeeded);

  std::string path_;
  std::optional<struct stat> old_;
  // The two names are within this folder, so a path may be as long as the system allows.
  int folder_ = -1;
  std::string target_;
  std::string temporary_;  // Empty while the file has no name.
  int descriptor_ = -1;
  gzFile stream_ = nullptr;
};

}  // namespace tulle::io::internal
