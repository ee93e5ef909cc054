#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "tulle/core/function_ref.h"
#include "tulle/core/tensor.h"

namespace tulle::distributed::internal {

using Bytes = std::span<std::byte>;
using Seconds = std::chrono::duration<double>;

/// The memory of a contiguous tensor.
Bytes bytes_of(const Tensor& x);

/// Moves one device's memory between the ranks. They have already agreed on each call, and it has
/// finished when it returns.
class Transport {
 public:
  virtual ~Transport() = default;

  /// In place. The tensor is contiguous, and f32, f64, i32 or i64.
  virtual void sum(const Tensor& x) = 0;
  virtual void broadcast(Bytes bytes, int root) = 0;
  /// Each list has an element for each rank, this one included.
  virtual void exchange(const std::vector<Bytes>& to, const std::vector<Bytes>& from) = 0;
};

/// Calls `is_done` until it holds. Throws once the timeout has passed.
void poll(Seconds timeout, detail::FunctionRef<bool()> is_done);

class Mpi;

/// NCCL among one GPU of each rank, or null in a build without it. Every rank must call it.
std::unique_ptr<Transport> connect_nccl(Mpi& mpi, Device device);

}  // namespace tulle::distributed::internal
