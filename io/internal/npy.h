#pragma once

#include <string>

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

  /// Throws unless the values are numbers, and take exactly this many bytes.
  StoredType checked_type(int64_t data_bytes) const;
  Strides strides() const;

  std::string descr;  ///< Such as "<f4".
  bool fortran_order = false;
  Shape shape = {};
};

Tensor read_npy_array(ByteSource& source);

/// A short ASCII string, stored as bytes or as UTF-32.
std::string read_npy_word(ByteSource& source);

}  // namespace tulle::io::internal
