#pragma once

#include <cstdint>
#include <string_view>

#include "tulle/core/tensor.h"
#include "tulle/io/internal/binary_file.h"

// Arrays of binary numbers, as NumPy's files and safetensors hold them.
namespace tulle::io::internal {

/// How a file stores a value.
struct StoredType {
  /// What it is read as, which may be a wider integer.
  DType dtype;
  int64_t bytes = size_of(dtype);
  bool is_unsigned = false;
  bool is_big_endian = false;

  /// Whether the bytes are already those of `dtype`.
  bool is_native() const { return bytes == size_of(dtype) && !is_unsigned && !is_big_endian; }
};

/// A row of a format's table of types.
struct NamedType {
  std::string_view name;
  StoredType type;

  DType dtype() const { return type.dtype; }
};

/// Throws if no tensor can have this shape.
int64_t stored_bytes(const Shape& shape, const StoredType& type);

/// Reads a row-major array. The caller has checked that the source holds it.
Tensor read_array(ByteSource& source, const Shape& shape, const StoredType& type);

/// Throws unless each byte of a contiguous bool tensor is 0 or 1, as C++ needs.
void check_booleans(const Tensor& x);

/// A dense tensor on the CPU, in row-major order, unseen by tapes.
Tensor host_array(const Tensor& x);

/// Of a contiguous tensor on the CPU.
std::string_view bytes_of(const Tensor& x);

}  // namespace tulle::io::internal
