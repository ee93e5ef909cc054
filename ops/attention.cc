#include "tulle/ops/attention.h"

#include <cmath>

#include "tulle/core/plans/reindex.h"
#include "tulle/core/plans/select.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/compare.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/halo.h"
#include "tulle/ops/internal/bit_mask.h"
#include "tulle/ops/internal/grouping.h"
#include "tulle/ops/internal/head_graph.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/unary.h"

namespace tulle {

using namespace internal;

namespace {

using Form = Scoring::Form;

struct Attention {
  HeadGraph graph;
  Form form;
  double factor;
  double dropout;
  Fresh<RandomKey> key;

  Scoring scoring() const { return {*graph.pattern(), form, factor}; }

  Tensor dropped(const Tensor& weights) const {
    return dropout == 0 ? weights : BitMask::draw(weights, key, dropout)(weights);
  }

  // What kAttentionGrad gives, and the kept weights, from recorded ops.
  std::pair<Tensor, Tensor> composed_grad(const Tensor& dout, const Attended& saved) const {
    const Tensor raw = form == Form::dot ? graph.dots(saved.queries, saved.keys)
                                         : graph.sums(saved.queries, saved.keys);
    const auto rows =
        Grouping::rows_of(Tensor::sparse(graph.pattern(), Layout::csr, DType::i64, raw));
    const Tensor weights =
        rows.softmax(form == Form::dot ? raw * factor : leaky_relu(raw, factor), Softmax::plain);
    const Tensor kept = dropped(weights);
    const Tensor terms = kept * graph.dots(dout, saved.values);
    const Tensor dscores = terms - weights * rows.spread(rows.sum(terms));
    return {form == Form::dot ? dscores * factor : where(raw > 0, dscores, dscores * factor), kept};
  }

  void backward(const Tensor& dout, const Attended& saved, Grads grads) const {
    Tensor dscores;
    Tensor kept = saved.kept;
    if (grads.differentiable()) {
      std::tie(dscores, kept) = composed_grad(dout, saved);
    } else if (grads[0] || grads[1]) {
      dscores = dispatch(kAttentionGrad, dout, saved, scoring());
    }
    const auto gathered = [&](const Tensor& partners, Flow flow) {
      return form == Form::dot ? graph.weighted_sums(dscores, partners, flow)
                               : graph.totals(dscores, flow);
    };
    if (grads[0]) *grads[0] = gathered(saved.keys, Flow::to_rows);
    if (grads[1]) *grads[1] = gathered(saved.queries, Flow::to_columns);
    dscores = {};
    if (grads[2]) *grads[2] = graph.weighted_sums(kept, dout, Flow::to_columns);
  }
};

// The operands are [nodes, heads, width].
Tensor attend(const PatternPtr& pattern, const Tensor& queries, const Tensor& keys,
              const Tensor& values, Form form, double factor, const AttentionDropout& dropout) {
  require_same_type(queries, keys);
  require_same_type(queries, values);
  require_float(values);
  require(dropout.p >= 0 && dropout.p <= 1, "the dropout is {}; it must be from 0 to 1", dropout.p);
  const double p = dropout.mode == Mode::train ? dropout.p : 0;
  const Attention attention = {HeadGraph(pattern), form, factor, p,
                               p == 0 ? Fresh<RandomKey>() : default_generator().next_key()};

  const auto ready = [](const Tensor& x) { return contiguous(widened(x)); };
  Attended saved = {ready(queries), ready(keys), ready(values), {}, {}};
  saved.weights = dispatch(kAttentionWeights, saved.queries, saved.keys, attention.scoring());
  saved.kept = attention.dropped(saved.weights);
  const Tensor out =
      attention.graph.aggregate(Aggregation::sum, Flow::to_rows, saved.kept, saved.values);
  record(out, {saved.queries, saved.keys, saved.values},
         [attention, saved](const Tensor& dout, Grads grads) {
           attention.backward(contiguous(dout), saved, grads);
         });
  return cast(out, values.dtype());
}

}  // namespace

Tensor attention(const Tensor& mask, const Tensor& queries, const Tensor& keys,
                 const Tensor& values, const AttentionDropout& dropout,
                 std::optional<double> scale) {
  const Call call("attention",
                  {{"mask", mask}, {"queries", queries}, {"keys", keys}, {"values", values}});
  for (const Tensor* x : {&queries, &keys, &values}) require_dense(*x);
  if (has_halo(mask)) {
    const auto [graph, all_keys] = with_halo(mask, keys);
    return attention(graph, queries, all_keys, with_halo(mask, values).x, dropout, scale);
  }
  const int rank = queries.rank();
  require((rank == 3 || rank == 4) && values.rank() == rank,
          "queries, keys and values must be [rows, heads, width], or batches of those");
  const Shape batch = subshape(queries.shape(), 0, rank - 3);
  const Shape cells = {queries.size(-3), values.size(-3)};
  const int64_t heads = queries.size(-2);
  require(keys.shape() == join_shapes(batch, {cells[1], heads, queries.size(-1)}) &&
              values.shape() == join_shapes(batch, {cells[1], heads, values.size(-1)}),
          "keys and values need the queries' batch and heads, and keys their width too");
  require(mask.is_sparse() && (mask.pattern()->shape() == cells ||
                               mask.pattern()->shape() == join_shapes(batch, cells)),
          "the mask must be sparse, with a row for each query and a column for each key");

  const auto stacked = [&](const Tensor& x) {
    return reshape(x, {element_count(batch) * x.size(-3), heads, x.size(-1)});
  };
  const PatternPtr blocks =
      plans::batch_as_blocks(plans::broadcast(mask.pattern(), join_shapes(batch, cells)).pattern);
  const double factor =
      scale.value_or(1 / std::sqrt(std::max(1.0, static_cast<double>(queries.size(-1)))));
  const Tensor out =
      attend(blocks, stacked(queries), stacked(keys), stacked(values), Form::dot, factor, dropout);
  return reshape(out, join_shapes(batch, {cells[0], heads, values.size(-1)}));
}

Tensor additive_attention(const Tensor& mask, const Tensor& targets, const Tensor& sources,
                          const Tensor& values, const AttentionDropout& dropout,
                          double negative_slope) {
  const Call call("additive_attention",
                  {{"mask", mask}, {"targets", targets}, {"sources", sources}, {"values", values}});
  for (const Tensor* x : {&targets, &sources, &values}) require_dense(*x);
  if (has_halo(mask)) {
    const auto [graph, all_sources] = with_halo(mask, sources);
    return additive_attention(graph, targets, all_sources, with_halo(mask, values).x, dropout,
                              negative_slope);
  }
  require(mask.sparse_dim() == 2, "the mask must be a sparse matrix");
  require(values.rank() == 3 && values.size(0) == mask.size(1) &&
              sources.shape() == subshape(values.shape(), 0, 2) &&
              targets.shape() == Shape{mask.size(0), values.size(1)},
          "targets must be [rows, heads], sources [columns, heads], and values [columns, heads, "
          "width]");
  return attend(mask.pattern(), unsqueeze(targets, 2), unsqueeze(sources, 2), values,
                Form::additive, negative_slope, dropout);
}

}  // namespace tulle
