#pragma once

#include <memory>

#include "tulle/backends/cuda/context.h"
#include "tulle/core/runtime.h"

namespace tulle::internal::cuda {

/// Records what `work` queues through the context, as a CUDA graph.
std::unique_ptr<Graph> record_graph(CudaContext& context, FunctionRef<void()> work);

}  // namespace tulle::internal::cuda
