#include "tulle/backends/cuda/column.h"
#include "tulle/core/pattern.h"

namespace tulle::internal::cuda {
namespace {

// Pairs the row and the column of each entry, for each head. An item is entry · heads + head.
template <class T>
class EntryPairs {
 public:
  EntryPairs(const Pattern& pattern, const Tensor& of_rows, const Tensor& of_columns)
      : rows_(pattern.coordinates()[0].on(of_rows.device()).data<int32_t>()),
        columns_(pattern.columns().on(of_rows.device()).data<int32_t>()),
        x_(of_rows),
        y_(of_columns),
        heads_(of_rows.size(1)),
        width_(of_rows.size(2)),
        is_chunked_(has_whole_chunks(of_rows) && has_whole_chunks(of_columns)) {}

  // Heads are narrow, and neighbouring threads take neighbouring ones, so a thread takes one whole.
  TULLE_PORTABLE Number<T> dot(int64_t item) const {
    const int64_t left = start(rows_, item);
    const int64_t right = start(columns_, item);
    Number<T> total = 0;
    if (!is_chunked_) {
      for (int64_t at = 0; at < width_; ++at) total = total + x_[left + at] * y_[right + at];
      return total;
    }
    constexpr int kCount = kChunk<T>;
    for (int64_t at = 0; at < width_; at += kCount) {
      const Chunk<T, kCount> a = Chunk<T, kCount>::at(x_, left + at);
      const Chunk<T, kCount> b = Chunk<T, kCount>::at(y_, right + at);
      for (int i = 0; i < kCount; ++i) total = total + a[i] * b[i];
    }
    return total;
  }

  TULLE_PORTABLE Number<T> sum(int64_t item) const {
    return x_[start(rows_, item)] + y_[start(columns_, item)];
  }

 private:
  TULLE_PORTABLE int64_t start(const int32_t* nodes, int64_t item) const {
    const int64_t entry = item / heads_;
    return (nodes[entry] * heads_ + (item - entry * heads_)) * width_;
  }

  const int32_t* rows_;
  const int32_t* columns_;
  Array<T> x_;
  Array<T> y_;
  int64_t heads_;
  int64_t width_;
  bool is_chunked_;
};

// Gathering features is split by entries, which is even however skewed the rows are. Only the cheap
// passes over a row's scores are split by rows.
template <class T>
void dots(CudaContext& context, EntryPairs<T> pairs, Array<T> factors, double factor,
          const Tensor& out) {
  const Array<T> result(out);
  const Number<T> scale = factor;
  for_each(context, out.numel(), [=] TULLE_DEVICE(int64_t at) {
    result.set(at, pairs.dot(at) * (factors ? factors[at] * scale : scale));
  });
}

Extents rows_of(const Pattern& pattern, Device device) {
  return Segments{.count = pattern.row_count(), .offsets = pattern.offsets().on(device)};
}

template <class T>
void attention_weights(CudaContext& context, EntryPairs<T> pairs, const Scoring& scoring,
                       const Tensor& out) {
  const bool is_dot = scoring.form == Scoring::Form::dot;
  if (is_dot) dots(context, pairs, Array<T>(Tensor()), scoring.factor, out);
  const Array<T> scores(out);
  const Extents rows = rows_of(scoring.pattern, out.device());
  const int64_t heads = out.size(1);
  const Constants slope = {scoring.factor};
  for_each_team(
      context, rows.count * heads, team_for_columns(rows, out),
      [=] TULLE_DEVICE(const Team& team, int64_t item) {
        const Column row(team, rows, heads, item);
        if (!is_dot)
          row.each([&](int64_t at) {
            scores.set(at, formulas::LeakyRelu::value(pairs.sum(at), slope));
          });
        const Exponentials<T> exponentials(row, scores);
        row.each([&](int64_t at) {
          scores.set(at, exp(formulas::below(scores[at], exponentials.shift)) / exponentials.sum);
        });
      });
}

template <class T>
void attention_grad(CudaContext& context, const Tensor& dout, const Attended& saved,
                    const Scoring& scoring, const Tensor& out) {
  const bool is_dot = scoring.form == Scoring::Form::dot;
  dots(context, EntryPairs<T>(scoring.pattern, dout, saved.values), Array<T>(saved.kept),
       is_dot ? scoring.factor : 1, out);
  const EntryPairs<T> pairs(scoring.pattern, saved.queries, saved.keys);
  const Array<T> terms(out);
  const Array<T> weights(saved.weights);
  const Extents rows = rows_of(scoring.pattern, out.device());
  const int64_t heads = out.size(1);
  const Constants slope = {scoring.factor};
  for_each_team(context, rows.count * heads, team_for_columns(rows, out),
                [=] TULLE_DEVICE(const Team& team, int64_t item) {
                  const Column row(team, rows, heads, item);
                  const Number<T> total = row.fold<Total>([&](int64_t at) { return terms[at]; });
                  row.each([&](int64_t at) {
                    const Number<T> g = terms[at] - weights[at] * total;
                    terms.set(at, is_dot ? g : formulas::LeakyRelu::chain(g, pairs.sum(at), slope));
                  });
                });
}

Tensor allocate_scores(const Pattern& pattern, const Tensor& like) {
  return Tensor::allocate({pattern.nnz(), like.size(1)}, like.dtype(), like.device());
}

Tensor HeadDots(CudaContext& context, const Tensor& u, const Tensor& v, const Pattern& pattern) {
  Tensor out = allocate_scores(pattern, u);
  visit<kWideFloatTypes>(u.dtype(), [&]<class T>() {
    dots(context, EntryPairs<T>(pattern, u, v), Array<T>(Tensor()), 1, out);
  });
  return out;
}

Tensor AttentionWeights(CudaContext& context, const Tensor& queries, const Tensor& keys,
                        const Scoring& scoring) {
  Tensor out = allocate_scores(scoring.pattern, queries);
  visit<kWideFloatTypes>(out.dtype(), [&]<class T>() {
    attention_weights(context, EntryPairs<T>(scoring.pattern, queries, keys), scoring, out);
  });
  return out;
}

Tensor AttentionGrad(CudaContext& context, const Tensor& dout, const Attended& saved,
                     const Scoring& scoring) {
  Tensor out = allocate_scores(scoring.pattern, dout);
  visit<kWideFloatTypes>(out.dtype(),
                         [&]<class T>() { attention_grad<T>(context, dout, saved, scoring, out); });
  return out;
}

}  // namespace

void register_attention() {
  register_kernel(kHeadDots, "HeadDots", kDense, kWideFloatTypes, HeadDots);
  register_kernel(kAttentionWeights, "AttentionWeights", kDense, kWideFloatTypes, AttentionWeights);
  register_kernel(kAttentionGrad, "AttentionGrad", kDense, kWideFloatTypes, AttentionGrad);
}

}  // namespace tulle::internal::cuda
