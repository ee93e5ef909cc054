#include "tulle/backends/cuda/context.h"

#include <array>
#include <map>
#include <utility>

#include "tulle/backends/cuda/cusparse_products.h"
#include "tulle/backends/cuda/staging.h"
#include "tulle/core/capture.h"
#include "tulle/core/check.h"

namespace tulle::detail {

using namespace internal;
using cuda::check;
using cuda::CudaContext;

CudaContext::Context(Device device) : device_(device), gpu_(cuda::Gpu::of(device)) {
  gpu_.select();
  void* memory = nullptr;
  // With unified addressing, the GPU reaches pinned memory through the host's own pointer.
  check(cudaHostAlloc(&memory, sizeof(cuda::Fault), cudaHostAllocMapped), "cudaHostAlloc");
  fault_.reset(new (memory) cuda::Fault{});
}

// The libraries' handles must go on their own device, and queued kernels may yet write the fault.
CudaContext::~Context() {
  cudaSetDevice(gpu_.index);
  cudaStreamSynchronize(gpu_.stream);
}

cublasHandle_t CudaContext::cublas() {
  if (!cublas_) {
    // The size that cuBLAS asks for on Hopper. Without one it allocates its own inside a graph.
    cublas_workspace_ = Tensor::allocate({int64_t{32} << 20}, DType::boolean, device_);
    cublasHandle_t handle = nullptr;
    check(cublasCreate(&handle), "cublasCreate");
    cublas_.reset(handle);
    // The default mode has no TF32. It would still let a split sum of halves be rounded to half.
    const auto mode = static_cast<cublasMath_t>(CUBLAS_DEFAULT_MATH |
                                                CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    check(cublasSetMathMode(handle, mode), "cublasSetMathMode");
  }
  check(cublasSetStream(cublas_.get(), stream()), "cublasSetStream");
  // Setting the stream forgets the workspace.
  check(cublasSetWorkspace(cublas_.get(), cublas_workspace_.mutable_data<std::byte>(kOwn),
                           cublas_workspace_.numel()),
        "cublasSetWorkspace");
  return cublas_.get();
}

cuda::CusparseProducts& CudaContext::cusparse() {
  if (!cusparse_) cusparse_ = std::make_unique<cuda::CusparseProducts>(*this);
  return *cusparse_;
}

cuda::Staging& CudaContext::staging() {
  if (!staging_) staging_ = std::make_unique<cuda::Staging>(gpu_.stream);
  return *staging_;
}

void CudaContext::synchronize() {
  Capture::forbid("wait for the GPU");
  check(cudaStreamSynchronize(stream()), "waiting for the GPU");
  const cuda::Fault found = std::exchange(*fault_, {});
  constexpr std::array kNames = {"index", "label", "row", "column"};
  for (size_t kind = 0; kind < kNames.size(); ++kind) {
    const cuda::Fault::Report& report = found.reports[kind];
    if (report.happened == 0) continue;
    fail("{} {} is out of range for size {}, in an earlier op on {}", kNames[kind], report.value,
         report.size, device_);
  }
}

template <>
CudaContext& context<Backend::cuda>(Device device) {
  thread_local std::map<int, CudaContext> contexts;
  CudaContext& found = contexts.try_emplace(device.index(), device).first->second;
  found.gpu().select();
  return found;
}

}  // namespace tulle::detail
