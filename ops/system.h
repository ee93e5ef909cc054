#pragma once

#include <string>
#include <vector>

#include "tulle/core/registry.h"

// Devices, memory and the registry.
namespace tulle {

/// Why tensors cannot be put on a device, or an empty string if they can.
std::string why_unavailable(Device device);
inline bool is_available(Device device) { return why_unavailable(device).empty(); }

/// Waits for a device's queued work, and throws if that work met a bad index or label.
void synchronize(Device device);

/// Over all the threads of the process.
MemoryStats memory_stats(Device device = {});

/// Gives cached memory back to the system, and starts the peak of memory_stats afresh.
void trim_memory(Device device = {});

/// Every registered kernel, by op.
std::vector<KernelInfo> registered_kernels();

}  // namespace tulle
