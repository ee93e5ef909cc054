#pragma once

// The order in which a row-wise product visits rows and panels.

#include <cstring>

#include "tulle/backends/cpu/simd/panel.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {

/// A panel's columns of the gathered operand, in place or copied.
template <class T>
struct Source {
  const T* data;
  int64_t stride;
};

/// Columns [first, last) of x, in rows `stride` apart.
template <class T>
Tensor copy_columns(const Tensor& x, int64_t first, int64_t last, int64_t stride) {
  Tensor copy = Tensor::allocate({x.size(0), stride}, x.dtype());
  parallel_for(x.size(0), grain_for(stride / 2),
               [=, from = x.data<T>() + first, to = copy.mutable_data<T>(kOwn), width = x.size(1)](
                   int64_t begin, int64_t end) {
                 for (int64_t row = begin; row < end; ++row)
                   std::memcpy(to + row * stride, from + row * width, (last - first) * sizeof(T));
               });
  return copy;
}

/// Calls `body(panel, source, begin, end)`, in parallel, for each panel of x's columns and ranges
/// that cover the rows of a pattern whose entries gather from x. `panels(width, each)` lists the
/// panels. A row meets them in order.
template <class T, class Panels, class Body>
void sweep(const Pattern& pattern, const Tensor& x, const Panels& panels, const Body& body) {
  const int64_t* offsets = pattern.offsets().data();
  const int64_t rows = pattern.row_count();
  const int64_t width = x.size(1);
  const auto in_parallel = [&](int64_t columns, FunctionRef<void(int64_t, int64_t)> work) {
    parallel_for_rows(offsets, rows, grain_for(2 + columns / 8), work);
  };

  // One panel of rows that lie a large power of two apart falls in few sets of each cache. A copy
  // does not, and pays if each row is read often.
  constexpr int64_t kReadsWorthACopy = 10;
  const int64_t row_bytes = width * int64_t{sizeof(T)};
  if (row_bytes % 1024 == 0 && pattern.nnz() >= kReadsWorthACopy * x.size(0)) {
    return panels(width, [&](auto panel) {
      const int64_t stride = panel.kPacks * PackOf<T>::kLanes;
      const Tensor copy = copy_columns<T>(x, panel.first, panel.last, stride);
      const Source<T> source = {copy.data<T>(), stride};
      in_parallel(stride, [&](int64_t begin, int64_t end) { body(panel, source, begin, end); });
    });
  }

  // Otherwise the panels take turns on a few rows, so that a row of x comes from memory in one
  // piece.
  int64_t panel_count = 0;
  panels(width, [&](auto) { ++panel_count; });
  const int64_t block = panel_count > 1 ? 256 : rows + pattern.nnz();
  in_parallel(width, [&, data = x.data<T>()](int64_t begin, int64_t end) {
    for (int64_t last = begin; begin < end; begin = last) {
      const int64_t* limit = offsets + std::min(end, begin + block);
      last = std::lower_bound(offsets + begin + 1, limit, offsets[begin] + block) - offsets;
      panels(width,
             [&](auto panel) { body(panel, Source<T>{data + panel.first, width}, begin, last); });
    }
  });
}

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
