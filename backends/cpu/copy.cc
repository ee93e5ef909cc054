#include <algorithm>
#include <cstring>

#include "tulle/backends/convert.h"
#include "tulle/backends/cpu/kernels.h"
#include "tulle/backends/walk.h"

namespace tulle::internal::cpu {
namespace {

constexpr size_t kFrom = 0;
constexpr size_t kTo = 1;

template <class T>
void copy_runs(const T* from, T* to, const Walk<2>& walk, int64_t count) {
  const int64_t from_step = walk.inner_stride(kFrom);
  const int64_t to_step = walk.inner_stride(kTo);
  parallel_for(count, 2 * kGrain, [&](int64_t begin, int64_t end) {
    walk.for_each_run(begin, end, [&](std::array<int64_t, 2> at, int64_t length) {
      const T* in = from + at[kFrom];
      T* out = to + at[kTo];
      if (to_step == 1 && from_step == 1) {
        std::memcpy(out, in, length * sizeof(T));
      } else if (to_step == 1 && from_step == 0) {
        std::fill_n(out, length, *in);
      } else {
        for (int64_t i = 0; i < length; ++i) out[i * to_step] = in[i * from_step];
      }
    });
  });
}

// For a source that is contiguous along `across`, an outer dimension of the target. Square tiles
// use each cache line of both arrays whole.
template <class T>
void copy_tiles(const T* from, T* to, Walk<2> walk, int across, int64_t count) {
  constexpr int64_t kTile = 32;
  const int inner = walk.rank - 1;
  const int64_t rows = walk.sizes[across];
  const int64_t columns = walk.sizes[inner];
  const int64_t from_step = walk.strides[kFrom][inner];
  const int64_t to_step = walk.strides[kTo][across];
  for (const int dim : {across, inner}) {
    walk.sizes[dim] = (walk.sizes[dim] + kTile - 1) / kTile;
    for (auto& strides : walk.strides) strides[dim] *= kTile;
  }
  int64_t tiles_below = 1;
  for (int dim = across + 1; dim < walk.rank; ++dim) tiles_below *= walk.sizes[dim];
  const int64_t tiles = count / rows / columns * walk.sizes[across] * walk.sizes[inner];
  parallel_for(tiles, grain_for(count / tiles), [&](int64_t begin, int64_t end) {
    for (int64_t tile = begin; tile < end; ++tile) {
      const std::array<int64_t, 2> at = walk.offsets(tile);
      const int64_t height =
          std::min(kTile, rows - tile / tiles_below % walk.sizes[across] * kTile);
      const int64_t width = std::min(kTile, columns - tile % walk.sizes[inner] * kTile);
      for (int64_t row = 0; row < height; ++row) {
        const T* in = from + at[kFrom] + row;
        T* out = to + at[kTo] + row * to_step;
        for (int64_t column = 0; column < width; ++column) out[column] = in[column * from_step];
      }
    }
  });
}

void move_values(const Tensor& from, const Tensor& to) {
  const Walk<2> walk(to.shape(), {&from, &to});
  const auto& strides = walk.strides[kFrom];
  const auto across = static_cast<int>(std::find(strides.begin(), strides.begin() + walk.rank, 1) -
                                       strides.begin());
  visit_size(to.dtype(), [&]<class T>() {
    if (across < walk.rank - 1 && walk.inner_stride(kFrom) > 1 && walk.inner_stride(kTo) == 1) {
      copy_tiles(raw<T>(from), mutable_raw<T>(to), walk, across, to.numel());
    } else {
      copy_runs(raw<T>(from), mutable_raw<T>(to), walk, to.numel());
    }
  });
}

void Copy(CpuContext&, const Tensor& from, const Tensor& to) {
  if (to.numel() == 0) return;
  if (from.dtype() == to.dtype()) return move_values(from, to);
  if (from.numel() != to.numel() || !to.is_contiguous()) {
    return move_values(packed(from, to.dtype()), to);
  }
  const Tensor source = packed(from);
  const Converter converter = best_target().converter(from.dtype(), to.dtype());
  parallel_for(to.numel(), 2 * kGrain, [&](int64_t begin, int64_t end) {
    converter(source.data<std::byte>() + begin * size_of(from.dtype()),
              to.mutable_data<std::byte>(kOwn) + begin * size_of(to.dtype()), end - begin);
  });
}

void Fill(CpuContext&, const Tensor& out, double value) {
  visit<kAllTypes>(out.dtype(), [&]<class T>() {
    T* data = out.mutable_data<T>(kOwn);
    parallel_for(out.numel(), 4 * kGrain, [&](int64_t begin, int64_t end) {
      std::fill(data + begin, data + end, convert<T>(value));
    });
  });
}

}  // namespace

void register_copy() {
  register_kernel(kCopy, "Copy", kDense, kAllTypes, Copy);
  register_kernel(kFill, "Fill", kDense, kAllTypes, Fill);
}

}  // namespace tulle::internal::cpu
