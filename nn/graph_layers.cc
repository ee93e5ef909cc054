#include "tulle/nn/graph_layers.h"

#include "tulle/core/check.h"
#include "tulle/core/plans/merge.h"
#include "tulle/core/plans/select.h"
#include "tulle/core/temporaries.h"
#include "tulle/nn/init.h"
#include "tulle/nn/required_mode.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/attention.h"
#include "tulle/ops/compare.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/create.h"
#include "tulle/ops/halo.h"
#include "tulle/ops/internal/sampled_block.h"
#include "tulle/ops/internal/support.h"
#include "tulle/ops/matmul.h"
#include "tulle/ops/reduce.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/softmax.h"
#include "tulle/ops/sparse.h"
#include "tulle/ops/unary.h"

namespace tulle::nn {

using namespace tulle::internal;

namespace {

void check_block(const Tensor& graph, const Tensor& x) {
  require(graph.sparse_dim() == 2, "the graph must be a sparse matrix");
  require(x.rank() == 2 && x.size(0) == graph.size(has_halo(graph) ? 0 : 1),
          "x must be a matrix with a row for each node");
  require(graph.size(0) <= graph.size(1),
          "the graph has more rows than columns, so some rows have no features");
}

Tensor own_rows(const Tensor& graph, const Tensor& x) {
  return graph.size(0) == x.size(0) ? x : slice(x, 0, 0, graph.size(0));
}

// Each edge counts once, but in a sum a sampled one also counts for those that were left out.
Tensor unweighted(const Tensor& graph, DType dtype, Reduce reduce = Reduce::sum) {
  const Tensor edges = graph.with_values(ones({graph.nnz()}, dtype, graph.device()));
  return reduce == Reduce::sum ? scaled_by_sampling(edges) : edges;
}

Tensor weighted(const Tensor& graph) {
  const Sampling* sampling = sampling_of(graph);
  return sampling && !sampling->scaled_values ? scaled_by_sampling(graph) : graph;
}

// Whether (graph · x) · weight is cheaper than graph · (x · weight). All the processes that share a
// graph must choose alike, so there it follows the widths alone.
bool gathers_first(const Tensor& graph, const Tensor& x, const Tensor& weight) {
  if (x.is_sparse()) return false;
  constexpr double kGatherCost = 8;  // Of a sparse multiply-add, in dense ones.
  const auto in = static_cast<double>(weight.size(0));
  const auto out = static_cast<double>(weight.size(1));
  if (has_halo(graph)) return in <= out;
  const auto rows_spared = static_cast<double>(graph.size(-1) - graph.size(-2));
  return kGatherCost * static_cast<double>(graph.nnz()) * (in - out) <= rows_spared * in * out;
}

// The [heads · width, heads] matrix that takes the dot product of each head with its row of
// `vectors`. That is one thin product, where multiplying and summing would make copies of the
// features.
Tensor head_scorer(const Tensor& vectors) {
  const int64_t heads = vectors.size(0);
  const int64_t width = vectors.size(1);
  const Tensor padded =
      concat({vectors, zeros({heads, heads * width}, vectors.dtype(), vectors.device())}, 1);
  return transpose(
      reshape(slice(reshape(padded, {-1}), 0, 0, heads * heads * width), {heads, heads * width}));
}

// Attention reads no value of its mask.
Tensor looped_mask(const Tensor& graph) {
  const PatternPtr looped =
      plans::unite(graph.pattern(), plans::identity_like(graph.pattern())).x.pattern;
  return Tensor::sparse(looped, Layout::csr, DType::i64,
                        empty({looped->nnz(), 0}, graph.dtype(), graph.device()));
}

// additive_attention on a sampled block with loops added. A node's own loop is always there, so it
// would outweigh the few neighbours that were drawn, unless each counted for those left out.
Tensor sampled_attention(const Tensor& block, const Tensor& targets, const Tensor& sources,
                         const Tensor& values, const AttentionDropout& dropped, double slope) {
  const Tensor mask = looped_mask(block);
  const Tensor scores =
      leaky_relu(sddmm(mask, widened(targets), widened(sources), Combine::add), slope);
  const auto& ends = mask.pattern()->coordinates();
  const Tensor is_loop = ends[0].on(block.device()) == ends[1].on(block.device());
  const Tensor counts =
      where(is_loop, 1, mask_as(unweighted(block, scores.dtype()), mask).values());
  const Tensor weights = softmax(mask.with_values(scores.values() + unsqueeze(log(counts), 1)));
  return cast(spmm(dropout(weights, dropped.p, dropped.mode), widened(values)), values.dtype());
}

}  // namespace

GcnConv::GcnConv(int64_t in, int64_t out, const GcnConvOptions& options) {
  const Call call("GcnConv");
  weight = parameter(glorot(in, out));
  if (options.bias) bias = parameter(zeros({out}));
}

Tensor GcnConv::operator()(const Tensor& graph, const Tensor& x) const {
  const Call call("GcnConv", {{"graph", graph}, {"x", x}, {"weight", weight}});
  const Tensor edges = weighted(graph);
  return gathers_first(graph, x, weight) ? linear(matmul(edges, x), weight, bias)
                                         : linear(edges, matmul(x, weight), bias);
}

SageConv::SageConv(int64_t in, int64_t out, const SageConvOptions& options)
    : reduce(options.reduce),
      neighbours(in, out, {.bias = options.bias}),
      self(in, out, {.bias = false}) {}

Tensor SageConv::operator()(const Tensor& graph, const Tensor& x) const {
  const Call call("SageConv", {{"graph", graph}, {"x", x}, {"weight", self.weight}});
  check_block(graph, x);
  const Tensor edges = unweighted(graph, x.dtype(), reduce);
  const Tensor own = linear(own_rows(graph, x), self.weight, neighbours.bias);
  const bool is_linear = reduce == Reduce::sum || reduce == Reduce::mean;
  if (is_linear && !gathers_first(graph, x, neighbours.weight))
    return Temporaries::give_up(own) + spmm(edges, matmul(x, neighbours.weight), reduce);
  return addmm(own, spmm(edges, x, reduce), neighbours.weight);
}

GatConv::GatConv(int64_t in, int64_t out_per_head, int64_t heads, const GatConvOptions& options)
    : options(options) {
  const Call call("GatConv");
  require(options.dropout >= 0 && options.dropout <= 1, "the dropout is {}; it must be from 0 to 1",
          options.dropout);
  target_attention = parameter(glorot(heads, out_per_head));
  source_attention = parameter(glorot(heads, out_per_head));
  weight = parameter(glorot(in, heads * out_per_head));
  if (options.bias) bias = parameter(zeros({options.concat ? heads * out_per_head : out_per_head}));
}

Tensor GatConv::operator()(const Tensor& graph, const Tensor& x, std::optional<Mode> mode) const {
  const Call call("GatConv", {{"graph", graph}, {"x", x}, {"weight", weight}});
  check_block(graph, x);
  const AttentionDropout dropout = detail::dropout_in(mode, options.dropout);
  const auto [edges, features] = with_halo(graph, matmul(x, weight));
  const int64_t heads = source_attention.size(0);
  const Tensor scores =
      matmul(features, concat({head_scorer(target_attention), head_scorer(source_attention)}, 1));
  const Tensor targets = slice(own_rows(edges, scores), 1, 0, heads);
  const Tensor sources = slice(scores, 1, heads, 2 * heads);
  const Tensor values =
      reshape(features, join_shapes({features.size(0)}, source_attention.shape()));
  const Tensor attended =
      options.self_loops && sampling_of(edges)
          ? sampled_attention(edges, targets, sources, values, dropout, options.negative_slope)
          : additive_attention(options.self_loops ? looped_mask(edges) : edges, targets, sources,
                               values, dropout, options.negative_slope);
  const Tensor out =
      options.concat ? reshape(attended, {edges.size(0), weight.size(1)}) : mean(attended, 1);
  return bias.defined() ? out + bias : out;
}

Tensor detail::gin_eps(const GinConvOptions& options) {
  return options.learn_eps ? parameter(full({}, options.eps)) : Tensor();
}

Tensor detail::gin_sums(const Tensor& graph, const Tensor& x, double fixed_eps,
                        const Tensor& learned_eps) {
  const Call call("GinConv", {{"graph", graph}, {"x", x}});
  check_block(graph, x);
  require(!x.is_sparse(), "x must be dense");
  const Tensor own = own_rows(graph, x);
  if (learned_eps.defined()) return addmm(own * (learned_eps + 1), unweighted(graph, x.dtype()), x);
  return addmm(own, unweighted(graph, x.dtype()), x, 1 + fixed_eps);
}

}  // namespace tulle::nn
