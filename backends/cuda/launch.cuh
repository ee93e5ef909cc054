#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "tulle/backends/cuda/kernels.h"

// Kernels are written as the work of one item, done by a thread or by a team of them. Only this
// file knows about lanes and blocks, so the tests can run every kernel on a CPU by replacing it.

/// Marks the body of a kernel, and the functions that it hands a Team to.
#define TULLE_DEVICE __device__

namespace tulle::internal::cuda {

/// Neighbouring lanes of a warp that work on one item. All of them must make the same calls.
class Team {
 public:
  __device__ explicit Team(int size)
      : size_(size),
        lane_(static_cast<int>(threadIdx.x) & (size - 1)),
        mask_((0xffffffffU >> (32 - size)) << (threadIdx.x % 32 - lane_)) {}

  /// Calls `body(i)` once for each i in [begin, end). Afterwards every lane sees what it wrote.
  template <class Body>
  __device__ void each(int64_t begin, int64_t end, const Body& body) const {
    for (int64_t i = begin + lane_; i < end; i += size_) body(i);
    __syncwarp(mask_);
  }

  template <class Body>
  __device__ void once(const Body& body) const {
    if (lane_ == 0) body();
  }

  /// Combines `term(i)` over [begin, end) in a fixed order, and gives every lane the result.
  template <class T, class Term, class Combine>
  __device__ T fold(int64_t begin, int64_t end, T identity, const Term& term,
                    const Combine& combine) const {
    T result = identity;
    for (int64_t i = begin + lane_; i < end; i += size_) result = combine(result, term(i));
    for (int distance = size_ / 2; distance > 0; distance /= 2) {
      result = combine(result, exchange(result, distance));
    }
    return result;
  }

 private:
  template <class T>
  __device__ T exchange(T value, int distance) const {
    unsigned words[sizeof(T) / sizeof(unsigned)];
    memcpy(words, &value, sizeof(T));
    for (unsigned& word : words) word = __shfl_xor_sync(mask_, word, distance);
    memcpy(&value, words, sizeof(T));
    return value;
  }

  int size_;
  int lane_;
  unsigned mask_;
};

inline constexpr int kBlockThreads = 256;

// __grid_constant__ lets the body's arrays be indexed where they are, with no copy to local memory.
template <class Body>
__global__ void __launch_bounds__(kBlockThreads)
    run_items(int64_t count, const __grid_constant__ Body body) {
  const int64_t step = int64_t{gridDim.x} * kBlockThreads;
  for (int64_t i = int64_t{blockIdx.x} * kBlockThreads + threadIdx.x; i < count; i += step) body(i);
}

template <class Body>
__global__ void __launch_bounds__(kBlockThreads)
    run_teams(int64_t count, int size, const __grid_constant__ Body body) {
  const Team team(size);
  const int teams = kBlockThreads / size;
  const int64_t step = int64_t{gridDim.x} * teams;
  for (int64_t i = int64_t{blockIdx.x} * teams + threadIdx.x / size; i < count; i += step)
    body(team, i);
}

inline unsigned blocks_for(int64_t items, int items_per_block) {
  return static_cast<unsigned>(std::min<int64_t>((items - 1) / items_per_block + 1, 1 << 20));
}

/// Queues `body(i)` for each i in [0, count). Neighbouring items run on neighbouring lanes.
template <class Body>
void for_each(CudaContext& context, int64_t count, const Body& body) {
  if (count == 0) return;
  run_items<<<blocks_for(count, kBlockThreads), kBlockThreads, 0, context.stream()>>>(count, body);
  check(cudaGetLastError(), "a kernel launch");
}

/// Queues `body(team, i)` for each i in [0, count), on teams whose size is from team_size().
template <class Body>
void for_each_team(CudaContext& context, int64_t count, int size, const Body& body) {
  if (count == 0) return;
  run_teams<<<blocks_for(count, kBlockThreads / size), kBlockThreads, 0, context.stream()>>>(
      count, size, body);
  check(cudaGetLastError(), "a kernel launch");
}

}  // namespace tulle::internal::cuda
