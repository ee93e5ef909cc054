#include <hwy/cache_control.h>

#include <algorithm>
#include <numeric>

#include "tulle/core/pattern.h"

#include "tulle/backends/cpu/simd/math.h"
#include "tulle/backends/cpu/simd/sweep.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

template <class T>
struct Problem {
  const int64_t* offsets;
  const int32_t* columns;
  const T* values;
  const T* b;
  const T* addend;  // Null if it is not read.
  int64_t addend_stride;
  T* out;
  int64_t width;
  Blend blend;
  int64_t prefetch_end;  // The last entry, or 0 for no prefetching.
  bool streams;
};

template <class T, class Columns>
using Sums = std::array<PackOf<T>, Columns::kPacks>;

template <class T, class Columns>
HWY_INLINE void accumulate(Columns panel, T value, const T* source, Sums<T, Columns>& sums) {
  const auto factor = PackOf<T>::splat(value);
  unrolled<Columns::kPacks>([&](int pack) TULLE_INLINE {
    sums[pack] = multiply_add(factor, panel.load(source, pack), sums[pack]);
  });
}

// The addend may be the output, so all of it is read before any is written.
template <class T, class Columns>
HWY_INLINE void finish(const Problem<T>& p, Columns panel, int64_t row, Sums<T, Columns>& sums) {
  using P = PackOf<T>;
  constexpr int kPacks = Columns::kPacks;
  if (p.blend.alpha != 1)
    unrolled<kPacks>([&](int pack) TULLE_INLINE { sums[pack] = sums[pack] * p.blend.alpha; });
  if (p.addend) {
    const T* addend = p.addend + row * p.addend_stride + panel.first;
    unrolled<kPacks>([&](int pack) TULLE_INLINE {
      sums[pack] = multiply_add(P(p.blend.beta), panel.load(addend, pack), sums[pack]);
    });
  }
  T* out = p.out + row * p.width + panel.first;
  if constexpr (std::is_floating_point_v<T>) {
    if (p.streams) {
      return unrolled<kPacks>([&](int pack) TULLE_INLINE {
        hn::Stream(sums[pack].v, typename P::Tag(), out + pack * P::kLanes);
      });
    }
  }
  unrolled<kPacks>([&](int pack) TULLE_INLINE { panel.store(sums[pack], out, pack); });
}

// A hub's entries are summed by halves, which does not drift.
template <class T, class Columns>
HWY_NOINLINE HWY_FLATTEN void sum_long_row(const Problem<T>& p, Columns panel, Source<T> b,
                                           int64_t begin, int64_t end, Sums<T, Columns>& result) {
  Sums<T, Columns> sums{};
  Sums<T, Columns> others{};
  if (end - begin > formulas::kLongestRun) {
    const int64_t middle = std::midpoint(begin, end);
    Sums<T, Columns> second;
    sum_long_row(p, panel, b, begin, middle, result);
    sum_long_row(p, panel, b, middle, end, second);
    sums = result;
    others = second;
  } else {
    const auto add_entry = [&](int64_t entry, Sums<T, Columns>& to) TULLE_INLINE {
      if (p.prefetch_end > 0)
        panel.prefetch(b.data + p.columns[std::min(entry + kLookAhead, p.prefetch_end)] * b.stride);
      accumulate(panel, p.values[entry], b.data + p.columns[entry] * b.stride, to);
    };
    for (; Columns::kPacks <= 4 && begin + 2 <= end; begin += 2) {
      add_entry(begin, sums);
      add_entry(begin + 1, others);
    }
    for (; begin < end; ++begin) add_entry(begin, sums);
  }
  unrolled<Columns::kPacks>([&](int pack)
                                TULLE_INLINE { result[pack] = sums[pack] + others[pack]; });
}

// A row's sums stay in registers until they are final.
template <class T, class Columns>
HWY_NOINLINE HWY_FLATTEN void multiply_rows(const Problem<T>& problem, Columns panel, Source<T> b,
                                            int64_t begin, int64_t end) {
  constexpr int kPacks = Columns::kPacks;
  const Problem<T> p = problem;  // A local, which stores cannot alias.
  const auto rows = [&](auto prefetches, int64_t first_row, int64_t last_row) TULLE_INLINE {
    const auto add_entry = [&](int64_t entry, Sums<T, Columns>& to) TULLE_INLINE {
      if (prefetches)
        panel.prefetch(b.data + p.columns[std::min(entry + kLookAhead, p.prefetch_end)] * b.stride);
      accumulate(panel, p.values[entry], b.data + p.columns[entry] * b.stride, to);
    };
    for (int64_t row = first_row; row < last_row; ++row) {
      Sums<T, Columns> sums{};
      int64_t entry = p.offsets[row];
      const int64_t row_end = p.offsets[row + 1];
      // With few sums, four chains hide the latency of a multiply-add, and share the rounding.
      constexpr bool kChains = kPacks <= 2;
      if (HWY_UNLIKELY(row_end - entry > (kChains ? 4 : 1) * formulas::kLongestRun)) {
        Sums<T, Columns> whole;
        sum_long_row(problem, panel, b, entry, row_end, whole);
        sums = whole;
        entry = row_end;
      }
      if constexpr (kChains) {
        if (row_end - entry >= 16) {
          std::array<Sums<T, Columns>, 4> chains{};
          for (; entry + 4 <= row_end; entry += 4) {
            unrolled<4>([&](int i) TULLE_INLINE { add_entry(entry + i, chains[i]); });
          }
          unrolled<kPacks>([&](int pack) TULLE_INLINE {
            sums[pack] = (chains[0][pack] + chains[1][pack]) + (chains[2][pack] + chains[3][pack]);
          });
        }
      }
      for (; entry < row_end; ++entry) add_entry(entry, sums);
      finish(p, panel, row, sums);
    }
  };
  p.prefetch_end > 0 ? rows(std::true_type(), begin, end) : rows(std::false_type(), begin, end);
}

