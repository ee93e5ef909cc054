#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "tulle/core/device.h"

namespace tulle::detail {

/// A block of memory on one device, shared by the tensors that view it.
class Storage {
 public:
  /// Who may write memory that is not Tulle's own.
  enum class Writers : uint8_t { nobody, its_owner, tulle, its_owner_and_tulle };

  /// Allocates, and leaves the bytes unset. Throws if the memory cannot be had.
  Storage(Device device, size_t bytes);
  /// Borrows memory. `give_back`, which may be empty, is called when the last tensor on it goes.
  Storage(Device device, void* data, size_t bytes, Writers writers,
          std::move_only_function<void()> give_back);
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  std::byte* data() const { return data_; }
  size_t bytes() const { return bytes_; }
  Device device() const { return device_; }
  bool is_read_only() const { return is_read_only_; }

  /// A moment later than all before it, on the clock that writes in place are stamped with.
  static uint64_t now();
  /// When it was last written in place, or 0.
  uint64_t version() const { return changed_at_.load(std::memory_order_relaxed); }
  /// Whether it was there at `first`, and was last written between then and `last`.
  bool changed_between(uint64_t first, uint64_t last) const {
    return made_at_ < first && first < version() && version() < last;
  }
  /// Announces a write in place. Throws if the memory is read-only.
  void mark_changed();
  /// Makes new storage count as `old`, written over.
  void replace(Storage& old);

  /// Whether every write is announced. It is not if the user has a pointer to write through.
  bool is_watched() const { return is_watched_.load(std::memory_order_relaxed); }
  void mark_lent();
  /// Whether the process has any storage that is not watched.
  static bool is_any_unwatched();
  /// Whether only Tulle can reach the bytes.
  bool is_private() const { return !give_back_ && is_watched(); }

  /// One result that was worked out from private bytes, and is dropped when they may change.
  std::shared_ptr<const void> memo() const;
  void set_memo(std::shared_ptr<const void> memo);
  void drop_memo() {
    if (has_memo_.load(std::memory_order_relaxed)) set_memo(nullptr);
  }

  /// Bytes that this thread has allocated, less those that it has freed.
  static int64_t balance();

  /// How many captured steps hold it as an input.
  std::atomic<int> captures = 0;

 private:
  Device device_;
  size_t bytes_;
  std::byte* data_;
  std::move_only_function<void()> give_back_;  // Of borrowed memory.
  uint64_t made_at_;
  std::atomic<uint64_t> changed_at_ = 0;
  bool is_read_only_ = false;
  std::atomic<bool> is_watched_ = true;
  std::atomic<bool> has_memo_ = false;
  mutable std::mutex memo_mutex_;
  std::shared_ptr<const void> memo_;
};

}  // namespace tulle::detail
