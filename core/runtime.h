#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "tulle/core/device.h"
#include "tulle/core/function_ref.h"
#include "tulle/core/internal.h"

namespace tulle::internal {

/// Work that a device has recorded.
class Graph {
 public:
  virtual ~Graph() = default;
  virtual void launch() = 0;
};

/// What core needs from a backend: memory, and a way to move bytes.
class Runtime {
 public:
  virtual ~Runtime() = default;

  /// Why the device cannot be used, or nothing if it can.
  virtual std::string why_unavailable(Device device) = 0;
  /// Returns null if the memory cannot be had.
  virtual void* allocate(Device device, size_t bytes) = 0;
  virtual void release(Device device, void* memory, size_t bytes) noexcept = 0;
  /// Either side may be the CPU. Host memory is free for the caller to use on return.
  virtual void copy(void* to, Device to_device, const void* from, Device from_device,
                    size_t bytes) = 0;
  /// Waits for queued work, and throws what it found wrong.
  virtual void synchronize(Device device) = 0;
  /// Records the kernels that `work` queues on this thread, in place of running them.
  virtual std::unique_ptr<Graph> record(Device device, FunctionRef<void()> work) = 0;
  virtual MemoryStats memory_stats(Device device) = 0;
  /// Gives cached memory back to the system, and starts the peak afresh.
  virtual void trim(Device device) = 0;
};

/// Hands core a backend's runtime, which must never be destroyed. The CPU's is built in.
void install_runtime(Backend backend, Runtime& runtime);

/// The runtime of a device's backend. Throws if this build has none.
Runtime& runtime(Device device);

}  // namespace tulle::internal
