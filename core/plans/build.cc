#include <algorithm>
#include <atomic>

#include "tulle/core/plans/build.h"

#include "tulle/core/check.h"
#include "tulle/core/plans/arrays.h"

namespace tulle::internal::plans {
namespace {

// With no branch, the pass that copies the indices is vectorised. Only a bad one costs a second
// pass.
template <class Index>
Coordinates checked_coordinates(std::span<const Index> indices, const Shape& shape, size_t dim) {
  using Unsigned = std::make_unsigned_t<Index>;
  const int64_t size = shape[dim];
  Coordinates coordinates(std::ssize(indices));
  std::atomic<Unsigned> signs = 0;
  parallel_for(coordinates.size(), 2 * kGrain, [&](int64_t begin, int64_t end) {
    const Index* in = indices.data();
    int32_t* out = coordinates.mutable_data();
    const auto last = static_cast<Unsigned>(size - 1);
    Unsigned seen = 0;
#pragma omp simd reduction(| : seen)
    for (int64_t i = begin; i < end; ++i) {
      const auto index = static_cast<Unsigned>(in[i]);
      seen |= index | (last - index);
      out[i] = static_cast<int32_t>(index);
    }
    signs |= seen;
  });
  if (static_cast<Index>(signs.load()) >= 0) return coordinates;
  const auto bad =
      std::ranges::find_if(indices, [=](int64_t index) { return index < 0 || index >= size; });
  const bool is_column = dim + 1 == shape.size();
  fail("{}index {} of entry {} is out of range for dimension {} of shape {}",
       is_column && dim > 0 ? "column " : "", *bad, bad - indices.begin(), dim, shape);
}

// Whether the columns fall, or stay level, only where a row starts.
bool has_sorted_rows(const Positions& offsets, const Coordinates& columns) {
  std::atomic<bool> is_sorted = true;
  parallel_for_rows(offsets.data(), offsets.size() - 1, 2 * kGrain,
                    [&](int64_t begin, int64_t end) {
                      const int32_t* column = columns.data();
                      const int64_t first = offsets[begin];
                      const int64_t last = offsets[end];
                      int64_t falls = 0;
#pragma omp simd reduction(+ : falls)
                      for (int64_t i = first + 1; i < last; ++i)
                        falls += column[i] <= column[i - 1] ? 1 : 0;
                      for (int64_t row = begin + 1; row < end; ++row) {
                        const int64_t start = offsets[row];
                        if (start > first && start < offsets[row + 1])
                          falls -= column[start] <= column[start - 1] ? 1 : 0;
                      }
                      if (falls != 0) is_sorted = false;
                    });
  return is_sorted;
}

// Offsets that run straight through a batch, from ones that restart for each matrix.
template <class Index>
Positions checked_offsets(std::span<const Index> crows, const Shape& shape, int64_t nnz) {
  const int64_t batches = shape.size() == 3 ? shape[0] : 1;
  const int64_t rows = shape[shape.size() - 2];
  require(std::ssize(crows) == batches * (rows + 1), "shape {} needs {} row offsets, not {}", shape,
          batches * (rows + 1), crows.size());
  Positions offsets(batches * rows + 1);
  int64_t* out = offsets.mutable_data();
  *out++ = 0;
  int64_t before = 0;
  for (int64_t batch = 0; batch < batches; ++batch) {
    const int64_t first = batch * (rows + 1);
    require(crows[first] == 0, "row offsets must start at 0, but crows[{}] is {}", first,
            crows[first]);
    for (int64_t i = first + 1; i <= first + rows; ++i) {
      require(crows[i] >= crows[i - 1], "row offsets must not fall, but crows[{}] is {} after {}",
              i, crows[i], crows[i - 1]);
      require(crows[i] <= nnz - before, "crows[{}] is {}, which runs past the {} columns given", i,
              crows[i], nnz);
      *out++ = before + crows[i];
    }
    before += crows[first + rows];
  }
  require(before == nnz, "the row offsets cover {} entries, but {} columns are given", before, nnz);
  return offsets;
}

}  // namespace

Placement build_from_coordinates(const Shape& shape,
                                 const std::vector<std::span<const int64_t>>& indices) {
  check_sparse_shape(shape);
  require(indices.size() == shape.size(), "shape {} needs {} lists of indices, not {}", shape,
          shape.size(), indices.size());
  std::vector<Coordinates> coordinates;
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    require(indices[dim].size() == indices[0].size(),
            "the lists of indices differ in length: {} for dimension 0, {} for dimension {}",
            indices[0].size(), indices[dim].size(), dim);
    coordinates.push_back(checked_coordinates(indices[dim], shape, dim));
  }
  return merge_duplicates(shape, coordinates);
}

template <class Index>
Placement build_from_rows(const Shape& shape, std::span<const Index> crows,
                          std::span<const Index> cols) {
  require(shape.size() == 2 || shape.size() == 3,
          "CSR has 2 or 3 sparse dimensions, not those of shape {}; use COO", shape);
  check_sparse_shape(shape);
  const Positions offsets = checked_offsets(crows, shape, std::ssize(cols));
  const Coordinates columns = checked_coordinates(cols, shape, shape.size() - 1);
  const PatternPtr as_given = Pattern::from_sorted_rows(shape, offsets, columns);
  if (has_sorted_rows(offsets, columns)) return {as_given};
  return merge_duplicates(shape, as_given->coordinates());
}

template Placement build_from_rows(const Shape&, std::span<const int32_t>,
                                   std::span<const int32_t>);
template Placement build_from_rows(const Shape&, std::span<const int64_t>,
                                   std::span<const int64_t>);

PatternPtr build_from_positions(const Shape& shape, const Positions& positions) {
  check_sparse_shape(shape);
  const Strides strides = contiguous_strides(shape);
  std::vector<Coordinates> coordinates;
  coordinates.reserve(shape.size());
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    int32_t* out = coordinates.emplace_back(positions.size()).mutable_data();
    parallel_for(positions.size(), kGrain, [&](int64_t begin, int64_t end) {
      // The positions rise, so only one that leaves the last one's row needs a division.
      const int64_t last_size = shape.back();
      for (int64_t i = begin; i < end;) {
        const int64_t row_start = positions[i] / last_size * last_size;
        const int64_t place = row_start / strides[dim] % shape[dim];
        const bool is_last = dim + 1 == shape.size();
        for (; i < end && positions[i] - row_start < last_size; ++i)
          out[i] = static_cast<int32_t>(is_last ? positions[i] - row_start : place);
      }
    });
  }
  return Pattern::from_sorted_coordinates(shape, std::move(coordinates));
}

}  // namespace tulle::internal::plans
