#include "tulle/core/shape.h"

#include <algorithm>

#include "tulle/core/check.h"
#include "tulle/core/internal.h"

namespace tulle {

using namespace internal;

std::optional<int64_t> detail::try_element_count(std::span<const int64_t> shape) {
  // Zeros are left out of the product, so that no stride of an empty array can overflow either.
  int64_t count = 1;
  bool empty = false;
  for (const int64_t size : shape) {
    empty = empty || size == 0;
    if (size != 0 && __builtin_mul_overflow(count, size, &count)) return std::nullopt;
  }
  return empty ? 0 : count;
}

int64_t element_count(std::span<const int64_t> shape) {
  for (const int64_t size : shape) require(size >= 0, "shape {} has a negative size", shape);
  const std::optional<int64_t> count = try_element_count(shape);
  if (!count) fail("shape {} has too many elements to count in 64 bits", shape);
  return *count;
}

Strides contiguous_strides(const Shape& shape) {
  Strides strides(shape.size());
  int64_t stride = 1;
  for (size_t dim = shape.size(); dim-- > 0;) {
    strides[dim] = stride;
    stride *= std::max<int64_t>(shape[dim], 1);
  }
  return strides;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape shape = a.size() < b.size() ? b : a;
  const size_t lead = shape.size() - shorter.size();
  for (size_t dim = 0; dim < shorter.size(); ++dim) {
    int64_t& size = shape[lead + dim];
    require(size == shorter[dim] || size == 1 || shorter[dim] == 1,
            "shapes {} and {} do not broadcast", a, b);
    if (size == 1) size = shorter[dim];
  }
  return shape;
}

Strides detail::broadcast_strides(const Shape& shape, const Strides& strides, const Shape& target) {
  require(shape.size() <= target.size(), "shape {} does not broadcast to {}", shape, target);
  Strides result(target.size(), 0);
  const size_t lead = target.size() - shape.size();
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    if (shape[dim] == 1) continue;
    require(shape[dim] == target[lead + dim], "shape {} does not broadcast to {}", shape, target);
    result[lead + dim] = strides[dim];
  }
  return result;
}

std::optional<Strides> detail::reshaped_strides(const Shape& shape, const Strides& strides,
                                                const Shape& target) {
  if (element_count(shape) <= 1) return contiguous_strides(target);
  Strides result(target.size(), 0);
  // Working outwards: `unused` evenly spaced blocks of the source, `stride` apart, are in hand.
  size_t source = shape.size();
  int64_t unused = 1;
  int64_t stride = 0;
  for (size_t dim = target.size(); dim-- > 0;) {
    while (unused % target[dim] != 0) {
      if (shape[--source] == 1) continue;
      if (unused == 1) stride = strides[source];
      if (strides[source] != stride * unused) return std::nullopt;
      unused *= shape[source];
    }
    result[dim] = target[dim] == 1 ? 1 : stride;
    stride *= target[dim];
    unused /= target[dim];
  }
  return result;
}

int wrap_dim(int64_t dim, int rank) {
  require(dim >= -rank && dim < rank, "dimension {} is out of range for rank {}", dim, rank);
  return static_cast<int>(dim < 0 ? dim + rank : dim);
}

Shape detail::subshape(const Shape& shape, int begin, int end) {
  return {shape.begin() + begin, shape.begin() + end};
}

Shape detail::join_shapes(Shape a, const Shape& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

}  // namespace tulle
