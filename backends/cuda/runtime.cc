#include <algorithm>

#include "tulle/backends/cuda/graph.h"
#include "tulle/backends/cuda/kernels.h"
#include "tulle/backends/cuda/staging.h"
#include "tulle/backends/install.h"
#include "tulle/backends/product_kernels.h"
#include "tulle/core/runtime.h"

namespace tulle::internal::cuda {
namespace {

class CudaRuntime final : public Runtime {
 public:
  std::string why_unavailable(Device device) override { return Gpu::why_unavailable(device); }

  // The pool is ordered on the stream, so a block can be reused while its last kernel is queued.
  void* allocate(Device device, size_t bytes) override {
    const Gpu& gpu = Gpu::of(device);
    gpu.select();
    void* memory = nullptr;
    const auto try_pool = [&] {
      const cudaError_t status =
          cudaMallocFromPoolAsync(&memory, std::max<size_t>(bytes, 1), gpu.pool, gpu.stream);
      if (status != cudaErrorMemoryAllocation) check(status, "cudaMallocFromPoolAsync");
      cudaGetLastError();  // Running out of memory leaves the device usable.
      return status == cudaSuccess;
    };
    if (try_pool()) return memory;
    trim(device);
    return try_pool() ? memory : nullptr;
  }

  void release(Device device, void* memory, size_t) noexcept override {
    // This may come between the choice of another device and a launch on it, so it puts that back.
    int current = device.index();
    cudaGetDevice(&current);
    cudaSetDevice(device.index());
    cudaFreeAsync(memory, Gpu::of(device).stream);
    // Device 0 is also what a thread that has chosen none reports, and choosing it would start it.
    if (current != device.index() && Gpu::has_started(current)) cudaSetDevice(current);
  }

  void copy(void* to, Device to_device, const void* from, Device from_device,
            size_t bytes) override {
    // Two GPUs have two streams. Waiting on each side orders the copy on both.
    const bool is_between_gpus = !from_device.is_cpu() && !to_device.is_cpu();
    if (is_between_gpus) synchronize(from_device);
    CudaContext& queue = context<Backend::cuda>(to_device.is_cpu() ? from_device : to_device);
    if (bytes > 0 && is_between_gpus) {  // A plain copy cannot reach another GPU's pool.
      check(cudaMemcpyPeerAsync(to, to_device.index(), from, from_device.index(), bytes,
                                queue.stream()),
            "cudaMemcpyPeerAsync");
    } else if (bytes >= Staging::kBufferBytes) {
      const auto move = from_device.is_cpu() ? &Staging::upload : &Staging::download;
      (queue.staging().*move)(static_cast<std::byte*>(to), static_cast<const std::byte*>(from),
                              bytes);
    } else if (bytes > 0) {
      // This returns once it has staged a pageable source, which may then go.
      check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue.stream()), "cudaMemcpyAsync");
    }
    if (!from_device.is_cpu()) queue.synchronize();
  }

  void synchronize(Device device) override { context<Backend::cuda>(device).synchronize(); }

  std::unique_ptr<Graph> record(Device device, FunctionRef<void()> work) override {
    return record_graph(context<Backend::cuda>(device), work);
  }

  MemoryStats memory_stats(Device device) override {
    const auto read = [pool = Gpu::of(device).pool](cudaMemPoolAttr attribute) {
      uint64_t bytes = 0;
      check(cudaMemPoolGetAttribute(pool, attribute, &bytes), "cudaMemPoolGetAttribute");
      return bytes;
    };
    const uint64_t live = read(cudaMemPoolAttrUsedMemCurrent);
    return {live, std::max(live, read(cudaMemPoolAttrUsedMemHigh)),
            std::max(live, read(cudaMemPoolAttrReservedMemCurrent)) - live};
  }

  void trim(Device device) override {
    const Gpu& gpu = Gpu::of(device);
    gpu.select();
    check(cudaStreamSynchronize(gpu.stream), "waiting for the GPU");
    check(cudaMemPoolTrimTo(gpu.pool, 0), "cudaMemPoolTrimTo");
    uint64_t zero = 0;
    check(cudaMemPoolSetAttribute(gpu.pool, cudaMemPoolAttrUsedMemHigh, &zero),
          "cudaMemPoolSetAttribute");
  }
};

}  // namespace

// Nothing here touches the driver, so a program that never uses a GPU needs none.
void install() {
  install_runtime(Backend::cuda, *new CudaRuntime);
  register_aggregate();
  register_attention();
  register_complex_maps();
  register_copy();
  register_cross_entropy();
  register_gemm();
  register_indexing();
  register_maps();
  register_masks();
  register_optimizers();
  register_random();
  register_reductions();
  register_sddmm();
  register_softmax();
  register_spgemm();
  register_spmm();
  register_standardize();
  register_top_k();
  kernels::register_product_kernels<Backend::cuda>();
}

}  // namespace tulle::internal::cuda
