#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tulle/io/internal/stored_array.h"

// One array in NumPy's format, in a file of its own or in an archive. Errors give the cause alone.
namespace tulle::io::internal {

struct NpyHeader {
  /// Leaves the source at the first value.
  static NpyHeader read(ByteSource& source);
  /// Of a dense tensor in row-major order.
  static NpyHeader of(const Tensor& x);
  /// All that comes before the first value.
  std::string bytes() const;

  bool holds_text() const;
  /// Throws unless the values are numbers, and take exactly this many bytes.
  StoredType checked_type(int64_t data_bytes) const;
  Strides strides() const;

  std::string descr;  ///< Such as "<f4".
  bool fortran_order = false;
  Shape shape = {};
};

Tensor read_npy_array(ByteSource& source);

/// An array of strings, in row-major order. Unicode becomes UTF-8, and bytes stay as they are.
std::vector<std::string> read_npy_strings(ByteSource& source);

}  // namespace tulle::io::internal
