#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>

#include "tulle/core/storage.h"

namespace tulle::io::internal {

/// Bytes that are read in order, and whose number is known before the first is. Errors give the
/// cause alone.
class ByteSource {
 public:
  ByteSource() = default;
  virtual ~ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;

  virtual int64_t bytes_left() const = 0;
  /// Throws if there are fewer.
  virtual void read(void* to, int64_t bytes) = 0;
};

/// A regular file, open for reading.
class BinaryFile final : public ByteSource {
 public:
  explicit BinaryFile(const std::filesystem::path& path);
  ~BinaryFile() override;

  int64_t bytes_left() const override { return size_ - position_; }
  void read(void* to, int64_t bytes) override;

  int64_t position() const { return position_; }
  void seek(int64_t position) { position_ = position; }

  /// The bytes that are left, mapped read-only. The map outlives this object.
  std::shared_ptr<tulle::detail::Storage> map_rest() const;

 private:
  int descriptor_;
  int64_t size_ = 0;
  int64_t position_ = 0;
};

}  // namespace tulle::io::internal
