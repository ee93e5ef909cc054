#include "tulle/distributed/world.h"

#include <atomic>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <thread>

#include "tulle/autograd/tape.h"
#include "tulle/core/capture.h"
#include "tulle/distributed/internal/cores.h"
#include "tulle/distributed/internal/mpi_transport.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/create.h"
#include "tulle/ops/internal/support.h"
#include "tulle/ops/internal/updates.h"

namespace tulle::distributed {

using namespace tulle::internal;

namespace {

using internal::Bytes;
using internal::bytes_of;
using internal::Mpi;

int64_t total(const std::vector<int64_t>& counts) {
  return std::reduce(counts.begin(), counts.end());
}

Shape row_shape(const Tensor& x) {
  require_dense(x);
  require(x.rank() >= 1, "a scalar has no rows");
  return subshape(x.shape(), 1, x.rank());
}

std::string describe_rows(const Tensor& x) {
  return fmt::format("{} {} rows of shape {}", x.device().backend(), x.dtype(), row_shape(x));
}

// A tensor's memory, cut into runs of so many rows.
std::vector<Bytes> runs_of(const Tensor& x, const std::vector<int64_t>& counts) {
  const size_t row_bytes = element_count(row_shape(x)) * size_of(x.dtype());
  std::vector<Bytes> runs;
  runs.reserve(counts.size());
  for (Bytes rest = bytes_of(x); const int64_t count : counts) {
    runs.push_back(rest.first(count * row_bytes));
    rest = rest.subspan(count * row_bytes);
  }
  return runs;
}

// A collective's result may be printed under a tape. A loss that is made from it would lose a
// gradient.
Tensor without_gradient(Tensor result, const Tensor& x) {
  record(result, {x}, [op = Call::innermost()](const Tensor&, Grads) {
    fail(
        "the loss depends on {}, which has no gradient; use mean_over_ranks, or detach its operand",
        op);
  });
  return result;
}

}  // namespace

struct World::State {
  // The transport for a device's tensors, and where they must be for it.
  struct Link {
    internal::Transport& transport;
    Device device;
  };

  Link link(Device device) {
    if (device.is_cpu() || !use_nccl) return {*mpi, Device::cpu()};
    if (!gpu) {
      nccl = internal::connect_nccl(*mpi, device);
      gpu = device;
    }
    require(device == *gpu, "a rank uses one GPU, and this one began with {}", *gpu);
    return nccl ? Link{*nccl, device} : Link{*mpi, Device::cpu()};
  }

  // Changes a copy of `x`.
  Tensor in_place(const Tensor& x,
                  FunctionRef<void(internal::Transport&, const Tensor&)> collective) {
    const auto [transport, device] = link(x.device());
    const Tensor copy = device == x.device() ? clone(x) : x.to(device);
    collective(transport, copy);
    return copy.to(x.device());
  }

  // `cut` gives the part of the rows that goes to each rank.
  void send(const Tensor& rows, FunctionRef<std::vector<Bytes>(const Tensor&)> cut,
            const Tensor& received, const std::vector<int64_t>& counts) {
    if (!mpi) return updates::overwrite(received, rows);
    const auto [transport, device] = link(rows.device());
    const bool is_staged = device != rows.device();
    const Tensor source = contiguous(rows).to(device);
    const Tensor target = is_staged ? empty(received.shape(), received.dtype()) : received;
    const std::vector<Bytes> parts = cut(source);
    for (int peer = 0; peer < mpi->size(); ++peer) {
      if (peer != mpi->rank()) traffic.sent += std::ssize(parts[peer]);
    }
    transport.exchange(parts, runs_of(target, counts));
    if (is_staged) updates::overwrite(received, target.to(rows.device()));
  }

