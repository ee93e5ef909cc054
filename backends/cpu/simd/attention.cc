#include "tulle/core/pattern.h"

#include "tulle/backends/cpu/simd/dots.h"
#include "tulle/backends/cpu/simd/strip.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

// Some rows, whose scores stay in the first cache from one stage to the next.
struct Block {
  const int64_t* offsets;
  int64_t heads;
  int64_t first_row;
  int64_t last_row;

  int64_t first_entry() const { return offsets[first_row]; }
  int64_t last_entry() const { return offsets[last_row]; }
};

void for_each_block(const Pattern& pattern, int64_t heads, int64_t width,
                    FunctionRef<void(const Block&)> body) {
  constexpr int64_t kScores = 2048;
  const int64_t* offsets = pattern.offsets().data();
  parallel_for_rows(offsets, pattern.row_count(), grain_for(8 + heads * width / 4),
                    [&](int64_t begin, int64_t end) {
                      for (int64_t last = begin; begin < end; begin = last) {
                        while (last < end && (offsets[last] - offsets[begin]) * heads < kScores)
                          ++last;
                        body({offsets, heads, begin, last});
                      }
                    });
}

template <class P, class Body>
HWY_INLINE void for_each_row(const Block& block, const Body& body) {
  for (int64_t row = block.first_row; row < block.last_row; ++row) {
    const int64_t first = block.offsets[row];
    for (int64_t head = 0; head < block.heads; head += P::kLanes) {
      body(Strip<P>(first, block.offsets[row + 1] - first, block.heads, head));
    }
  }
}

// For each entry of a pattern and each head, the query of its row plus the key of its column.
template <class T>
struct EntrySums {
  using P = Pack<T>;

  EntrySums(const Pattern& pattern, const Tensor& queries, const Tensor& keys)
      : rows(pattern.coordinates()[0].data()),
        columns(pattern.columns().data()),
        queries(queries.data<T>()),
        keys(keys.data<T>()) {}

  template <class Emit>
  HWY_INLINE void run(const Block& block, const Emit& emit) const {
    const EntrySums self = *this;  // Locals, which stores cannot alias.
    const int64_t heads = block.heads;
    const int64_t end = block.last_entry();
    if (heads == 1) {
      return for_each_pack<P>(
          block.first_entry(), end, [&](int64_t at, int64_t lanes) TULLE_INLINE {
            std::array<T, P::kLanes> sums{};
            for (int64_t i = 0; i < lanes; ++i)
              sums[i] = self.queries[self.rows[at + i]] + self.keys[self.columns[at + i]];
            emit(at, lanes, P::load(sums.data()));
          });
    }
    for (int64_t entry = block.first_entry(); entry < end; ++entry) {
      const T* query = self.queries + self.rows[entry] * heads;
      const T* key = self.keys + self.columns[entry] * heads;
      for_each_pack<P>(0, heads, [&](int64_t head, int64_t lanes) TULLE_INLINE {
        emit(entry * heads + head, lanes,
             P::load(query + head, lanes) + P::load(key + head, lanes));
      });
    }
  }

  const int32_t* rows;
  const int32_t* columns;
  const T* queries;
  const T* keys;
};

// In place. The exponentials are taken across the rows, so that short rows leave no lane idle.
template <class T>
HWY_FLATTEN void softmax_rows(const Block& block, T* scores) {
  using P = Pack<T>;
  for_each_row<P>(block, [&](const Strip<P>& row) TULLE_INLINE {
    const P shift = formulas::shift_for(row.template fold_values<QuickMaximum>(scores));
    row.each([&](int64_t at, int64_t lanes) TULLE_INLINE {
      formulas::below(P::load(scores + at, lanes), shift).store(scores + at, lanes);
    });
  });
  for_each_pack<P>(block.first_entry() * block.heads, block.last_entry() * block.heads,
                   [&](int64_t at, int64_t lanes) TULLE_INLINE {
                     exp(P::load(scores + at, lanes)).store(scores + at, lanes);
                   });
  for_each_row<P>(block, [&](const Strip<P>& row) TULLE_INLINE {
    const P norm = 1 / row.template fold_values<Total>(scores);
    row.each([&](int64_t at, int64_t lanes)
                 TULLE_INLINE { (P::load(scores + at, lanes) * norm).store(scores + at, lanes); });
  });
}

