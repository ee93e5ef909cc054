#include <cuda_runtime_api.h>
#include <nccl.h>

#include "tulle/core/check.h"
#include "tulle/core/internal.h"
#include "tulle/distributed/internal/mpi_transport.h"
#include "tulle/ops/system.h"

namespace tulle::distributed::internal {

using namespace tulle::internal;

namespace {

void check(cudaError_t status) {
  require(status == cudaSuccess, "CUDA failed: {}", cudaGetErrorString(status));
}

void check(ncclResult_t status) {
  if (status == ncclSuccess) return;
  fail("NCCL failed: {}: {}; ranks that share a GPU need {{.use_nccl = false}}",
       ncclGetErrorString(status), ncclGetLastError(nullptr));
}

ncclDataType_t nccl_type(DType dtype) {
  if (is_integer(dtype)) return dtype == DType::i32 ? ncclInt32 : ncclInt64;
  return dtype == DType::f32 ? ncclFloat32 : ncclFloat64;
}

class Nccl final : public Transport {
 public:
  Nccl(Mpi& mpi, Device device) : mpi_(mpi), device_(device) {
    check(cudaSetDevice(device.index()));
    ncclUniqueId id{};
    if (mpi.rank() == 0) check(ncclGetUniqueId(&id));
    mpi.broadcast(std::as_writable_bytes(std::span(&id, 1)), 0);
    check(ncclCommInitRank(&ranks_, mpi.size(), id, mpi.rank()));
  }
  ~Nccl() override { ncclCommDestroy(ranks_); }
  Nccl(const Nccl&) = delete;
  Nccl& operator=(const Nccl&) = delete;

  void sum(const Tensor& x) override {
    run([&, data = x.mutable_data<std::byte>(kOwn)] {
      check(ncclAllReduce(data, data, x.numel(), nccl_type(x.dtype()), ncclSum, ranks_, stream_));
    });
  }

  void broadcast(Bytes bytes, int root) override {
    run([&] {
      check(
          ncclBroadcast(bytes.data(), bytes.data(), bytes.size(), ncclChar, root, ranks_, stream_));
    });
  }

  void exchange(const std::vector<Bytes>& to, const std::vector<Bytes>& from) override {
    run([&] {
      check(ncclGroupStart());
      for (int peer = 0; peer < mpi_.size(); ++peer) {
        if (!to[peer].empty())
          check(ncclSend(to[peer].data(), to[peer].size(), ncclChar, peer, ranks_, stream_));
        if (!from[peer].empty())
          check(ncclRecv(from[peer].data(), from[peer].size(), ncclChar, peer, ranks_, stream_));
      }
      check(ncclGroupEnd());
    });
  }

 private:
  // Waiting on each side orders the work with Tulle's own stream, and lets a failure be seen.
  void run(FunctionRef<void()> queue) {
    synchronize(device_);
    try {
      check(cudaSetDevice(device_.index()));
      queue();
      poll(mpi_.timeout, [&] {
        ncclResult_t failure = ncclSuccess;
        check(ncclCommGetAsyncError(ranks_, &failure));
        check(failure);
        const cudaError_t status = cudaStreamQuery(stream_);
        if (status != cudaErrorNotReady) check(status);
        return status == cudaSuccess;
      });
    } catch (const std::exception& error) {
      mpi_.abort(error.what());  // Unwinding would free buffers that the GPU may yet write.
    }
  }

  Mpi& mpi_;
  Device device_;
  cudaStream_t stream_ = cudaStreamPerThread;
  ncclComm_t ranks_ = nullptr;
};

}  // namespace

std::unique_ptr<Transport> connect_nccl(Mpi& mpi, Device device) {
  return std::make_unique<Nccl>(mpi, device);
}

}  // namespace tulle::distributed::internal