  Mpi* mpi = nullptr;  // Null in a world of one.
  bool use_nccl = true;
  std::optional<Device> gpu;
  std::unique_ptr<internal::Transport> nccl;
  std::atomic<std::thread::id> thread;  // None, once `run` has returned.
  int64_t routes = 0;
  Traffic traffic;
};

int64_t Route::rows_sent() const { return total(to_); }
int64_t Route::rows_received() const { return total(from_); }

int World::rank() const { return state_->mpi ? state_->mpi->rank() : 0; }
int World::size() const { return state_->mpi ? state_->mpi->size() : 1; }
int World::local_rank() const { return state_->mpi ? state_->mpi->local_rank() : 0; }
Traffic World::traffic() const { return state_->traffic; }

void World::agree(std::string_view step) const {
  const Call call("World::agree");
  Capture::forbid("wait for other ranks");
  require(state_->thread == std::this_thread::get_id(),
          "the ranks can be reached only inside distributed::run, and from its thread");
  if (state_->mpi) state_->mpi->agree(step);
}

Tensor World::sum(const Tensor& x) const {
  const Call call("World::sum", {{"x", x}});
  require_dense(x);
  require(x.dtype() != DType::boolean, "bools have no sum; use cast");
  agree(fmt::format("a sum of {} {}", x.device().backend(), describe(x)));
  if (size() == 1) return without_gradient(clone(detach(x)), x);
  const auto add_up = [&](internal::Transport& transport, const Tensor& terms) {
    transport.sum(is_complex(terms.dtype()) ? terms.view_as_real() : terms);
    state_->traffic.summed += std::ssize(bytes_of(terms));
  };
  return without_gradient(cast(state_->in_place(widened(detach(x)), add_up), x.dtype()), x);
}

Tensor World::broadcast(const Tensor& x, int root) const {
  const Call call("World::broadcast", {{"x", x}});
  require_dense(x);
  require(root >= 0 && root < size(), "the root is {}, and there are {} ranks", root, size());
  agree(fmt::format("a broadcast of {} {} from rank {}", x.device().backend(), describe(x), root));
  if (size() == 1) return without_gradient(clone(detach(x)), x);
  const auto spread = [&](internal::Transport& transport, const Tensor& copy) {
    transport.broadcast(bytes_of(copy), root);
  };
  return without_gradient(state_->in_place(detach(x), spread), x);
}

Tensor World::gather(const Tensor& x) const {
  const Call call("World::gather", {{"x", x}});
  agree("a gather of " + describe_rows(x));
  const Route to_all = route(std::vector(size(), x.size(0)));
  Tensor all = empty(join_shapes({to_all.rows_received()}, row_shape(x)), x.dtype(), x.device());
  const auto whole = [&](const Tensor& rows) { return std::vector(size(), bytes_of(rows)); };
  state_->send(detach(x), whole, all, to_all.from_);
  return without_gradient(all, x);
}

Route World::route(const std::vector<int64_t>& counts) const {
  const Call call("World::route");
  require(std::ssize(counts) == size() && std::ranges::min(counts) >= 0,
          "the counts are {}; each of the {} ranks needs one of at least 0", counts, size());
  agree("the plan of a route");
  const Tensor to = tensor<int64_t>({size()}, counts);
  const Tensor from = clone(to);
  const std::vector<int64_t> one_each(size(), 1);
  if (size() > 1) state_->mpi->exchange(runs_of(to, one_each), runs_of(from, one_each));
  return {++state_->routes, counts, from.to_vector<int64_t>()};
}

void World::exchange(const Route& route, const Tensor& rows, const Tensor& received) const {
  const Call call("World::exchange", {{"rows", rows}, {"received", received}});
  require(describe_rows(rows) == describe_rows(received) && received.is_contiguous() &&
              rows.size(0) == route.rows_sent() && received.size(0) == route.rows_received(),
          "the route sends {} rows, and fills {} contiguous ones of their kind", route.rows_sent(),
          route.rows_received());
  agree(fmt::format("an exchange of {} {} route {}", describe_rows(rows),
                    route.id_ > 0 ? "along" : "back along", std::abs(route.id_)));
  const NoTape constant;
  received.storage()->mark_changed();
  const auto by_rank = [&](const Tensor& source) { return runs_of(source, route.to_); };
  state_->send(rows, by_rank, received, route.from_);
}

void run(const std::function<void(const World&)>& body, const RunOptions& options) {
  static std::atomic<bool> is_taken = false;
  require(options.timeout.count() > 0, "distributed::run: the timeout must be above 0");
  require(!is_taken.exchange(true), "distributed::run: it is running already");
  const auto state = std::make_shared<World::State>();
  const auto leave = [&](World::State* left) {
    left->thread = std::thread::id();
    is_taken = false;
  };
  const std::unique_ptr<World::State, decltype(leave)> guard(state.get(), leave);
  state->thread = std::this_thread::get_id();
  state->use_nccl = options.use_nccl;
  Mpi* mpi = Mpi::instance();
  if (!mpi) return body(World(state));
  const internal::ShareOfCores cores(mpi->local_size());
  if (mpi->size() == 1) return body(World(state));

  state->mpi = mpi;
  mpi->timeout = options.timeout;
  mpi->is_running = true;
  try {
    body(World(state));
    mpi->agree("the end of distributed::run");
  } catch (const std::exception& error) {
    mpi->abort(error.what());
  } catch (...) {
    mpi->abort("something that is no std::exception was thrown");
  }
  state->nccl.reset();
  mpi->is_running = false;
}

}  // namespace tulle::distributed
