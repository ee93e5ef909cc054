#include "tulle/io/borrow.h"

#include "tulle/core/check.h"
#include "tulle/core/internal.h"
#include "tulle/io/internal/stored_array.h"
#include "tulle/ops/system.h"

namespace tulle::io {

using namespace tulle::internal;

namespace {

// From the first element to the end of the last.
int64_t bytes_spanned(const Shape& shape, const Strides& strides, DType dtype) {
  int64_t span = 1;
  bool overflows = false;
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    require(strides[dim] >= 0, "the strides {} run backwards; make a copy in which they do not",
            strides);
    int64_t reach = 0;
    overflows |= __builtin_mul_overflow(shape[dim] - 1, strides[dim], &reach);
    overflows |= __builtin_add_overflow(span, reach, &span);
  }
  overflows |= __builtin_mul_overflow(span, size_of(dtype), &span);
  require(!overflows, "shape {} with strides {} spans too many bytes", shape, strides);
  return span;
}

Tensor over_memory(const void* data, Storage::Writers writers, DType dtype, const Shape& shape,
                   const BorrowOptions& options) {
  const Call call("borrow");
  const bool is_empty = internal::stored_bytes(shape, {dtype}) == 0;
  Strides strides = contiguous_strides(shape);
  if (options.strides) {
    require(options.strides->size() == shape.size(), "shape {} cannot have the strides {}", shape,
            *options.strides);
    // Other tools leave anything in a stride that is never stepped.
    for (size_t dim = 0; dim < shape.size() && !is_empty; ++dim) {
      if (shape[dim] > 1) strides[dim] = (*options.strides)[dim];
    }
  }
  require(is_empty || data != nullptr, "the pointer is null");
  // A GPU loads a complex number whole.
  const int64_t alignment = size_of(options.device.is_cpu() ? real_type(dtype) : dtype);
  require(reinterpret_cast<uintptr_t>(data) % alignment == 0,
          "{} values must be aligned to {} bytes", dtype, alignment);
  const std::string obstacle = why_unavailable(options.device);
  require(obstacle.empty(), "{}", obstacle);
  const int64_t bytes = is_empty ? 0 : bytes_spanned(shape, strides, dtype);
  // Kernels hand even an empty tensor's pointer to memcpy, which must not be given null.
  alignas(16) static constexpr std::byte kNothing = {};
  void* start = const_cast<void*>(data ? data : &kNothing);
  return Tensor::over(
      std::make_shared<Storage>(
          options.device, start, bytes, writers,
          options.release ? std::move_only_function<void()>(options.release) : nullptr),
      shape, std::move(strides), dtype);
}

}  // namespace

Tensor borrow(const void* data, DType dtype, const Shape& shape, const BorrowOptions& options) {
  return over_memory(data, Storage::Writers::its_owner, dtype, shape, options);
}

Tensor borrow(void* data, DType dtype, const Shape& shape, const BorrowOptions& options) {
  return over_memory(data, Storage::Writers::its_owner_and_tulle, dtype, shape, options);
}

void detail::require_count(const Shape& shape, int64_t count) {
  const Call call("borrow");
  require(element_count(shape) == count, "shape {} needs {} values, not {}", shape,
          element_count(shape), count);
}

}  // namespace tulle::io
