#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "tulle/backends/cuda/gpu.h"
#include "tulle/backends/portable.h"
#include "tulle/core/registry.h"

namespace tulle::internal::cuda {

class CusparseProducts;
class Staging;

/// Where a kernel leaves word of a bad index, since it cannot throw. It lies in pinned host memory,
/// which the GPU writes directly. Lanes that race for one report all have the same size to tell.
struct Fault {
  enum class Kind : uint8_t { index, label, row, column };

  struct Report {
    int64_t happened;
    int64_t value;
    int64_t size;
  };

  /// Whether `value` is in [0, size). Reports it if not.
  TULLE_PORTABLE bool accepts(Kind kind, int64_t value, int64_t size) {
    if (value >= 0 && value < size) return true;
    reports[static_cast<size_t>(kind)] = {1, value, size};
    return false;
  }

  std::array<Report, 4> reports;
};

using CudaContext = Context<Backend::cuda>;

}  // namespace tulle::internal::cuda

namespace tulle::detail {

/// One thread's handles on one GPU.
template <>
class Context<Backend::cuda> {
 public:
  explicit Context(Device device);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  Device device() const { return device_; }
  const internal::cuda::Gpu& gpu() const { return gpu_; }
  /// Where kernels are queued: the GPU's shared stream, unless a graph is being recorded.
  cudaStream_t stream() const { return stream_; }
  /// Queues this thread's later kernels on another stream.
  void redirect(cudaStream_t stream) { stream_ = stream; }
  internal::cuda::Fault* fault() const { return fault_.get(); }

  /// The libraries start on first use, which takes a while.
  cublasHandle_t cublas();
  internal::cuda::CusparseProducts& cusparse();
  internal::cuda::Staging& staging();

  /// Waits for the stream, and throws if one of this thread's kernels reported a fault.
  void synchronize();

 private:
  Device device_;
  const internal::cuda::Gpu& gpu_;
  cudaStream_t stream_ = gpu_.stream;
  internal::cuda::Owned<internal::cuda::Fault*, cudaFreeHost> fault_;
  Tensor cublas_workspace_;
  internal::cuda::Owned<cublasHandle_t, cublasDestroy> cublas_;
  std::unique_ptr<internal::cuda::CusparseProducts> cusparse_;
  std::unique_ptr<internal::cuda::Staging> staging_;
};

/// Also makes the device this thread's current one.
template <>
Context<Backend::cuda>& context<Backend::cuda>(Device device);

}  // namespace tulle::detail
