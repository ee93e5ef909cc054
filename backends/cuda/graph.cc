#include "tulle/backends/cuda/graph.h"

namespace tulle::internal::cuda {
namespace {

class CudaGraph final : public Graph {
 public:
  CudaGraph(const Gpu& gpu, cudaGraph_t graph) : gpu_(gpu) {
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph, 0), "cudaGraphInstantiate");
    executable_.reset(executable);
  }

  void launch() override {
    gpu_.select();
    check(cudaGraphLaunch(executable_.get(), gpu_.stream), "cudaGraphLaunch");
  }

 private:
  const Gpu& gpu_;
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
};

}  // namespace

std::unique_ptr<Graph> record_graph(CudaContext& context, FunctionRef<void()> work) {
  // A stream of its own, so that other threads can go on using the shared one. The relaxed mode
  // lets this thread allocate meanwhile.
  cudaStream_t created = nullptr;
  check(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking), "cudaStreamCreate");
  const Owned<cudaStream_t, cudaStreamDestroy> stream(created);
  check(cudaStreamBeginCapture(created, cudaStreamCaptureModeRelaxed), "cudaStreamBeginCapture");
  context.redirect(created);
  Owned<cudaGraph_t, cudaGraphDestroy> graph;
  const auto finish = [&] {
    context.redirect(context.gpu().stream);
    cudaGraph_t recorded = nullptr;
    const cudaError_t status = cudaStreamEndCapture(created, &recorded);
    graph.reset(recorded);
    return status;
  };
  try {
    work();
  } catch (...) {
    if (finish() != cudaSuccess) cudaGetLastError();
    throw;
  }
  check(finish(), "cudaStreamEndCapture");
  return std::make_unique<CudaGraph>(context.gpu(), graph.get());
}

}  // namespace tulle::internal::cuda
