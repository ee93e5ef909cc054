#include "tulle/backends/scalar.h"
#include "tulle/core/pattern.h"

#include "tulle/backends/cpu/simd/row_dots.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

int64_t grain_of_dots(int64_t length) { return grain_for(4 + length / 4); }

template <class T>
void sample(const Pattern& pattern, const Tensor& x, const Tensor& y, int64_t heads, Blend blend,
            T* out) {
  using P = PackOf<T>;
  const EntryDots<T> dots(pattern, x, y, heads);
  const auto emit = [=](int64_t at, int64_t lanes, P dot) TULLE_INLINE {
    if (blend.alpha != 1) dot = dot * blend.alpha;
    (blend.beta == 0 ? dot : dot + P::load(out + at, lanes) * blend.beta).store(out + at, lanes);
  };
  parallel_for(pattern.nnz(), grain_of_dots(heads * x.size(-1)),
               [&](int64_t begin, int64_t end) { dots.run(begin, end, emit); });
}

template <class T>
void sample_by_rows(const Pattern& pattern, const Tensor& x, const Tensor& y, Blend blend, T* out) {
  const RowDots<T> dots(pattern, x, y, blend, out);
  sweep<T>(
      pattern, y, [](int64_t width, const auto& each) { for_each_panel<Pack<T>, 8>(width, each); },
      [&](auto panel, Source<T> source, int64_t begin, int64_t end) {
        if constexpr (decltype(panel)::kPacks >= 2) dots.run(panel, source, begin, end);
      });
}

void Sddmm(CpuContext&, const Tensor& c, const Tensor& x, const Tensor& y, Blend blend) {
  const Pattern& pattern = *c.pattern();
  visit<kInexactTypes>(c.dtype(), [&]<class T>() {
    if constexpr (std::is_floating_point_v<T>) {
      if (RowDots<T>::suits(pattern, y))
        return sample_by_rows(pattern, x, y, blend, c.mutable_data<T>(kOwn));
    }
    sample(pattern, x, y, 1, blend, c.mutable_data<T>(kOwn));
  });
}

Tensor HeadDots(CpuContext&, const Tensor& u, const Tensor& v, const Pattern& pattern) {
  Tensor out = Tensor::allocate({pattern.nnz(), u.size(1)}, u.dtype());
  visit<kWideFloatTypes>(u.dtype(), [&]<class T>() {
    sample(pattern, u, v, u.size(1), Blend(), out.mutable_data<T>(kOwn));
  });
  return out;
}

// out[i] is the dot product of the rows that `locate(i)` gives.
template <class T, class Out, class Locate>
void dot_each(int64_t pairs, int64_t length, Out* out, const Locate& locate) {
  parallel_for(pairs, grain_of_dots(length), [&](int64_t begin, int64_t end) HWY_ATTR HWY_FLATTEN {
    dot_pairs<T>(
        begin, end, length, [locate, i = begin]() mutable { return locate(i++); },
        [out](int64_t at, int64_t lanes, PackOf<T> dots)
            TULLE_INLINE { dots.store(out + at, lanes); });
  });
}

// Long rows go in pieces, which shares one row among threads and loses less to rounding.
template <class T>
void dot_rows(const Tensor& u, const Tensor& v, T* out) {
  using C = ComputeType<T>;
  constexpr int64_t kPiece = 4096;
  const int64_t rows = u.size(0);
  const int64_t length = u.size(1);
  const int64_t pieces = length / kPiece;
  const auto at = [x = u.data<T>(), y = v.data<T>()](int64_t start) {
    return RowPair<T>{x + start, y + start};
  };
  const auto rest_of = [=](int64_t row) { return at(row * length + pieces * kPiece); };
  if (pieces == 0) return dot_each<T>(rows, length, out, rest_of);

  const Tensor partial = Tensor::allocate({rows * (pieces + 1)}, kDTypeOf<C>);
  C* rests = partial.mutable_data<C>(kOwn);
  C* sums = rests + rows;
  dot_each<T>(rows, length % kPiece, rests, rest_of);
  dot_each<T>(rows * pieces, kPiece, sums,
              [=](int64_t i) { return at(i / pieces * length + i % pieces * kPiece); });
  for (int64_t row = 0; row < rows; ++row) {
    const auto plus = [](C a, C b) { return (Scalar<C>::of(a) + Scalar<C>::of(b)).value; };
    C* own = sums + row * pieces;
    for (int64_t left = pieces; left > 1; left -= left / 2) {
      for (int64_t i = 0; i < left / 2; ++i) own[i] = plus(own[i], own[left - 1 - i]);
    }
    out[row] = Scalar<C>::of(plus(own[0], rests[row])).value;
  }
}

Tensor PairDot(CpuContext&, const Tensor& u, const Tensor& v, const Tensor& rows,
               const Tensor& cols) {
  Tensor out = Tensor::allocate({rows.defined() ? rows.numel() : u.size(0)}, u.dtype());
  visit<kNumberTypes>(u.dtype(), [&]<class T>() {
    if (!rows.defined()) return dot_rows(u, v, out.mutable_data<T>(kOwn));
    check_indices(rows, u.size(0), "row");
    check_indices(cols, v.size(0), "column");
    const auto locate = [x = u.data<T>(), y = v.data<T>(), of_x = rows.data<int64_t>(),
                         of_y = cols.data<int64_t>(), width = u.size(1)](int64_t i) {
      return RowPair<T>{x + of_x[i] * width, y + of_y[i] * width};
    };
    dot_each<T>(out.numel(), u.size(1), out.mutable_data<T>(kOwn), locate);
  });
  return out;
}

}  // namespace

void register_sddmm() {
  register_kernel(kSddmm, "Sddmm", kAnyLayout, kInexactTypes, Sddmm);
  register_kernel(kHeadDots, "HeadDots", kDense, kWideFloatTypes, HeadDots);
  register_kernel(kPairDot, "PairDot", kDense, kNumberTypes, PairDot);
}

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
