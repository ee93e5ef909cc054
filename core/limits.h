#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "tulle/core/internal.h"

// What the machine, and the container that the process is in, let it have.
namespace tulle::internal {

/// The tightest limits of a process's control groups and of those above them.
struct GroupLimits {
  /// Reads version 1 and 2 alike, from the /proc and /sys under `root`.
  static GroupLimits read(const std::filesystem::path& root = "/");

  /// Bytes of memory, and of swap beyond that.
  std::optional<int64_t> memory;
  std::optional<int64_t> swap;
  /// The CPUs whose time it may use, rounded up.
  std::optional<int64_t> cpus;
};

/// Bytes of memory and swap.
int64_t memory_limit();

/// The control groups' `cpus`.
std::optional<int64_t> cpu_quota();

/// Replaces what set_num_threads has set on this thread, which is 0 for nothing, and gives it.
int exchange_thread_limit(int count);

}  // namespace tulle::internal
