#include "tulle/core/runtime.h"

#include <array>
#include <atomic>
#include <utility>

#include "tulle/core/check.h"
#include "tulle/core/host_runtime.h"

namespace tulle::internal {
namespace {

constinit std::array<std::atomic<Runtime*>, kBackendCount> installed{};

}  // namespace

void install_runtime(Backend backend, Runtime& runtime) {
  installed[std::to_underlying(backend)] = &runtime;
}

Runtime& runtime(Device device) {
  if (device.is_cpu()) return host_runtime();
  Runtime* found = installed[std::to_underlying(device.backend())];
  if (!found) {
    fail(
        "{} cannot be used: Tulle was built without CUDA, which takes its toolkit and, for the "
        "examples, a GPU or --config=portable",
        device);
  }
  return *found;
}

}  // namespace tulle::internal
