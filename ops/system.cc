#include "tulle/ops/system.h"

#include "tulle/core/error.h"
#include "tulle/ops/internal/support.h"

namespace tulle {

using namespace internal;

namespace {

Runtime& installed_runtime(Device device) {
  ensure_installed();
  return runtime(device);
}

}  // namespace

std::string why_unavailable(Device device) {
  try {
    return installed_runtime(device).why_unavailable(device);
  } catch (const Error& error) {
    return error.what();
  }
}

void synchronize(Device device) {
  const Call call("synchronize");
  installed_runtime(device).synchronize(device);
}

MemoryStats memory_stats(Device device) {
  const Call call("memory_stats");
  return installed_runtime(device).memory_stats(device);
}

void trim_memory(Device device) {
  const Call call("trim_memory");
  PlanCache::drop_spares();
  installed_runtime(device).trim(device);
}

std::vector<KernelInfo> registered_kernels() {
  ensure_installed();
  return detail::list_kernels();
}

}  // namespace tulle
