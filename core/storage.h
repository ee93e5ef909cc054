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
  /// Allocates, and leaves the bytes unset. Throws if the memory cannot be had.
  Storage(Device device, size_t bytes);
  /// Borrows memory. `give_back`, which may be empty, is called when the last tensor on it goes.
  Storage(Device device, void* data, size_t bytes, std::function<void()> give_back);
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  std::byte* data() const { return data_; }
  size_t bytes() const { return bytes_; }
  Device device() const { return device_; }

  /// Counts writes in place, so that a backward pass can tell that a value has changed under it.
  uint64_t version() const { return version_.load(std::memory_order_relaxed); }
  void mark_changed() {
    version_.fetch_add(1, std::memory_order_relaxed);
    drop_memo();
  }

  /// Whether only Tulle can reach the bytes: they are neither borrowed nor have ever been lent.
  bool is_private() const { return !give_back_ && !was_lent_.load(std::memory_order_relaxed); }
  void mark_lent() {
    was_lent_ = true;
    drop_memo();
  }

  /// One result that was worked out from private bytes, and is dropped when they may change.
  std::shared_ptr<const void> memo() const;
  void set_memo(std::shared_ptr<const void> memo);
  void drop_memo() {
    if (has_memo_.load(std::memory_order_relaxed)) set_memo(nullptr);
  }

  /// How many captured steps hold it as an input.
  std::atomic<int> captures = 0;

 private:
  Device device_;
  size_t bytes_;
  std::byte* data_;
  std::function<void()> give_back_;  // Of borrowed memory.
  std::atomic<uint64_t> version_ = 0;
  std::atomic<bool> was_lent_ = false;
  std::atomic<bool> has_memo_ = false;
  mutable std::mutex memo_mutex_;
  std::shared_ptr<const void> memo_;
};

}  // namespace tulle::detail
