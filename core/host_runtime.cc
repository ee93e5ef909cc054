#include "tulle/core/host_runtime.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "tulle/core/check.h"
#include "tulle/core/limits.h"
#include "tulle/core/parallel.h"

namespace tulle::internal {
namespace {

// A sanitizer must see each block's true size and lifetime.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kCaching = false;
#else
constexpr bool kCaching = true;
#endif

constexpr size_t kCacheLine = 64;
constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kSmallestCap = size_t{64} << 20;

// Sizes round up to one of eight steps in each power of two, which wastes at most an eighth.
struct SizeClass {
  static constexpr int kStepBits = 3;
  static constexpr size_t kCount = 64 << kStepBits;

  explicit SizeClass(size_t wanted) {
    const size_t last = std::max(wanted, kCacheLine) - 1;
    const int shift = static_cast<int>(std::bit_width(last)) - 1 - kStepBits;
    index = (static_cast<size_t>(shift) << kStepBits) + (last >> shift);
    bytes = kCaching ? ((last >> shift) + 1) << shift : wanted;
  }

  size_t index;
  size_t bytes;
};

void* allocate_from_system(size_t bytes) {
  const bool huge = bytes >= kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? kHugePage : kCacheLine, bytes) != 0) return nullptr;
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);  // Gathering rows thrashes the TLB otherwise.
  return memory;
}

class HostRuntime final : public Runtime {
 public:
  std::string why_unavailable(Device) override { return {}; }

  void* allocate(Device device, size_t bytes) override {
    // Linux would promise the memory, and kill the program when it came to use it.
    if (bytes > limit_) return nullptr;
    const SizeClass size(bytes);
    std::unique_lock lock(mutex_);
    void* memory = free_blocks_[size.index];
    if (memory) {
      free_blocks_[size.index] = free_blocks_[size.index]->next;
      stats_.cached -= size.bytes;
    } else {
      if (stats_.live + bytes > limit_) return nullptr;
      const bool crowded = stats_.live + stats_.cached + size.bytes > limit_ / 2;
      lock.unlock();
      if (crowded) empty_cache();
      memory = allocate_from_system(size.bytes);
      if (!memory) {
        trim(device);
        memory = allocate_from_system(size.bytes);
      }
      if (!memory) return nullptr;
      lock.lock();
    }
    stats_.live += size.bytes;
    stats_.peak = std::max(stats_.peak, stats_.live);
    return memory;
  }

  void release(Device, void* memory, size_t bytes) noexcept override {
    const SizeClass size(bytes);
    std::unique_lock lock(mutex_);
    stats_.live -= size.bytes;
    if (!kCaching) return std::free(memory);
    free_blocks_[size.index] = new (memory) FreeBlock{free_blocks_[size.index]};
    stats_.cached += size.bytes;
    // A steady loop stays under this cap. Only sizes that keep changing reach it.
    if (stats_.cached > std::max(kSmallestCap, 2 * stats_.peak)) {
      lock.unlock();
      empty_cache();
    }
  }

  void copy(void* to, Device, const void* from, Device, size_t bytes) override {
    parallel_for(static_cast<int64_t>(bytes), 4 * kGrain, [&](int64_t begin, int64_t end) {
      std::memcpy(static_cast<char*>(to) + begin, static_cast<const char*>(from) + begin,
                  end - begin);
    });
  }

  void synchronize(Device) override {}

  std::unique_ptr<Graph> record(Device, FunctionRef<void()>) override {
    fail("the CPU runs its work at once, and cannot record it");
  }

  MemoryStats memory_stats(Device) override {
    const std::lock_guard lock(mutex_);
    return stats_;
  }

  void trim(Device) override {
    empty_cache();
    const std::lock_guard lock(mutex_);
    stats_.peak = stats_.live;
  }

  std::mutex& mutex() { return mutex_; }

 private:
  struct FreeBlock {
    FreeBlock* next;
  };

  void empty_cache() noexcept {
    const std::lock_guard lock(mutex_);
    for (FreeBlock*& head : free_blocks_) {
      while (head) std::free(std::exchange(head, head->next));
    }
    stats_.cached = 0;
  }

  const size_t limit_ = memory_limit();
  std::mutex mutex_;
  std::array<FreeBlock*, SizeClass::kCount> free_blocks_{};
  MemoryStats stats_;
};

HostRuntime& instance() {
  // Never destroyed, because tensors with static lifetime may outlive any other static.
  static HostRuntime* const runtime = [] {
    auto* created = new HostRuntime;
    // A child must not inherit the lock from a thread that it does not have.
    const auto unlock = [] { instance().mutex().unlock(); };
    pthread_atfork([] { instance().mutex().lock(); }, unlock, unlock);
    return created;
  }();
  return *runtime;
}

}  // namespace

Runtime& host_runtime() { return instance(); }

}  // namespace tulle::internal
