#include "tulle/core/pattern.h"

#include <span>

#include "tulle/backends/cpu/simd/math.h"
#include "tulle/backends/cpu/simd/panel.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

template <class T>
struct Problem {
  const int64_t* offsets;
  const int32_t* columns;
  const int64_t* order;
  const T* weights;
  const T* x;
  const T* extremes;
  const T* own;
  T* out;
  int64_t heads;
  int64_t head_width;
  int64_t prefetch_end;
};

// An entry's weights for the lanes of one pack, where those all belong to one head.
template <class T>
struct OneHead {
  HWY_INLINE void aim(const Problem<T>& p, int64_t column) { head = column / p.head_width; }
  HWY_INLINE Pack<T> of(const T* weights) const { return Pack<T>::splat(weights[head]); }

  int64_t head;
};

// The same where they may belong to several.
template <class T>
struct ManyHeads {
  using P = Pack<T>;

  HWY_INLINE void aim(const Problem<T>& p, int64_t column) {
    first = column / p.head_width;
    count = std::min(P::kLanes, p.heads - first);
    std::array<hwy::MakeSigned<T>, P::kLanes> heads;
    for (int64_t lane = 0; lane < P::kLanes; ++lane) {
      heads[lane] = static_cast<int32_t>((column + lane) / p.head_width - first);
    }
    lookup = hn::SetTableIndices(typename P::Tag(), heads.data());
  }
  HWY_INLINE P of(const T* weights) const {
    return P(hn::TableLookupLanes(P::load(weights + first, count).v, lookup));
  }

  decltype(hn::SetTableIndices(typename P::Tag(),
                               static_cast<const hwy::MakeSigned<T>*>(nullptr))) lookup;
  int64_t first;
  int64_t count;
};

// The finished runs of one row.
template <class F, class T>
class Runs {
 public:
  /// Takes in the packs, and starts them afresh, or after the last run makes them the row's result.
  HWY_NOINLINE void set_aside(std::span<Pack<T>> packs, bool is_last) {
    const Pack<T> identity(F::kIdentity);
    for (size_t i = 0; i < packs.size(); ++i) {
      if (!has_begun_) new (&cascades_[i].value) formulas::Cascade<Pack<T>, F>(identity);
      cascades_[i].value.add(packs[i]);
      packs[i] = is_last ? cascades_[i].value.result() : identity;
    }
    has_begun_ = !is_last;
  }

 private:
  // Unset until a hub comes.
  union Slot {
    Slot() {}
    formulas::Cascade<Pack<T>, F> value;
  };
  std::array<Slot, 8> cascades_;
  bool has_begun_ = false;
};

template <class F, class Spread, class T, class Columns>
HWY_NOINLINE HWY_FLATTEN void aggregate_panel(const Problem<T>& problem, int64_t begin, int64_t end,
                                              Columns panel) {
  using P = Pack<T>;
  constexpr int kPacks = Columns::kPacks;
  const Problem<T> p = problem;  // A local, which stores cannot alias.
  const int64_t width = p.heads * p.head_width;
  const auto start_of = [&](int64_t row) TULLE_INLINE { return row * width + panel.first; };
  const auto weights_of = [&](int64_t entry) TULLE_INLINE {
    return p.weights + (p.order ? p.order[entry] : entry) * p.heads;
  };
  std::array<Spread, kPacks> spreads;
  unrolled<kPacks>([&](int pack)
                       TULLE_INLINE { spreads[pack].aim(p, panel.first + panel.column(pack)); });

  Runs<F, T> hub;
  for (int64_t row = begin; row < end; ++row) {
    const int64_t row_end = p.offsets[row + 1];
    std::array<P, kPacks> results;
    unrolled<kPacks>([&](int pack) TULLE_INLINE {
      results[pack] = p.offsets[row] == row_end ? P() : P(F::kIdentity);
    });
    // A hub's runs are set aside as they fill, so that its sum does not drift.
    int64_t entry = p.offsets[row];
    const bool is_hub = row_end - entry > formulas::kLongestRun;
    do {
      for (const int64_t stop = std::min(row_end, entry + formulas::kLongestRun); entry < stop;
           ++entry) {
        if (entry < p.prefetch_end) {
          if (F::kReadsX) panel.prefetch(p.x + start_of(p.columns[entry + kLookAhead]));
          if (p.order) __builtin_prefetch(weights_of(entry + kLookAhead));
        }
        const T* weights = weights_of(entry);
        const int64_t source = start_of(p.columns[entry]);
        unrolled<kPacks>([&](int pack) TULLE_INLINE {
          const auto read = [&](bool reads, const T* array, int64_t start) TULLE_INLINE {
            return reads ? P::load(array + start + panel.column(pack), panel.lanes()) : P();
          };
          const P term = F::term(spreads[pack].of(weights), read(F::kReadsX, p.x, source),
                                 read(F::kReadsExtremes, p.extremes, source),
                                 read(F::kReadsOwn, p.own, start_of(row)));
          results[pack] = F::combine(results[pack], term);
        });
      }
      if (HWY_UNLIKELY(is_hub)) {
        std::array<P, kPacks> run = results;
        hub.set_aside(run, entry == row_end);
        results = run;
      }
    } while (entry < row_end);
    unrolled<kPacks>([&](int pack) TULLE_INLINE {
      results[pack].store(p.out + start_of(row) + panel.column(pack), panel.lanes());
    });
  }
}

template <class F, class T>
void aggregate_rows(const Problem<T>& p, int64_t begin, int64_t end) {
  constexpr int kMostPacks = std::is_same_v<F, formulas::Summed> ? 8 : 4;
  for_each_panel<Pack<T>, kMostPacks>(p.heads * p.head_width, [&](auto panel) {
    if (p.heads == 1 || p.head_width % Pack<T>::kLanes == 0) {
      aggregate_panel<F, OneHead<T>>(p, begin, end, panel);
    } else {
      aggregate_panel<F, ManyHeads<T>>(p, begin, end, panel);
    }
  });
}

Tensor Aggregate(CpuContext&, const Tensor& x, const Edges& edges, Aggregation aggregation,
                 const Tensor& own, const Tensor& extremes) {
  const Pattern& pattern = edges.pattern;
  Tensor out = Tensor::allocate({pattern.row_count(), x.size(1), x.size(2)}, x.dtype());
  if (out.numel() == 0) return out;
  visit<kWideFloatTypes>(x.dtype(), [&]<class T>() {
    const Problem<T> problem = {
        .offsets = pattern.offsets().data(),
        .columns = pattern.columns().data(),
        .order = edges.order.defined() ? edges.order.data<int64_t>() : nullptr,
        .weights = edges.weights.data<T>(),
        .x = x.data<T>(),
        .extremes = extremes.defined() ? extremes.data<T>() : nullptr,
        .own = own.defined() ? own.data<T>() : nullptr,
        .out = out.mutable_data<T>(kOwn),
        .heads = x.size(1),
        .head_width = x.size(2),
        .prefetch_end =
            is_worth_prefetching(pattern, x) ||
                    (edges.order.defined() && is_worth_prefetching(pattern, edges.weights))
                ? pattern.nnz() - kLookAhead
                : 0};
    formulas::visit_aggregation(aggregation, [&]<class F>() {
      parallel_for_rows(
          problem.offsets, out.size(0), grain_for(2 + x.size(1) * x.size(2) / 8),
          [&](int64_t begin, int64_t end) { aggregate_rows<F>(problem, begin, end); });
    });
  });
  return out;
}

}  // namespace

void register_aggregate() {
  register_kernel(kAggregate, "Aggregate", kDense, kWideFloatTypes, Aggregate);
}

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
