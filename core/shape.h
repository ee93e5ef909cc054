#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace tulle {

/// The size of each dimension, outermost first.
using Shape = std::vector<int64_t>;
/// Steps between neighbours along each dimension, in elements. 0 repeats a value.
using Strides = std::vector<int64_t>;

/// The most dimensions that a dense tensor can have.
inline constexpr int kMaxRank = 16;

/// The product of the sizes. Throws if one is negative, or if the product overflows.
int64_t element_count(std::span<const int64_t> shape);

/// The strides of a row-major array.
Strides contiguous_strides(const Shape& shape);

/// The shape that both stretch to, by NumPy's rule. Throws if there is none.
Shape broadcast_shapes(const Shape& a, const Shape& b);

/// Checks a dimension's number, and counts a negative one from the end.
int wrap_dim(int64_t dim, int rank);

namespace detail {

/// The product of the sizes, or nothing if it does not fit in 63 bits.
std::optional<int64_t> try_element_count(std::span<const int64_t> shape);

/// The strides that read an array of this shape and strides as one of the shape `target`.
Strides broadcast_strides(const Shape& shape, const Strides& strides, const Shape& target);

/// The strides that read an array in row-major order as one of the shape `target`, which has as
/// many elements, or nothing if that takes a copy.
std::optional<Strides> reshaped_strides(const Shape& shape, const Strides& strides,
                                        const Shape& target);

/// The sizes from `begin` up to `end`.
Shape subshape(const Shape& shape, int begin, int end);

/// The sizes of `a`, then those of `b`.
Shape join_shapes(Shape a, const Shape& b);

}  // namespace detail
}  // namespace tulle
