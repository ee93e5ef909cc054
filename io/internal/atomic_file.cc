#include "tulle/io/internal/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "tulle/core/internal.h"
#include "tulle/io/internal/errors.h"

namespace tulle::io::internal {

using namespace tulle::internal;

AtomicFile::AtomicFile(const std::filesystem::path& path, Compression compression)
    : name_(path.string()) {
  std::error_code error;
  target_ = std::filesystem::weakly_canonical(path, error);  // A link is written through.
  if (error) target_ = path;
  struct stat existing{};
  const bool exists = stat(target_.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode))
    refuse("{}: cannot be written: it is not a regular file", name_);

  const std::string name = fmt::format("{}.{:08x}.tmp", target_.string(), std::random_device()());
  descriptor_ = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  check(descriptor_ >= 0);
  temporary_ = name;
  check(!exists || fchmod(descriptor_, existing.st_mode & 0777) == 0);
  // zlib closes its own descriptor, and this one stays open for fsync. "T" writes bytes as they
  // are.
  stream_ = gzdopen(fcntl(descriptor_, F_DUPFD_CLOEXEC, 0),
                    compression == Compression::gzip ? "wb" : "wbT");
  check(stream_ != nullptr);
}

AtomicFile::~AtomicFile() { discard(); }

void AtomicFile::write(std::string_view bytes) {
  check(gzfwrite(bytes.data(), 1, bytes.size(), stream_) == bytes.size());
}

void AtomicFile::write_by_name(FunctionRef<void(const std::string&)> writer) {
  writer(temporary_);
  close(std::exchange(descriptor_, open(temporary_.c_str(), O_RDONLY | O_CLOEXEC)));
  check(descriptor_ >= 0);
}

void AtomicFile::commit() {
  check(gzclose(std::exchange(stream_, nullptr)) == Z_OK);
  check(fsync(descriptor_) == 0);
  check(rename(temporary_.c_str(), target_.c_str()) == 0);
  temporary_.clear();

  // The new name survives a power cut only once its folder is on disk. Some folders cannot be
  // read, and some file systems cannot sync one.
  const std::filesystem::path folder = target_.has_parent_path() ? target_.parent_path() : ".";
  close(std::exchange(descriptor_, open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
  check(descriptor_ < 0 || fsync(descriptor_) == 0 || errno == EINVAL);
}

void AtomicFile::discard() noexcept {
  if (stream_) gzclose(std::exchange(stream_, nullptr));
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  if (!temporary_.empty()) unlink(temporary_.c_str());
  temporary_.clear();
}

void AtomicFile::check(bool succeeded) {
  if (succeeded) return;
  const std::string cause = errno_text();
  discard();
  refuse("{}: cannot be written: {}", name_, cause);
}

}  // namespace tulle::io::internal
