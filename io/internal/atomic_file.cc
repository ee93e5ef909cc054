#include "tulle/io/internal/atomic_file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/file.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <functional>
#include <tuple>
#include <utility>

#include "tulle/io/internal/errors.h"

namespace tulle::io::internal {
namespace {

std::string path_of_descriptor(int descriptor) {
  return fmt::format("/proc/self/fd/{}", descriptor);
}

bool is_called(int descriptor, int folder, const char* name) {
  struct stat held{};
  struct stat named{};
  return fstat(descriptor, &held) == 0 && fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

// A writer keeps its temporary file locked, so one that can be locked has outlived its writer.
void remove_if_abandoned(int folder, const char* name) {
  const int descriptor = openat(folder, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return;
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && is_called(descriptor, folder, name))
    unlinkat(folder, name, 0);
  close(descriptor);
}

}  // namespace

AtomicFile::AtomicFile(const std::filesystem::path& path, Compression compression)
    : path_(path.string()) {
  struct stat old{};
  if (stat(path.c_str(), &old) == 0) old_ = old;
  check(old_ || errno == ENOENT);
  if (old_ && !S_ISREG(old.st_mode))
    refuse("{}: cannot be written: it is not a regular file", path_);
  follow_links();
  create();
  // zlib closes its own descriptor, and this one stays open for fsync. "T" writes bytes as they
  // are.
  stream_ = gzdopen(fcntl(descriptor_, F_DUPFD_CLOEXEC, 0),
                    compression == Compression::gzip ? "wb" : "wbT");
  check(stream_ != nullptr);
}

AtomicFile::~AtomicFile() { discard(); }

// One link at a time, since the last may name a file that is not there yet.
void AtomicFile::follow_links() {
  constexpr int kMostLinks = 40;
  std::filesystem::path path = path_;
  for (int links = 0; links <= kMostLinks; ++links) {
    const int from =
        std::exchange(folder_, openat(folder_ < 0 ? AT_FDCWD : folder_,
                                      path.has_parent_path() ? path.parent_path().c_str() : ".",
                                      O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (from >= 0) close(from);
    check(folder_ >= 0);
    target_ = path.filename();
    std::array<char, PATH_MAX> next = {};
    if (readlinkat(folder_, target_.c_str(), next.data(), next.size() - 1) < 0) return;
    path = next.data();
  }
  errno = ELOOP;
  check(false);
}

void AtomicFile::create() {
  const mode_t mode = old_ ? 0600 : 0666;  // The old file may be private.
  // A file with no name vanishes with its process. Naming it later takes /proc.
  descriptor_ = openat(folder_, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  if (descriptor_ >= 0 && access(path_of_descriptor(descriptor_).c_str(), F_OK) == 0) {
    flock(descriptor_, LOCK_EX);
    return;
  }
  take_temporary_name([&](const char* name) {
    if (descriptor_ >= 0) close(descriptor_);
    descriptor_ = openat(folder_, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor_ < 0) return false;
    // Until it is locked, another writer may take it for abandoned.
    const bool is_taken = (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
                          !is_called(descriptor_, folder_, name);
    errno = EEXIST;
    return !is_taken;
  });
}

// Each write of a target tries the same few short names, and so meets what a killed one left
// without listing the folder.
void AtomicFile::take_temporary_name(tulle::detail::FunctionRef<bool(const char*)> make) {
  for (int attempt = 0; temporary_.empty(); ++attempt) {
    std::string name =
        fmt::format(".tulle-{:x}-{}.tmp", std::hash<std::string>()(target_), attempt);
    remove_if_abandoned(folder_, name.c_str());
    if (make(name.c_str())) {
      temporary_ = std::move(name);
    } else {
      check(errno == EEXIST);
    }
  }
}

void AtomicFile::write(std::string_view bytes) {
  check(gzfwrite(bytes.data(), 1, bytes.size(), stream_) == bytes.size());
}

void AtomicFile::inherit_access(const struct stat& old) {
  // Only root may give a file away, but any member of its group may keep that.
  const bool keeps_owner = fchown(descriptor_, old.st_uid, old.st_gid) == 0;
  if (!keeps_owner) std::ignore = fchown(descriptor_, static_cast<uid_t>(-1), old.st_gid);
  // With an access list, the mode's group bits are only its mask.
  constexpr const char* kAccessList = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  if (const ssize_t size = getxattr(path_.c_str(), kAccessList, list.data(), list.size());
      size > 0) {
    check(fsetxattr(descriptor_, kAccessList, list.data(), size, 0) == 0);
  } else {
    fremovexattr(descriptor_, kAccessList);  // The folder may have given it one.
  }
  check(fchmod(descriptor_, old.st_mode & (keeps_owner ? 07777 : 0777)) == 0);
}

void AtomicFile::commit() {
  check(gzclose(std::exchange(stream_, nullptr)) == Z_OK);
  if (old_) inherit_access(*old_);
  check(fsync(descriptor_) == 0);
  take_temporary_name([&](const char* name) {
    return linkat(AT_FDCWD, path_of_descriptor(descriptor_).c_str(), folder_, name,
                  AT_SYMLINK_FOLLOW) == 0;
  });
  check(renameat(folder_, temporary_.c_str(), folder_, target_.c_str()) == 0);
  temporary_.clear();

  // The new name survives a power cut only once its folder is on disk. Some folders cannot be
  // read, and some file systems cannot sync one.
  close(std::exchange(descriptor_, openat(folder_, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
  check(descriptor_ < 0 || fsync(descriptor_) == 0 || errno == EINVAL);
}

void AtomicFile::discard() noexcept {
  // Once the lock is gone, the name may be another writer's.
  if (!temporary_.empty()) unlinkat(folder_, temporary_.c_str(), 0);
  temporary_.clear();
  if (stream_) gzclose(std::exchange(stream_, nullptr));
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  if (folder_ >= 0) close(std::exchange(folder_, -1));
}

void AtomicFile::check(bool succeeded) {
  if (succeeded) return;
  const std::string cause = errno_text();
  discard();
  refuse("{}: cannot be written: {}", path_, cause);
}

}  // namespace tulle::io::internal
