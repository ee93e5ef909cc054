#include "tulle/core/pattern.h"

#include <algorithm>

#include "tulle/core/check.h"
#include "tulle/core/internal.h"
#include "tulle/core/parallel.h"

namespace tulle {

using namespace internal;

namespace {

std::span<const int64_t> leading(const Shape& shape) { return {shape.data(), shape.size() - 1}; }

Positions compress_rows(const Shape& shape, const std::vector<Coordinates>& coordinates) {
  const int64_t rows = element_count(leading(shape));
  require(rows < std::numeric_limits<int64_t>::max(), "shape {} has too many rows", shape);
  const int64_t nnz = coordinates.back().size();
  const auto row_of = [&](int64_t entry) {
    if (entry == nnz) return rows;
    int64_t row = 0;
    for (size_t dim = 0; dim + 1 < shape.size(); ++dim) {
      row = row * shape[dim] + coordinates[dim][entry];
    }
    return row;
  };
  Positions offsets(rows + 1);
  int64_t* out = offsets.mutable_data();
  parallel_for(nnz + 1, kGrain, [&](int64_t begin, int64_t end) {
    int64_t started = begin == 0 ? -1 : row_of(begin - 1);
    for (int64_t entry = begin; entry < end; ++entry) {
      for (const int64_t row = row_of(entry); started < row;) out[++started] = entry;
    }
  });
  return offsets;
}

std::vector<Coordinates> expand_rows(const Shape& shape, const Positions& offsets,
                                     const Coordinates& columns) {
  std::vector<Coordinates> coordinates(shape.size());
  coordinates.back() = columns;
  int64_t rows_per_step = 1;
  for (size_t dim = shape.size() - 1; dim-- > 0;) {
    coordinates[dim] = Coordinates(columns.size());
    int32_t* out = coordinates[dim].mutable_data();
    parallel_for_rows(offsets.data(), offsets.size() - 1, kGrain, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        std::fill(out + offsets[row], out + offsets[row + 1],
                  static_cast<int32_t>(row / rows_per_step % shape[dim]));
      }
    });
    rows_per_step *= shape[dim];
  }
  return coordinates;
}

}  // namespace

Pattern::Pattern(Key, Shape shape, std::vector<Coordinates> coordinates, Positions offsets)
    : shape_(std::move(shape)),
      columns_(coordinates.back()),
      made_from_rows_(offsets.defined()),
      offsets_(std::move(offsets)) {
  if (!made_from_rows_) coordinates_ = std::move(coordinates);
  // As COO, with whatever rows it has offsets for.
  plans_ = std::make_shared<PlanCache>(std::max(2, rank()) * nnz() * size_of(DType::i32) +
                                       offsets_.size() * size_of(DType::i64));
}

PatternPtr Pattern::from_sorted_coordinates(Shape shape, std::vector<Coordinates> coordinates) {
  check_sparse_shape(shape);
  return std::make_shared<Pattern>(Key(), std::move(shape), std::move(coordinates), Positions());
}

PatternPtr Pattern::from_sorted_rows(Shape shape, Positions offsets, Coordinates columns) {
  check_sparse_shape(shape);
  return std::make_shared<Pattern>(Key(), std::move(shape), std::vector{std::move(columns)},
                                   std::move(offsets));
}

PatternPtr Pattern::from_halo(Halo halo) {
  const Pattern& plain = *halo.plain;
  const auto pattern = std::make_shared<Pattern>(Key(), plain.shape(), std::vector{plain.columns()},
                                                 plain.offsets());
  pattern->halo_ = std::move(halo);
  return pattern;
}

int64_t Pattern::row_count() const { return element_count(leading(shape_)); }

bool Pattern::is_hypersparse() const {
  if (made_from_rows_) return false;
  const std::optional<int64_t> rows = try_element_count(leading(shape_));
  return !rows || !is_proportionate(*rows, nnz());
}

const std::vector<Coordinates>& Pattern::coordinates() const {
  if (!made_from_rows_) return coordinates_;
  const std::lock_guard lock(mutex_);
  if (coordinates_.empty()) {
    const PlanCache::Uncharged its_own;
    coordinates_ = expand_rows(shape_, offsets_, columns_);
  }
  return coordinates_;
}

const Positions& Pattern::offsets() const {
  if (made_from_rows_) return offsets_;
  const std::lock_guard lock(mutex_);
  if (!offsets_.defined()) {
    const PlanCache::Uncharged its_own;
    offsets_ = compress_rows(shape_, coordinates_);
  }
  return offsets_;
}

bool same_entries(const Pattern& a, const Pattern& b) {
  if (&a == &b) return true;
  if (a.shape() != b.shape() || !std::ranges::equal(a.columns(), b.columns())) return false;
  if (!a.is_hypersparse() && !b.is_hypersparse()) {
    return std::ranges::equal(a.offsets(), b.offsets());
  }
  return std::ranges::equal(a.coordinates(), b.coordinates(), std::ranges::equal);
}

void detail::check_sparse_shape(const Shape& shape) {
  require(!shape.empty(), "a sparse tensor needs at least one sparse dimension");
  for (const int64_t size : shape) {
    require(size >= 0 && size <= kMaxSparseSize,
            "shape {} is out of range: a sparse dimension is from 0 to {}", shape, kMaxSparseSize);
  }
}

}  // namespace tulle
