#include "tulle/nn/node_features.h"

#include <cstring>

#include "tulle/autograd/tape.h"
#include "tulle/core/parallel.h"
#include "tulle/ops/create.h"
#include "tulle/ops/indexing.h"
#include "tulle/ops/internal/support.h"

namespace tulle::nn {

using namespace tulle::internal;

namespace {

// index_select for a table far larger than the cache: it asks for each row well before the copy.
Tensor gather_cold_rows(const Tensor& table, const Tensor& nodes) {
  constexpr int64_t kAhead = 8;
  constexpr int64_t kCacheLine = 64;
  constexpr int64_t kLongestPrefetch = 1024;  // The hardware follows a longer row by itself.
  const Shape row = subshape(table.shape(), 1, table.rank());
  Tensor out = empty(join_shapes({nodes.numel()}, row), table.dtype());
  const int64_t bytes = element_count(row) * static_cast<int64_t>(size_of(table.dtype()));
  const int64_t size = table.size(0);
  const auto* list = nodes.data<int64_t>();
  const auto* from = table.data<std::byte>();
  auto* to = out.mutable_data<std::byte>(kOwn);
  parallel_for(nodes.numel(), grain_for(bytes / 4), [&](int64_t begin, int64_t end) {
    for (const int64_t node : std::span(list + begin, list + end)) {
      require(node >= 0 && node < size, "node {} is out of range for {} rows", node, size);
    }
    for (int64_t i = begin; i < end && bytes > 0; ++i) {
      const std::byte* later = from + list[std::min(i + kAhead, end - 1)] * bytes;
      for (int64_t at = 0; at < std::min(bytes, kLongestPrefetch); at += kCacheLine) {
        __builtin_prefetch(later + at);
      }
      std::memcpy(to + i * bytes, from + list[i] * bytes, bytes);
    }
  });
  return out;
}

}  // namespace

NodeFeatures::NodeFeatures(const Tensor& table) : table_(table) {
  const Call call("NodeFeatures", {{"table", table}});
  require(table.rank() >= 1 && table.is_contiguous(),
          "the table must have its rows one after another; use contiguous(table), or save it in C "
          "order");
}

void NodeFeatures::check_node_count(int64_t count) const {
  if (table_.defined() && table_.size(0) != count)
    fail("the graph has {} nodes, and the features are {}", count, describe(table_));
}

Tensor NodeFeatures::of(const Tensor& nodes) const {
  const Call call("NodeFeatures::of", {{"nodes", nodes}});
  require(nodes.rank() == 1, "the nodes must be a list");
  const NoTape constant;
  const Tensor list = internal::checked_indices(nodes).to(Device::cpu());
  if (!table_.defined()) {
    Tensor rows = rows_(list);
    if (!rows.defined() || rows.rank() == 0 || rows.size(0) != list.numel())
      fail("the function must give a row for each of the {} nodes", list.numel());
    return rows;
  }
  if (!table_.is_sparse() && table_.device().is_cpu()) return gather_cold_rows(table_, list);
  return index_select(table_, 0, list.to(table_.device()));
}

}  // namespace tulle::nn