template <class T>
void attention_weights(const Tensor& queries, const Tensor& keys, const Scoring& scoring, T* out) {
  using P = Pack<T>;
  const int64_t heads = queries.size(1);
  const double factor = scoring.factor;
  const EntryDots<T> dots(scoring.pattern, queries, keys, heads);
  const EntrySums<T> sums(scoring.pattern, queries, keys);
  for_each_block(scoring.pattern, heads, queries.size(2), [&](const Block& block) HWY_ATTR {
    if (scoring.form == Scoring::Form::dot) {
      dots.run(block.first_entry(), block.last_entry(),
               [=](int64_t at, int64_t lanes, P dot)
                   TULLE_INLINE { (dot * factor).store(out + at, lanes); });
    } else {
      sums.run(block, [=](int64_t at, int64_t lanes, P sum) TULLE_INLINE {
        formulas::LeakyRelu::value(sum, {factor}).store(out + at, lanes);
      });
    }
    softmax_rows(block, out);
  });
}

template <class T>
void attention_grad(const Tensor& dout, const Attended& saved, const Scoring& scoring, T* out) {
  using P = Pack<T>;
  const int64_t heads = dout.size(1);
  const double factor = scoring.factor;
  const bool is_dot = scoring.form == Scoring::Form::dot;
  const T* weights = saved.weights.data<T>();
  const T* kept = saved.kept.data<T>();
  const EntryDots<T> dots(scoring.pattern, dout, saved.values, heads);
  const EntrySums<T> sums(scoring.pattern, saved.queries, saved.keys);
  for_each_block(scoring.pattern, heads, dout.size(2), [&](const Block& block) HWY_ATTR {
    dots.run(block.first_entry(), block.last_entry(),
             [=](int64_t at, int64_t lanes, P dot) TULLE_INLINE {
               (dot * P::load(kept + at, lanes) * (is_dot ? factor : 1)).store(out + at, lanes);
             });
    for_each_row<P>(block, [=](const Strip<P>& row) TULLE_INLINE {
      const P total = row.template fold_values<Total>(out);
      row.each([&](int64_t at, int64_t lanes) TULLE_INLINE {
        (P::load(out + at, lanes) - P::load(weights + at, lanes) * total).store(out + at, lanes);
      });
    });
    if (is_dot) return;
    sums.run(block, [=](int64_t at, int64_t lanes, P sum) TULLE_INLINE {
      formulas::LeakyRelu::chain(P::load(out + at, lanes), sum, {factor}).store(out + at, lanes);
    });
  });
}

Tensor AttentionWeights(CpuContext&, const Tensor& queries, const Tensor& keys,
                        const Scoring& scoring) {
  Tensor out = Tensor::allocate({scoring.pattern.nnz(), queries.size(1)}, queries.dtype());
  visit<kWideFloatTypes>(out.dtype(), [&]<class T>() {
    attention_weights(queries, keys, scoring, out.mutable_data<T>(kOwn));
  });
  return out;
}

Tensor AttentionGrad(CpuContext&, const Tensor& dout, const Attended& saved,
                     const Scoring& scoring) {
  Tensor out = Tensor::allocate(saved.weights.shape(), dout.dtype());
  visit<kWideFloatTypes>(out.dtype(), [&]<class T>() {
    attention_grad(dout, saved, scoring, out.mutable_data<T>(kOwn));
  });
  return out;
}

}  // namespace

void register_attention() {
  register_kernel(kAttentionWeights, "AttentionWeights", kDense, kWideFloatTypes, AttentionWeights);
  register_kernel(kAttentionGrad, "AttentionGrad", kDense, kWideFloatTypes, AttentionGrad);
}

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
