#pragma once

#include <string>

#include "tulle/backends/cuda/status.h"
#include "tulle/core/device.h"

namespace tulle::internal::cuda {

/// What all threads share of one GPU.
///
/// They share its stream too. Work is then ordered across threads, so a tensor made on one can be
/// read, or freed, on another with no event in between.
struct Gpu {
  /// Throws if the device cannot be used. A Gpu is never destroyed.
  static Gpu& of(Device device);
  /// Whether `of` has been called for it. Asking starts nothing.
  static bool has_started(int index);
  static std::string why_unavailable(Device device);

  /// Makes this the calling thread's current device.
  void select() const { check(cudaSetDevice(index), "cudaSetDevice"); }

  int index = 0;
  cudaStream_t stream = nullptr;
  cudaMemPool_t pool = nullptr;
};

}  // namespace tulle::internal::cuda
