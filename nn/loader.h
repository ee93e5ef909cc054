#pragma once

#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <vector>

#include "tulle/nn/node_features.h"
#include "tulle/nn/sampler.h"

namespace tulle::nn {

/// How a loader makes its batches.
struct LoaderOptions {
  int64_t batch_size = 1024;
  bool shuffle = true;
  uint64_t seed = 0;
  /// Where the batches go. The graph and the features stay where they are.
  Device device = {};
  /// Threads that each prepare a batch ahead: by default one for four of num_threads(), from 1 to
  /// 8. With 0, the caller prepares each batch when it needs it.
  std::optional<int> workers = {};
  /// For data-parallel ranks: gives only this part of each batch, which may be empty.
  int part = 0;
  int parts = 1;
};

/// A sample, and what a training step needs with it.
struct Batch {
  std::vector<Tensor> blocks;
  /// The first block's sources, as i64 on the CPU. Each block's are the first of them.
  Tensor nodes;
  /// A row for each of `nodes`.
  Tensor features;
  /// A row for each seed, if the loader has labels.
  Tensor labels;
};

/// Seconds that an epoch has spent. The first two are summed over the workers.
struct LoaderTimes {
  double sampling = 0;
  /// On features, labels, plans and the copy to the device.
  double gathering = 0;
  /// For which the caller had no batch.
  double waiting = 0;
};

/// One pass over the seeds, as a range of batches. It may be left at any point.
class Epoch {
 public:
  /// For a range-based for loop. An epoch is read once.
  struct Iterator {
    const Batch& operator*() const { return batch; }
    Iterator& operator++();
    bool operator==(std::default_sentinel_t) const { return batch.blocks.empty(); }

    Epoch* epoch;
    Batch batch;  // Empty at the end.
  };

  Epoch(Epoch&&) noexcept;
  Epoch& operator=(Epoch&&) noexcept;
  ~Epoch();

  /// The next batch, or nothing at the end. Throws what preparing that batch threw.
  std::optional<Batch> next();
  Iterator begin() { return {this, next().value_or(Batch())}; }
  std::default_sentinel_t end() const { return {}; }

  /// So far in this epoch.
  LoaderTimes times() const;

 private:
  friend class NeighbourLoader;
  class Pipeline;
  explicit Epoch(std::unique_ptr<Pipeline> pipeline);

  std::unique_ptr<Pipeline> pipeline_;
};

/// Cuts seeds into batches, and prepares the next ones while the current one trains:
///
///   for (const nn::Batch& batch : loader.epoch(number)) { ... }
class NeighbourLoader {
 public:
  /// `labels` has a row for each node of the graph, or is undefined.
  NeighbourLoader(NeighbourSampler sampler, const Tensor& seeds, NodeFeatures features,
                  const Tensor& labels = {}, const LoaderOptions& options = {});

  /// In an epoch. The last may be smaller than the others.
  int64_t batch_count() const;

  /// Its batches depend on the seed and `number` alone, so a run can resume at any epoch.
  Epoch epoch(int64_t number) const;

 private:
  Batch prepare(const Tensor& order, int64_t index, uint64_t seed, LoaderTimes& times) const;

  NeighbourSampler sampler_;
  Tensor seeds_;
  NodeFeatures features_;
  std::optional<NodeFeatures> labels_;
  LoaderOptions options_;
};

}  // namespace tulle::nn
