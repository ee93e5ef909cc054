#pragma once

#include <array>
#include <cstddef>

#include "tulle/backends/cuda/status.h"

namespace tulle::internal::cuda {

/// Moves large arrays between pageable memory and a GPU through two pinned buffers. While the GPU
/// moves one, the host's threads fill or drain the other.
class Staging {
 public:
  static constexpr size_t kBufferBytes = size_t{4} << 20;

  explicit Staging(cudaStream_t stream);

  /// On return the source may be freed, though the last part may not have arrived.
  void upload(std::byte* to, const std::byte* from, size_t bytes);
  void download(std::byte* to, const std::byte* from, size_t bytes);

 private:
  struct Buffer {
    Owned<void*, cudaFreeHost> memory;
    Owned<cudaEvent_t, cudaEventDestroy> copied;
  };

  Buffer& buffer_at(size_t offset) { return buffers_[offset / kBufferBytes % 2]; }
  void queue_copy(Buffer& buffer, void* to, const void* from, size_t bytes);

  cudaStream_t stream_;
  std::array<Buffer, 2> buffers_;
};

}  // namespace tulle::internal::cuda
