#include "tulle/nn/sampler.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>

#include "tulle/backends/random.h"
#include "tulle/core/plans/arrange.h"
#include "tulle/core/plans/arrays.h"
#include "tulle/ops/halo.h"
#include "tulle/ops/internal/sampled_block.h"
#include "tulle/ops/internal/support.h"
#include "tulle/ops/sparse.h"

namespace tulle::nn {

using namespace tulle::internal;

namespace {

// Nearly every read here misses the cache, so each loop asks for what it needs this far ahead.
constexpr int64_t kAhead = 16;
// An entry costs several cheap steps.
constexpr int64_t kEntryGrain = grain_for(4);

// The random numbers of one node at one hop.
class Draws {
 public:
  Draws(uint64_t seed, uint32_t hop, uint32_t node) : seed_(seed), hop_(hop), node_(node) {}

  /// In [0, range). With 64 bits, the bias is below 2^-33.
  int64_t below(int64_t range) {
    if (count_ % 2 == 0) words_ = random::philox<uint32_t>({count_, node_, hop_, 0}, seed_);
    return random::uniform<int64_t>([&](int64_t i) { return words_[i]; }, count_++ % 2, range);
  }

 private:
  uint64_t seed_;
  uint32_t hop_;
  uint32_t node_;
  uint32_t count_ = 0;
  std::array<uint32_t, 4> words_{};
};

// Fills `chosen` with distinct entries from `first` up to `last`.
void choose(int64_t first, int64_t last, Draws draws, std::span<int64_t> chosen) {
  const int64_t count = std::ssize(chosen);
  const int64_t degree = last - first;
  if (count == degree) return std::iota(chosen.begin(), chosen.end(), first);
  if (count * count > 64 * degree) {  // So many that one pass over the row is quicker.
    for (int64_t entry = first, taken = 0; taken < count; ++entry) {
      if (draws.below(last - entry) < count - taken) chosen[taken++] = entry;
    }
    return;
  }
  for (int64_t taken = 0; taken < count; ++taken) {  // Floyd's algorithm.
    const int64_t range = degree - count + taken + 1;
    const int64_t entry = first + draws.below(range);
    const bool is_taken = std::ranges::count(chosen.first(taken), entry) != 0;
    chosen[taken] = is_taken ? first + range - 1 : entry;
  }
}

// Row r of a block takes the graph's entries from entries[offsets[r]] to entries[offsets[r + 1]].
struct Chosen {
  Positions offsets;
  Positions entries;
};

Chosen choose_entries(const Pattern& graph, const Coordinates& targets, int64_t fanout,
                      uint64_t seed, uint32_t hop) {
  const int64_t* starts = graph.offsets().data();
  const int64_t rows = targets.size();
  const Positions offsets = plans::offsets_of(rows, [&](int64_t i) {
    const int64_t degree = starts[targets[i] + 1] - starts[targets[i]];
    return fanout == kAllNeighbours ? degree : std::min(degree, fanout);
  });
  require(rows + offsets[rows] <= kMaxSparseSize,
          "a block of {} edges is too large; take fewer seeds or neighbours", offsets[rows]);
  const Positions entries(offsets[rows]);
  parallel_for_rows(offsets.data(), rows, kEntryGrain, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      __builtin_prefetch(starts + targets[std::min(row + kAhead, end - 1)]);
      const int32_t node = targets[row];
      choose(starts[node], starts[node + 1], Draws(seed, hop, node),
             {entries.mutable_data() + offsets[row], entries.mutable_data() + offsets[row + 1]});
    }
  });
  return {offsets, entries};
}

// For each element of a list of nodes, the place where its node first appears. The hash table
// follows the list, not the graph, and keeps the least place whichever thread comes first.
Coordinates first_places(const Coordinates& nodes) {
  constexpr int64_t kEmpty = -1;
  const int64_t count = nodes.size();
  const auto bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(count + count / 2 + 1)));
  const int64_t last_slot = (int64_t{1} << bits) - 1;
  const Positions cells = plans::generate<int64_t>(last_slot + 1, [](int64_t) { return kEmpty; });
  int64_t* table = cells.mutable_data();  // A node in the high half, and its place in the low.
  const auto home = [&](int64_t i) {
    return static_cast<int64_t>(static_cast<uint64_t>(nodes[i]) * 0x9E3779B97F4A7C15 >>
                                (64 - bits));
  };
  const auto insert = [&](int64_t i) {
    const int64_t wanted = int64_t{nodes[i]} << 32 | i;
    for (int64_t slot = home(i);; slot = (slot + 1) & last_slot) {
      const std::atomic_ref cell(table[slot]);
      int64_t seen = cell.load(std::memory_order_relaxed);
      while (seen == kEmpty || (seen >> 32 == nodes[i] && seen > wanted)) {
        if (cell.compare_exchange_weak(seen, wanted, std::memory_order_relaxed)) return slot;
      }
      if (seen >> 32 == nodes[i]) return slot;
    }
  };
  const Positions slots(count);
  parallel_for(count, kEntryGrain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      __builtin_prefetch(table + home(std::min(i + kAhead, end - 1)), /*rw=*/1);
      slots.mutable_data()[i] = insert(i);
    }
  });
  return plans::generate<int32_t>(count, [&](int64_t i) { return table[slots[i]] & 0xffffffff; });
}

