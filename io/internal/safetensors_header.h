#pragma once

#include <map>
#include <string>
#include <vector>

#include "tulle/io/internal/stored_array.h"
#include "tulle/io/safetensors.h"

namespace tulle::io::internal {

/// The JSON at the start of a safetensors file. What the format cannot say, which is that some
/// arrays make up a sparse tensor or hold c128 as pairs of f64, goes under one key of the metadata.
struct SafetensorsHeader {
  struct Array {
    std::string name;
    StoredType type;
    Shape shape;
    int64_t begin = 0;  ///< In bytes, from the header's end.
  };
  struct Sparse {
    Layout layout;
    Shape shape;
  };

  /// Leaves the source at the first array, and throws unless the arrays fill the rest exactly.
  static SafetensorsHeader read(ByteSource& source);
  /// All that comes before the first array.
  std::string bytes() const;

  std::vector<Array> arrays;
  std::map<std::string, Sparse> sparse;
  Metadata metadata;
};

}  // namespace tulle::io::internal
