// Every edge and feature is a function of its own number, so any rank can make any part alone.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <span>

#include "examples/scaling/large_dataset.h"

namespace examples {
namespace {

using namespace tulle;

constexpr int64_t kClasses = 47;
constexpr int64_t kCommunitySize = 2000;
// An edge leaves its community for one of the next few, or for anywhere, with these chances.
constexpr double kNearShare = 0.09;
constexpr double kFarShare = 0.01;
constexpr int64_t kNearCommunities = 3;
constexpr float kSignal = 0.1F;

// Numbers in [0, 1) from SplitMix64 (Steele, Lea and Flood, 2014), a stream for each thing.
class Stream {
 public:
  enum class Of : uint8_t { edge, node, label };

  Stream(Of kind, int64_t number) : state_(mix(4 * number + static_cast<uint64_t>(kind))) {}

  double next() {
    state_ += 0x9E3779B97F4A7C15;
    return static_cast<double>(static_cast<int64_t>(mix(state_) >> 11)) * 0x1p-53;
  }
  int64_t below(int64_t count) { return static_cast<int64_t>(next() * static_cast<double>(count)); }

 private:
  static uint64_t mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }

  uint64_t state_;
};

// Node i is in community i % count, so its neighbours lie all over memory, as in real data.
class Communities {
 public:
  explicit Communities(const GeneratedSizes& sizes)
      : sizes_(sizes),
        count_(std::min(sizes.nodes, std::max(kClasses, sizes.nodes / kCommunitySize))) {}

  int64_t label(int64_t node) const { return node % count_ % kClasses; }

  Tensor features(const Tensor& nodes) const {
    Tensor out = empty({nodes.numel(), sizes_.features});
    parallel_for(nodes.numel(), grain_for(sizes_.features), [&](int64_t begin, int64_t end) {
      float* to = out.mutable_data<float>() + begin * sizes_.features;
      for (const int64_t node : std::span(nodes.data<int64_t>() + begin, end - begin)) {
        Stream noise(Stream::Of::node, node);
        Stream signal(Stream::Of::label, label(node));
        for (int64_t j = 0; j < sizes_.features; ++j) {
          *to++ = static_cast<float>(noise.next() - 0.5 + kSignal * (signal.next() - 0.5));
        }
      }
    });
    return clone(out);  // Which no pointer can change, so that a tape need not copy it.
  }

  Tensor rows(const Tensor& nodes) const {
    const int64_t count = nodes.numel();
    std::vector<int32_t> row_of(sizes_.nodes, -1);
    for (int32_t row = 0; row < count; ++row) row_of[nodes.data<int64_t>()[row]] = row;
    const auto for_each_entry = [&](const auto& use) {
      for_each_edge([&](int64_t a, int64_t b) {
        if (row_of[a] >= 0) use(row_of[a], b);
        if (row_of[b] >= 0) use(row_of[b], a);
      });
    };
    std::vector<int64_t> starts(count + 1);
    for_each_entry([&](int64_t row, int64_t) { ++starts[row]; });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<int32_t> drawn(starts.back());
    for_each_entry(
        [&](int64_t row, int64_t column) { drawn[--starts[row]] = static_cast<int32_t>(column); });

    const Positions offsets(count + 1);
    int64_t kept = offsets.mutable_data()[0] = 0;
    for (int64_t row = 0; row < count; ++row) {
      const std::span listed(drawn.data() + starts[row], drawn.data() + starts[row + 1]);
      std::ranges::sort(listed);
      for (int32_t last = -1; const int32_t column : listed) {
        if (column != std::exchange(last, column)) drawn[kept++] = column;
      }
      offsets.mutable_data()[row + 1] = kept;
    }
    const Coordinates columns(kept);
    std::copy_n(drawn.begin(), kept, columns.mutable_data());
    return Tensor::sparse(Pattern::from_sorted_rows({count, sizes_.nodes}, offsets, columns),
                          Layout::csr, DType::i64, ones({kept}));
  }

 private:
  // A community's first members are picked most often, which makes them hubs.
  int64_t member(int64_t community, Stream& stream) const {
    const int64_t size = (sizes_.nodes - community + count_ - 1) / count_;
    const double draw = stream.next();
    const auto place = static_cast<int64_t>(draw * std::sqrt(draw) * static_cast<double>(size));
    return community + place * count_;
  }

  template <class Use>
  void for_each_edge(const Use& use) const {
    const int64_t edges_each = sizes_.nodes * sizes_.degree / 2 / count_;
    for (int64_t community = 0; community < count_; ++community) {
      for (int64_t edge = 0; edge < edges_each; ++edge) {
        Stream stream(Stream::Of::edge, community * edges_each + edge);
        int64_t other = community;
        if (const double reach = stream.next(); reach < kFarShare + kNearShare) {
          other =
              (other + 1 + stream.below(reach < kFarShare ? count_ : kNearCommunities)) % count_;
        }
        const int64_t a = member(community, stream);
        const int64_t b = member(other, stream);
        if (a != b) use(a, b);
      }
    }
  }

  GeneratedSizes sizes_;
  int64_t count_;
};

}  // namespace

LargeDataset LargeDataset::generate(const GeneratedSizes& sizes) {
  const int64_t train = sizes.nodes / 12;
  if (train == 0) throw Error("a generated graph needs at least 12 nodes");
  const Communities graph(sizes);
  const auto label_of = [&](int64_t node) { return graph.label(node); };
  const Tensor labels =
      tensor({sizes.nodes}, std::views::iota(int64_t{0}, sizes.nodes) |
                                std::views::transform(label_of) | std::ranges::to<std::vector>());
  const Tensor all = arange(sizes.nodes);
  return {[graph](const Tensor& nodes) { return graph.rows(nodes); },
          nn::NodeFeatures([graph](const Tensor& nodes) { return graph.features(nodes); }), labels,
          slice(all, 0, 0, train), slice(all, 0, train, sizes.nodes)};
}

}  // namespace examples
