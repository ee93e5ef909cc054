#include "tulle/io/internal/stored_array.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "tulle/autograd/tape.h"
#include "tulle/io/internal/errors.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/create.h"

namespace tulle::io::internal {
namespace {

static_assert(std::endian::native == std::endian::little);

// In place, from the back, so that no value is overwritten before it is read.
template <class Narrow, class Wide>
void widen(const Tensor& x) {
  const auto* from = x.data<std::byte>();
  Wide* to = x.mutable_data<Wide>(tulle::detail::kOwn);
  for (int64_t i = x.numel(); i-- > 0;) {
    Narrow value = 0;
    std::memcpy(&value, from + i * sizeof(Narrow), sizeof(Narrow));
    to[i] = value;  // NOLINT(bugprone-signed-char-misuse): it is a number.
  }
}

void widen_integers(const Tensor& x, const StoredType& type) {
  if (type.bytes == 1)
    return type.is_unsigned ? widen<uint8_t, int32_t>(x) : widen<int8_t, int32_t>(x);
  if (type.bytes == 2)
    return type.is_unsigned ? widen<uint16_t, int32_t>(x) : widen<int16_t, int32_t>(x);
  if (!type.is_unsigned) return;
  if (type.bytes == 4) return widen<uint32_t, int64_t>(x);
  const auto* values = x.data<int64_t>();
  for (int64_t i = 0; i < x.numel(); ++i) {
    if (values[i] < 0)
      refuse("the u64 value {} does not fit in i64", static_cast<uint64_t>(values[i]));
  }
}

}  // namespace

int64_t stored_bytes(const Shape& shape, const StoredType& type) {
  if (shape.size() > kMaxRank)
    refuse("there are {} dimensions, and a tensor has at most {}", shape.size(), kMaxRank);
  // Even an empty array has strides, which must not overflow.
  int64_t extent = std::max<int64_t>(size_of(type.dtype), type.bytes);
  for (const int64_t size : shape) {
    if (size < 0) refuse("the shape {} has a negative size", shape);
    if (__builtin_mul_overflow(extent, std::max<int64_t>(size, 1), &extent))
      refuse("the shape {} is too large", shape);
  }
  return element_count(shape) * type.bytes;
}

Tensor read_array(ByteSource& source, const Shape& shape, const StoredType& type) {
  const int64_t bytes = stored_bytes(shape, type);
  Tensor x = empty(shape, type.dtype);
  auto* data = x.mutable_data<std::byte>(tulle::detail::kOwn);
  source.read(data, bytes);
  if (type.is_big_endian) {
    const int64_t step = is_complex(type.dtype) ? type.bytes / 2 : type.bytes;
    for (int64_t at = 0; at < bytes; at += step) std::reverse(data + at, data + at + step);
  }
  if (is_integer(type.dtype)) widen_integers(x, type);
  if (type.dtype == DType::boolean) check_booleans(x);
  return x;
}

void check_booleans(const Tensor& x) {
  for (const char c : bytes_of(x)) {
    if (c != 0 && c != 1) refuse("a bool is stored as {}, not as 0 or 1", static_cast<uint8_t>(c));
  }
}

Tensor host_array(const Tensor& x) {
  const NoTape not_part_of_a_model;
  return contiguous(x.to(Device::cpu()));
}

std::string_view bytes_of(const Tensor& x) {
  return {reinterpret_cast<const char*>(x.data<std::byte>()),
          static_cast<size_t>(x.numel() * size_of(x.dtype()))};
}

}  // namespace tulle::io::internal
