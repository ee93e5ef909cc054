#include "tulle/ops/messages.h"

#include <algorithm>

#include "tulle/ops/arithmetic.h"
#include "tulle/ops/compare.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/halo.h"
#include "tulle/ops/internal/head_graph.h"
#include "tulle/ops/internal/sampled_block.h"
#include "tulle/ops/matmul.h"
#include "tulle/ops/reduce.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/unary.h"

namespace tulle {

using namespace internal;

namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The gradients of an extreme from plain ops, given each winner's share. These hold a row for each
// entry, so they take a stretch of entries at a time.
void compose_extreme_grads(const HeadGraph& graph, const Tensor& weights, const Tensor& x,
                           const Tensor& extremes, const Tensor& shares, Tensor* dweights,
                           Tensor* dx) {
  const int64_t nnz = weights.size(0);
  const int64_t step = std::max(x.size(0), (int64_t{1} << 18) / (x.size(1) * x.size(2) + 1) + 1);
  std::vector<Tensor> pieces;
  for (int64_t first = 0; first == 0 || first < nnz; first += step) {
    const auto part = [&](const Tensor& list) {
      return slice(list, 0, first, std::min(first + step, nnz));
    };
    const Tensor rows = part(graph.ends(Flow::to_rows, x.device()));
    const Tensor columns = part(graph.ends(Flow::to_columns, x.device()));
    const auto at = [](const Tensor& nodes, const Tensor& list) {
      return gather_along(nodes, 0, list, Targets::may_repeat);
    };
    const Tensor weight = unsqueeze(part(weights), 2);
    const Tensor source = at(x, columns);
    const Tensor message = detach(weight) * detach(source);
    const Tensor won = message == at(extremes, rows) || isnan(message);
    const Tensor g = at(shares, rows);
    if (dweights) pieces.push_back(sum(where(won, g * source, 0), 2));
    if (!dx) continue;
    const Tensor sums =
        scatter_along(where(won, g * weight, 0), 0, columns, x.size(0), Targets::may_repeat);
    *dx = first == 0 ? sums : *dx + sums;
  }
  if (dweights) *dweights = concat(pieces);
}

Tensor extreme(const HeadGraph& graph, const Tensor& weights, const Tensor& x, Aggregation which) {
  Tensor out = graph.aggregate(which, Flow::to_rows, weights, x);
  record(out, {weights, x},
         [graph, weights, x, extremes = detach(out)](const Tensor& dout, Grads grads) {
           const Tensor ties =
               graph.aggregate(Aggregation::ties, Flow::to_rows, weights, x, extremes);
           const Tensor shares = dout / clamp(ties, 1, kInfinity);
           Tensor* composed_dx = grads.differentiable() ? grads[1] : nullptr;
           if (grads[0] || composed_dx)
             compose_extreme_grads(graph, weights, x, extremes, shares, grads[0], composed_dx);
           if (grads[1] && !composed_dx) {
             *grads[1] = graph.aggregate(Aggregation::winners, Flow::to_columns, weights, shares, x,
                                         extremes);
           }
         });
  return out;
}

// [rows, 1, 1], and at least 1.
Tensor row_lengths(const Pattern& pattern, const Tensor& like) {
  const Tensor& offsets = pattern.offsets().on(like.device());
  const Tensor lengths = slice(offsets, 0, 1, offsets.size(0)) - slice(offsets, 0, 0, -1);
  return reshape(cast(clamp(lengths, 1, kInfinity), like.dtype()), {lengths.size(0), 1, 1});
}

Tensor reduced(const Tensor& graph, const Tensor& x, Reduce reduce) {
  const HeadGraph heads(graph.pattern());
  const auto weights = [&] { return reshape(graph.values(), {graph.nnz(), x.size(1)}); };
  if (reduce == Reduce::max) return extreme(heads, weights(), x, Aggregation::max);
  if (reduce == Reduce::min) return extreme(heads, weights(), x, Aggregation::min);
  const Tensor sums = graph.rank() == 2 ? unsqueeze(matmul(graph, squeeze(x, 1)), 1)
                                        : heads.weighted_sums(weights(), x, Flow::to_rows);
  return reduce == Reduce::sum ? sums : sums / row_lengths(*graph.pattern(), sums);
}

void require_matrix(const Tensor& x) { require(x.sparse_dim() == 2, "a sparse matrix is needed"); }

}  // namespace

Tensor spmm(const Tensor& graph, const Tensor& x, Reduce reduce) {
  const Call call("spmm", {{"graph", graph}, {"x", x}});
  require_matrix(graph);
  require_dense(x);
  require_same_type(graph, x);
  require_float(x);
  const auto [matrix, nodes] =
      with_halo(reduce == Reduce::sum ? graph : without_sampling_scale(graph), x);
  const Shape leading = subshape(matrix.shape(), 1, matrix.rank());
  require(
      nodes.rank() >= matrix.rank() - 1 && subshape(nodes.shape(), 0, matrix.rank() - 1) == leading,
      "the shape of x must start with {}: a row for each column, then the graph's heads", leading);
  const Tensor out =
      reduced(widened(matrix), as_heads(nodes, subshape(matrix.shape(), 2, matrix.rank())), reduce);
  return reshape(cast(out, x.dtype()),
                 join_shapes({matrix.size(0)}, subshape(x.shape(), 1, x.rank())));
}

Tensor sddmm(const Tensor& mask, const Tensor& u, const Tensor& v, Combine combine) {
  const Call call("sddmm", {{"mask", mask}, {"u", u}, {"v", v}});
  require_matrix(mask);
  require_dense(u);
  require_dense(v);
  require_same_type(u, v);
  require_float(u);
  const auto [matrix, nodes] = with_halo(mask, v);
  const int summed = combine == Combine::dot ? 1 : 0;
  require(u.rank() > summed && u.size(0) == matrix.size(0) &&
              nodes.shape() == join_shapes({matrix.size(1)}, subshape(u.shape(), 1, u.rank())),
          "u needs a row for each of the mask's rows, and v a like one for each column");
  const Shape heads = subshape(u.shape(), 1, u.rank() - summed);
  const HeadGraph graph(matrix.pattern());
  const auto combined = combine == Combine::dot ? &HeadGraph::dots : &HeadGraph::sums;
  const Tensor values = (graph.*combined)(as_heads(u, heads), as_heads(nodes, heads));
  return mask.with_values(reshape(cast(values, u.dtype()), join_shapes({mask.nnz()}, heads)));
}

}  // namespace tulle