struct Block {
  plans::Selection selection;
  Coordinates sources;
};

// Numbers the sources in the order that they appear, after the targets.
Block make_block(const Pattern& graph, const Coordinates& targets, const Chosen& chosen) {
  const int64_t rows = targets.size();
  const Coordinates listed = plans::join({targets, plans::gather(graph.columns(), chosen.entries)});
  const Coordinates first = first_places(listed);
  const Positions distinct =
      plans::filter(0, listed.size(), [&](int64_t i) { return first[i] == i; });
  const int64_t repeat = plans::find_first(rows, [&](int64_t i) { return first[i] != i; });
  if (repeat < rows) fail("seed {} is listed twice", targets[repeat]);

  const Coordinates numbers(listed.size());
  parallel_for(distinct.size(), kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      numbers.mutable_data()[distinct[i]] = static_cast<int32_t>(i);
    }
  });
  const Coordinates columns = plans::generate<int32_t>(
      chosen.entries.size(), [&](int64_t i) { return numbers[first[rows + i]]; });
  plans::sort_rows(chosen.offsets, columns, chosen.entries);
  return {
      {Pattern::from_sorted_rows({rows, distinct.size()}, chosen.offsets, columns), chosen.entries},
      plans::gather(listed, distinct)};
}

// How many of the graph's entries each chosen one stands for. Undefined, if all were chosen.
IndexArray<double> sampling_factors(const Pattern& graph, const Coordinates& targets,
                                    const Positions& offsets) {
  const int64_t* starts = graph.offsets().data();
  const int64_t rows = targets.size();
  const auto degree = [&](int64_t row) { return starts[targets[row] + 1] - starts[targets[row]]; };
  const auto drawn = [&](int64_t row) { return offsets[row + 1] - offsets[row]; };
  if (plans::find_first(rows, [&](int64_t row) { return drawn(row) < degree(row); }) == rows)
    return {};
  IndexArray<double> factors(offsets[rows]);
  parallel_for_rows(offsets.data(), rows, kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      std::fill_n(
          factors.mutable_data() + offsets[row], drawn(row),
          static_cast<double>(degree(row)) / static_cast<double>(std::max<int64_t>(drawn(row), 1)));
    }
  });
  return factors;
}

}  // namespace

NeighbourSampler::NeighbourSampler(const Tensor& graph, std::vector<int64_t> fanouts,
                                   const SamplerOptions& options)
    : graph_(graph), fanouts_(std::move(fanouts)), options_(options) {
  const Call call("NeighbourSampler", {{"graph", graph}});
  require(!has_halo(graph), "a split graph cannot be sampled; give each rank the whole graph");
  require(graph.sparse_dim() == 2 && graph.size(0) == graph.size(1),
          "the graph must be a square sparse matrix");
  require(!fanouts_.empty() && std::ranges::min(fanouts_) >= kAllNeighbours,
          "the fan-outs are {}; each layer needs one of at least 0, or kAllNeighbours", fanouts_);
}

Sample NeighbourSampler::sample(const Tensor& seeds, uint64_t seed) const {
  const Call call("NeighbourSampler::sample", {{"seeds", seeds}});
  require(seeds.rank() == 1, "the seeds must be a list");
  const Tensor list = internal::checked_indices(seeds).to(Device::cpu());
  Coordinates nodes = plans::generate<int32_t>(
      list.numel(), [given = list.data<int64_t>(), count = graph_.size(0)](int64_t i) {
        require(given[i] >= 0 && given[i] < count, "seed {} is out of range for {} nodes", given[i],
                count);
        return given[i];
      });
  const Pattern& graph = *graph_.pattern();
  const bool scales = options_.scale_values && is_inexact(graph_.dtype());
  std::vector<Tensor> blocks;
  blocks.reserve(fanouts_.size());
  for (uint32_t hop = 0; hop < fanouts_.size(); ++hop) {
    const Chosen chosen = choose_entries(graph, nodes, fanouts_[hop], seed, hop);
    auto [selection, sources] = make_block(graph, nodes, chosen);
    if (const auto factors = sampling_factors(graph, nodes, chosen.offsets); factors.defined())
      selection.pattern = with_sampling(selection.pattern, {factors, scales});
    const Tensor block = to_csr(internal::select_entries(graph_, selection));
    blocks.push_back(scales ? scaled_by_sampling(block) : block);
    if (scales) note_scaled(blocks.back());
    nodes = sources;
  }
  std::ranges::reverse(blocks);
  return {std::move(blocks), packed(nodes.on(Device::cpu()), DType::i64)};
}

}  // namespace tulle::nn