// A vector's elements are scattered, so there is nothing to load a pack from.
template <class T>
void multiply_vector(const Problem<T>& problem, int64_t begin, int64_t end) {
  using C = ComputeType<T>;
  const Problem<T> p = problem;
  const auto term = [&](int64_t entry) { return C(p.values[entry]) * C(p.b[p.columns[entry]]); };
  const auto sum_of = [&](int64_t entry, int64_t stop) {
    C run = 0;
    for (; entry + 4 <= stop; entry += 4) {
      run += (term(entry) + term(entry + 1)) + (term(entry + 2) + term(entry + 3));
    }
    for (; entry < stop; ++entry) run += term(entry);
    return run;
  };
  for (int64_t row = begin; row < end; ++row) {
    const int64_t row_begin = p.offsets[row];
    const int64_t row_end = p.offsets[row + 1];
    C sum;
    if (HWY_LIKELY(row_end - row_begin <= formulas::kLongestRun)) {
      sum = sum_of(row_begin, row_end);
    } else {
      Widest<C> whole = 0;
      for (int64_t entry = row_begin; entry < row_end; entry += formulas::kLongestRun)
        whole += sum_of(entry, std::min(row_end, entry + formulas::kLongestRun));
      sum = convert<C>(whole);
    }
    sum *= convert<C>(p.blend.alpha);
    if (p.addend) sum += convert<C>(p.blend.beta) * C(p.addend[row * p.addend_stride]);
    p.out[row] = sum;
  }
}

template <class T>
constexpr int kMostPacks = ComplexNumber<T> || std::is_same_v<T, Float16> ? 3 : 8;

template <class T, class Body>
void for_each_panel_of(int64_t width, const Body& body) {
  using P = PackOf<T>;
  // Before AVX-512, a masked load or store costs many plain ones.
  if constexpr (std::is_floating_point_v<T> && HWY_TARGET != HWY_AVX3 && P::kLanes > 2) {
    if (width >= P::kLanes / 2 && width < P::kLanes)
      return body(Panel<P, 1, Fit::two_halves>{0, width});
  }
  for_each_panel<P, kMostPacks<T>>(width, body);
}

template <class T>
void multiply(const Problem<T>& p, const Pattern& pattern, const Tensor& b) {
  if (p.width == 1) {
    return parallel_for_rows(p.offsets, pattern.row_count(), grain_for(2),
                             [&](int64_t begin, int64_t end) { multiply_vector(p, begin, end); });
  }
  sweep<T>(
      pattern, b, [](int64_t width, const auto& each) { for_each_panel_of<T>(width, each); },
      [&](auto panel, Source<T> source, int64_t begin, int64_t end) {
        multiply_rows(p, panel, source, begin, end);
        if (p.streams) hwy::FlushStream();
      });
}

void Spmm(CpuContext&, const Tensor& a, const Tensor& b, const Tensor& addend, Blend blend,
          const Tensor& out) {
  const Pattern& pattern = *a.pattern();
  const int64_t width = out.size(1);
  visit<kInexactTypes>(a.dtype(), [&]<class T>() {
    constexpr auto kBytes = static_cast<int64_t>(sizeof(T));
    const bool is_aligned =
        width * kBytes % 64 == 0 && reinterpret_cast<uintptr_t>(out.data<T>()) % 64 == 0;
    const bool adds = blend.beta != 0;
    const Problem<T> problem = {
        .offsets = pattern.offsets().data(),
        .columns = pattern.columns().data(),
        .values = a.data<T>(),
        .b = b.data<T>(),
        .addend = adds ? addend.data<T>() : nullptr,
        .addend_stride = adds && addend.rank() == 2 ? width : 0,
        .out = out.mutable_data<T>(kOwn),
        .width = width,
        .blend = blend,
        .prefetch_end = is_worth_prefetching(pattern, b) ? pattern.nnz() - 1 : 0,
        // An output that the cache cannot keep need not be read in, nor push b out.
        .streams = is_aligned && out.numel() * kBytes > shared_cache_bytes() / 2};
    multiply(problem, pattern, b);
  });
}

}  // namespace

void register_spmm() { register_kernel(kSpmm, "Spmm", kAnyLayout, kInexactTypes, Spmm); }

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
