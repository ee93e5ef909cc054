#include "tulle/io/internal/binary_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "tulle/core/internal.h"
#include "tulle/io/internal/errors.h"

namespace tulle::io::internal {

using namespace tulle::internal;

// Without O_NONBLOCK, opening a pipe would wait for a writer.
BinaryFile::BinaryFile(const std::filesystem::path& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) refuse("cannot be opened: {}", errno_text());
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    refuse("cannot be read: it is not a regular file");
  }
  size_ = status.st_size;
}

BinaryFile::~BinaryFile() { close(descriptor_); }

void BinaryFile::read(void* to, int64_t bytes) {
  for (int64_t done = 0; done < bytes;) {
    const ssize_t got = pread(descriptor_, static_cast<char*>(to) + done, bytes - done, position_);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) refuse("cannot be read: {}", errno_text());
    if (got == 0) refuse("the file is cut short");
    done += got;
    position_ += got;
  }
}

std::shared_ptr<Storage> BinaryFile::map_rest() const {
  void* map = mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor_, 0);
  if (map == MAP_FAILED) refuse("cannot be mapped: {}", errno_text());
  return std::make_shared<Storage>(Device::cpu(), static_cast<char*>(map) + position_, bytes_left(),
                                   Storage::Writers::nobody,
                                   [map, size = size_] { munmap(map, size); });
}

}  // namespace tulle::io::internal
