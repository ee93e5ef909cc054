#include "tulle/backends/cpu/simd/pack.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

constexpr int kMostPacks = 4;
constexpr int kRegisters = HWY_TARGET == HWY_AVX3 ? 32 : 16;
// A wider result goes in panels, whose tiles have the most sums for each load.
constexpr int kPanelPacks = kRegisters / 8;
constexpr int64_t kPanelBytes = int64_t{128} << 10;

// Rows in a tile: as many as have their sums in registers, and their addresses too.
template <int kPacks>
constexpr int kRows = std::min(8, (kRegisters - 1 - kPacks) / kPacks);

// Adds x · panel into a tile of the result, or sets the tile if `adds` is false.
template <class T, int kPacks, bool kTransposed>
HWY_INLINE void multiply_tile(const T* x, int64_t x_stride, int64_t rows, const T* panel,
                              int64_t depth, T* out, int64_t out_stride, int64_t width, bool adds) {
  using P = Pack<T>;
  constexpr int kHeight = kRows<kPacks>;
  std::array<std::array<P, kPacks>, kHeight> sums{};
  // A short tile repeats its last row, and stores it once.
  std::array<const T*, kHeight> starts;
  unrolled<kHeight>([&](int row) TULLE_INLINE {
    starts[row] = x + std::min<int64_t>(row, rows - 1) * (kTransposed ? 1 : x_stride);
  });
  for (int64_t i = 0; i < depth; ++i) {
    std::array<P, kPacks> y;
    unrolled<kPacks>(
        [&](int pack) TULLE_INLINE { y[pack] = P::load(panel + (i * kPacks + pack) * P::kLanes); });
    const int64_t at = kTransposed ? i * x_stride : i;
    // A tile takes a few values from each of many rows, which is more than the hardware follows.
    if constexpr (kTransposed) __builtin_prefetch(reinterpret_cast<const char*>(x + at) + 128);
    unrolled<kHeight>([&](int row) TULLE_INLINE {
      const P value = P::splat(starts[row][at]);
      unrolled<kPacks>([&](int pack) TULLE_INLINE {
        sums[row][pack] = multiply_add(value, y[pack], sums[row][pack]);
      });
    });
  }
  unrolled<kHeight>([&](int row) TULLE_INLINE {
    if (row >= rows) return;
    unrolled<kPacks>([&](int pack) TULLE_INLINE {
      T* to = out + row * out_stride + pack * P::kLanes;
      const int64_t lanes = std::min(P::kLanes, width - pack * P::kLanes);
      if (lanes <= 0) return;
      (adds ? sums[row][pack] + P::load(to, lanes) : sums[row][pack]).store(to, lanes);
    });
  });
}

template <class T, int kPacks, bool kTransposed>
HWY_FLATTEN void multiply(const GemmBlock<T>& block) {
  using P = Pack<T>;
  constexpr int64_t kWidth = kPacks * P::kLanes;
  const int64_t panels = (block.n + kWidth - 1) / kWidth;
  // A transposed x is swept a few of its rows at a time, so that the lines in use stay in cache.
  const int64_t most_depth =
      std::min(block.k, kTransposed ? 64 : kPanelBytes / (panels * kWidth * int64_t{sizeof(T)}));
  const Tensor buffer = Tensor::allocate({panels, most_depth, kWidth}, kDTypeOf<T>);
  const auto panel_at = [data = buffer.mutable_data<T>(kOwn), most_depth](int64_t column) {
    return data + column * most_depth;
  };
  for (int64_t first = 0; first < block.k; first += most_depth) {
    const int64_t depth = std::min(most_depth, block.k - first);
    for (int64_t column = 0; column < block.n; column += kWidth) {
      const int64_t width = std::min(kWidth, block.n - column);
      for (int64_t i = 0; i < depth; ++i) {
        const Matrix<T> y = block.y.from(first + i, column);
        T* to = panel_at(column) + i * kWidth;
        if (y.is_transposed) {
          for (int64_t j = 0; j < kWidth; ++j) to[j] = j < width ? y.data[j * y.column_stride] : 0;
        } else {
          unrolled<kPacks>([&](int pack) TULLE_INLINE {
            const int64_t lanes = std::min(P::kLanes, width - pack * P::kLanes);
            (lanes > 0 ? P::load(y.data + pack * P::kLanes, lanes) : P())
                .store(to + pack * P::kLanes);
          });
        }
      }
    }
    for (int64_t row = 0; row < block.m; row += kRows<kPacks>) {
      for (int64_t column = 0; column < block.n; column += kWidth) {
        multiply_tile<T, kPacks, kTransposed>(block.x.from(row, first).data, block.x.leading,
                                              block.m - row, panel_at(column), depth,
                                              block.out + row * block.out_stride + column,
                                              block.out_stride, block.n - column, first > 0);
      }
    }
  }
}

template <class T>
bool multiply_thin(const GemmBlock<T>& block) {
  constexpr auto kKernels = []<int... n>(std::integer_sequence<int, n...>) {
    return std::array{std::array{multiply<T, n + 1, false>, multiply<T, n + 1, true>}...};
  }(std::make_integer_sequence<int, kMostPacks>());
  const int64_t packs = (block.n + Pack<T>::kLanes - 1) / Pack<T>::kLanes;
  const int64_t most_in_panels = block.x.is_transposed ? 8 : 32;
  if (packs > kMostPacks && (packs > most_in_panels || block.m < block.n)) return false;
  kKernels[(packs <= kMostPacks ? packs : kPanelPacks) - 1][block.x.is_transposed ? 1 : 0](block);
  return true;
}

}  // namespace

bool thin_f32(const GemmBlock<float>& block) { return multiply_thin(block); }
bool thin_f64(const GemmBlock<double>& block) { return multiply_thin(block); }

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
