#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <type_traits>

#include "tulle/core/tensor.h"

// Tensors over the caller's own memory, without a copy. It must outlive the tensor and its views.
// Ops only read it. `feed` and SparseBlas write it if asked to, and throw if it is const.
namespace tulle::io {

/// How the memory is laid out, where it is, and what becomes of it.
struct BorrowOptions {
  /// In elements, and none negative. Unset, the elements are in row-major order.
  std::optional<Strides> strides = {};
  Device device = {};
  /// Called when the last tensor on the memory goes, and not if `borrow` throws.
  std::function<void()> release = {};
};

/// From the first element, with its type given or taken from the pointer.
Tensor borrow(const void* data, DType dtype, const Shape& shape, const BorrowOptions& options = {});
Tensor borrow(void* data, DType dtype, const Shape& shape, const BorrowOptions& options = {});
inline Tensor borrow(std::nullptr_t, DType dtype, const Shape& shape,
                     const BorrowOptions& options = {}) {
  return borrow(static_cast<void*>(nullptr), dtype, shape, options);
}

template <class T>
Tensor borrow(T* data, const Shape& shape, const BorrowOptions& options = {}) {
  return borrow(data, kDTypeOf<std::remove_const_t<T>>, shape, options);
}

/// Such as Eigen's matrices, maps and blocks.
template <class Matrix>
concept StridedMatrix = requires(const Matrix& matrix) {
  { *matrix.data() };
  { matrix.rows() } -> std::integral;
  { matrix.cols() } -> std::integral;
  { matrix.rowStride() } -> std::integral;
  { matrix.colStride() } -> std::integral;
};

/// Such as a std::span, or a std::vector that is no temporary.
template <class Range>
concept LastingRange = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> &&
                       std::ranges::borrowed_range<Range> && !StridedMatrix<Range>;

namespace detail {
void require_count(const Shape& shape, int64_t count);
}

/// Row-major values, as many as the shape has.
template <LastingRange Range>
Tensor borrow(Range&& values, const Shape& shape) {
  detail::require_count(shape, std::ranges::ssize(values));
  return borrow(std::ranges::data(values), shape);
}

/// As a vector.
template <LastingRange Range>
Tensor borrow(Range&& values) {
  return borrow(values, {std::ranges::ssize(values)});
}

/// Of shape [rows, cols].
template <StridedMatrix Matrix>
Tensor borrow(Matrix& matrix) {
  return borrow(matrix.data(), {matrix.rows(), matrix.cols()},
                {.strides = Strides{matrix.rowStride(), matrix.colStride()}});
}

/// A temporary may own its values. Give a block a name first.
template <StridedMatrix Matrix>
Tensor borrow(const Matrix&& matrix) = delete;

}  // namespace tulle::io
