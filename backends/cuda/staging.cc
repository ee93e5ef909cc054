#include "tulle/backends/cuda/staging.h"

#include <algorithm>

#include "tulle/core/host_runtime.h"

namespace tulle::internal::cuda {
namespace {

// An event that has never been recorded counts as done.
void wait_for(cudaEvent_t event) { check(cudaEventSynchronize(event), "cudaEventSynchronize"); }

}  // namespace

Staging::Staging(cudaStream_t stream) : stream_(stream) {
  for (Buffer& buffer : buffers_) {
    void* memory = nullptr;
    check(cudaHostAlloc(&memory, kBufferBytes, cudaHostAllocDefault), "cudaHostAlloc");
    buffer.memory.reset(memory);
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreate");
    buffer.copied.reset(event);
  }
}

void Staging::queue_copy(Buffer& buffer, void* to, const void* from, size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "cudaMemcpyAsync");
  check(cudaEventRecord(buffer.copied.get(), stream_), "cudaEventRecord");
}

void Staging::upload(std::byte* to, const std::byte* from, size_t bytes) {
  for (size_t offset = 0; offset < bytes; offset += kBufferBytes) {
    Buffer& buffer = buffer_at(offset);
    const size_t part = std::min(kBufferBytes, bytes - offset);
    wait_for(buffer.copied.get());
    host_runtime().copy(buffer.memory.get(), {}, from + offset, {}, part);
    queue_copy(buffer, to + offset, buffer.memory.get(), part);
  }
}

void Staging::download(std::byte* to, const std::byte* from, size_t bytes) {
  const auto part_at = [&](size_t offset) { return std::min(kBufferBytes, bytes - offset); };
  const auto fetch = [&](size_t offset) {
    if (offset >= bytes) return;
    queue_copy(buffer_at(offset), buffer_at(offset).memory.get(), from + offset, part_at(offset));
  };
  fetch(0);
  for (size_t offset = 0; offset < bytes; offset += kBufferBytes) {
    fetch(offset + kBufferBytes);
    wait_for(buffer_at(offset).copied.get());
    host_runtime().copy(to + offset, {}, buffer_at(offset).memory.get(), {}, part_at(offset));
  }
}

}  // namespace tulle::internal::cuda
