#include "tulle/nn/loader.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "tulle/autograd/tape.h"
#include "tulle/core/check.h"
#include "tulle/core/dispatch.h"
#include "tulle/core/parallel.h"
#include "tulle/core/plans/reindex.h"
#include "tulle/ops/indexing.h"
#include "tulle/ops/random.h"
#include "tulle/ops/reshape.h"

namespace tulle::nn {

using namespace tulle::internal;

namespace {

constexpr int kMostWorkers = 256;

class Stopwatch {
 public:
  /// Seconds since the last lap.
  double lap() {
    const auto before = std::exchange(last_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(last_ - before).count();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace

// Gives batches in order. Each worker may be one batch ahead of the caller, which bounds the
// memory.
class Epoch::Pipeline {
 public:
  using Prepare = std::function<Batch(int64_t index, LoaderTimes&)>;

  Pipeline(int64_t count, int workers, Prepare prepare)
      : count_(count), prepare_(std::move(prepare)) {
    workers_.reserve(workers);
    for (int i = 0; i < workers; ++i) {
      workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
      order_next();
    }
  }

  std::optional<Batch> next() {
    Stopwatch stopwatch;
    if (workers_.empty()) order_next();
    if (ordered_.empty()) return {};
    std::future<Batch> first = std::move(ordered_.front());
    ordered_.pop_front();
    first.wait();
    if (!workers_.empty()) order_next();
    add({.waiting = stopwatch.lap()});
    return first.get();
  }

  LoaderTimes times() {
    const std::lock_guard lock(mutex_);
    return times_;
  }

 private:
  void order_next() {
    if (next_index_ == count_) return;
    std::packaged_task<Batch()> task([this, index = next_index_++] {
      LoaderTimes spent;
      Batch batch = prepare_(index, spent);
      add(spent);
      return batch;
    });
    ordered_.push_back(task.get_future());
    if (workers_.empty()) return task();
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    has_task_.notify_one();
  }

  void work(const std::stop_token& stop) {
    set_num_threads(1);  // The cores are the training step's.
    while (true) {
      std::unique_lock lock(mutex_);
      if (!has_task_.wait(lock, stop, [&] { return !tasks_.empty(); })) return;
      std::packaged_task<Batch()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
    }
  }

  void add(const LoaderTimes& spent) {
    const std::lock_guard lock(mutex_);
    times_.sampling += spent.sampling;
    times_.gathering += spent.gathering;
    times_.waiting += spent.waiting;
  }

  int64_t count_;
  Prepare prepare_;
  int64_t next_index_ = 0;
  std::deque<std::future<Batch>> ordered_;
  std::mutex mutex_;  // For the tasks and the times.
  std::condition_variable_any has_task_;
  std::deque<std::packaged_task<Batch()>> tasks_;
  LoaderTimes times_;
  std::vector<std::jthread> workers_;  // Last, so that they stop before the rest goes.
};

Epoch::Epoch(std::unique_ptr<Pipeline> pipeline) : pipeline_(std::move(pipeline)) {}
Epoch::Epoch(Epoch&&) noexcept = default;
Epoch& Epoch::operator=(Epoch&&) noexcept = default;
Epoch::~Epoch() = default;

std::optional<Batch> Epoch::next() { return pipeline_->next(); }
LoaderTimes Epoch::times() const { return pipeline_->times(); }

Epoch::Iterator& Epoch::Iterator::operator++() {
  batch = {};  // Its memory serves the batch that is ordered next.
  return *this = epoch->begin();
}

NeighbourLoader::NeighbourLoader(NeighbourSampler sampler, const Tensor& seeds,
                                 NodeFeatures features, const Tensor& labels,
                                 const LoaderOptions& options)
    : sampler_(std::move(sampler)), features_(std::move(features)), options_(options) {
  const Call call("NeighbourLoader", {{"seeds", seeds}});
  require(options.batch_size >= 1, "batch_size is {}; it must be at least 1", options.batch_size);
  const int workers = options.workers.value_or(0);
  require(workers >= 0 && workers <= kMostWorkers, "workers is {}; it must be from 0 to {}",
          workers, kMostWorkers);
  require(options.part >= 0 && options.part < options.parts, "there is no part {} among {}",
          options.part, options.parts);
  const int64_t nodes = sampler_.graph().size(0);
  features_.check_node_count(nodes);
  if (labels.defined()) {
    require(labels.rank() >= 1 && labels.size(0) == nodes,
            "the graph has {} nodes, and the labels are {}", nodes, describe(labels));
    labels_.emplace(packed(labels));
  }
  // A bad seed is reported now, and not in whichever epoch puts two of it in one batch.
  seeds_ = NeighbourSampler(sampler_.graph(), {0}).sample(seeds, 0).nodes;
}

int64_t NeighbourLoader::batch_count() const {
  return seeds_.numel() == 0 ? 0 : (seeds_.numel() - 1) / options_.batch_size + 1;
}

Epoch NeighbourLoader::epoch(int64_t number) const {
  const Call call("NeighbourLoader::epoch");
  Generator generator(options_.seed, 2 * static_cast<uint64_t>(number));
  const Tensor sampler_seeds = generator.randint(0, int64_t{1} << 62, {batch_count()});
  const Tensor order =
      options_.shuffle ? index_select(seeds_, 0, generator.randperm(seeds_.numel())) : seeds_;
  return Epoch(std::make_unique<Epoch::Pipeline>(
      batch_count(), options_.workers.value_or(std::clamp(num_threads() / 4, 1, 8)),
      [loader = *this, order, sampler_seeds](int64_t index, LoaderTimes& times) {
        return loader.prepare(order, index, sampler_seeds.data<int64_t>()[index], times);
      }));
}

Batch NeighbourLoader::prepare(const Tensor& order, int64_t index, uint64_t seed,
                               LoaderTimes& times) const {
  const Call call("NeighbourLoader");
  const NoTape constant;
  Stopwatch stopwatch;
  const int64_t first = index * options_.batch_size;
  const int64_t size = std::min(options_.batch_size, order.numel() - first);
  const auto start_of = [&](int part) { return first + size * part / options_.parts; };
  const Tensor seeds = slice(order, 0, start_of(options_.part), start_of(options_.part + 1));
  auto [blocks, nodes] = sampler_.sample(seeds, seed);
  times.sampling = stopwatch.lap();

  const Device device = options_.device;
  for (Tensor& block : blocks) {
    block = block.to(device);
    // The backward pass needs the transposes, but for the first: the features have no gradient.
    if (&block != blocks.data()) plans::transpose(block.pattern()).pattern->offsets();
  }
  Batch batch = {std::move(blocks), nodes, features_.of(nodes).to(device),
                 labels_ ? labels_->of(seeds).to(device) : Tensor()};
  times.gathering = stopwatch.lap();
  return batch;
}

}  // namespace tulle::nn
