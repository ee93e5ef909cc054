#include "tulle/backends/cuda/gpu.h"

#include <cstdint>
#include <map>
#include <mutex>

#include "tulle/core/check.h"

namespace tulle::internal::cuda {
namespace {

Gpu start(Device device) {
  const std::string why = Gpu::why_unavailable(device);
  require(why.empty(), "{}", why);
  Gpu gpu;
  gpu.index = device.index();
  gpu.select();
  check(cudaStreamCreateWithFlags(&gpu.stream, cudaStreamNonBlocking), "cudaStreamCreate");

  // A pool of Tulle's own, so that the settings of the program's other CUDA code stay as they are.
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = gpu.index;
  check(cudaMemPoolCreate(&gpu.pool, &properties), "cudaMemPoolCreate");
  // By default a pool gives all its spare memory back at each wait, and a step would map it anew.
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &total_bytes), "cudaMemGetInfo");
  uint64_t kept_bytes = total_bytes / 10 * 9;
  check(cudaMemPoolSetAttribute(gpu.pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
        "cudaMemPoolSetAttribute");
  return gpu;
}

struct Started {
  std::mutex mutex;
  std::map<int, Gpu> gpus;
};

Started& started() {
  static auto* const instance = new Started;
  return *instance;
}

}  // namespace

Gpu& Gpu::of(Device device) {
  const std::lock_guard lock(started().mutex);
  if (!started().gpus.contains(device.index()))
    started().gpus.emplace(device.index(), start(device));
  return started().gpus.at(device.index());
}

bool Gpu::has_started(int index) {
  const std::lock_guard lock(started().mutex);
  return started().gpus.contains(index);
}

std::string Gpu::why_unavailable(Device device) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    cudaGetLastError();
    return fmt::format("{} cannot be used: no GPU with a driver for this CUDA was found ({})",
                       device, cudaGetErrorString(status));
  }
  if (device.index() >= 0 && device.index() < count) return {};
  return fmt::format("{} cannot be used: the number of GPUs is {}", device, count);
}

}  // namespace tulle::internal::cuda
