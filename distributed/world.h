#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tulle/core/tensor.h"

// The processes that `mpirun` started, called ranks, and the ways that tensors pass between them.
namespace tulle::distributed {

/// How a job is run.
struct RunOptions {
  /// How long a rank waits for another that is alive and silent. One that dies is seen at once.
  std::chrono::duration<double> timeout = std::chrono::minutes(30);
  /// Without NCCL, a GPU's tensors pass through the host. Ranks that share a GPU need that.
  bool use_nccl = true;
};

/// Bytes of tensors that one rank has put into collectives.
struct Traffic {
  /// Rows that went to other ranks, by exchange and gather.
  int64_t sent = 0;
  /// What was summed. A ring puts 2 (size - 1) / size times as much on the wire.
  int64_t summed = 0;
};

/// How many rows one rank sends to each rank in an exchange, and how many it gets from each.
class Route {
 public:
  /// To all ranks together, and from them.
  int64_t rows_sent() const;
  int64_t rows_received() const;
  /// The way back.
  Route reversed() const { return {-id_, from_, to_}; }

 private:
  friend class World;
  Route(int64_t id, std::vector<int64_t> to, std::vector<int64_t> from)
      : id_(id), to_(std::move(to)), from_(std::move(from)) {}

  int64_t id_;
  std::vector<int64_t> to_;
  std::vector<int64_t> from_;
};

/// A handle on the ranks, valid inside `run` and on its thread.
///
/// Every rank must call the same collectives in the same order. Each one checks that first, and
/// throws on every rank if not. They take dense tensors, and have no gradient: asking for one
/// throws.
class World {
 public:
  /// This process is number `rank` of `size`.
  int rank() const;
  int size() const;
  /// This rank's place among those on its machine, such as for Device::cuda(local_rank()).
  int local_rank() const;
  /// Since `run` began.
  Traffic traffic() const;

  /// Waits for every rank, and throws unless all give the same text, such as "epoch 7".
  void agree(std::string_view step) const;

  /// The elementwise sum over the ranks. Half types accumulate in f32.
  Tensor sum(const Tensor& x) const;
  /// The root's tensor. The others give one of its shape and type.
  Tensor broadcast(const Tensor& x, int root = 0) const;
  /// The rows of all the ranks, end to end. They may differ in number.
  Tensor gather(const Tensor& x) const;

  /// Plans an exchange in which this rank sends counts[r] rows to rank r.
  Route route(const std::vector<int64_t>& counts) const;
  /// Sends `rows` and fills `received`, which is contiguous. Both are in the order of the ranks.
  void exchange(const Route& route, const Tensor& rows, const Tensor& received) const;

 private:
  struct State;
  friend void run(const std::function<void(const World&)>&, const RunOptions&);
  explicit World(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

/// Calls `body` on every rank, with the machine's cores shared among its ranks. If it throws on
/// one of several ranks, the message is printed and the whole job ends with status 1. A process
/// that `mpirun` did not start is a world of one, in which exceptions pass to the caller.
void run(const std::function<void(const World&)>& body, const RunOptions& options = {});

}  // namespace tulle::distributed
