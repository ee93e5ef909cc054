#pragma once

#include <cstdint>
#include <string>

#include "tulle/io/internal/text_file.h"

namespace tulle::io::internal {

/// What a Matrix Market file's banner and size line say.
struct MatrixMarketHeader {
  enum class Field : uint8_t { real, integer, complex, pattern };
  enum class Symmetry : uint8_t { general, symmetric, skew, hermitian };

  /// Reads the banner, and the comments after it.
  explicit MatrixMarketHeader(TextFile& file);
  /// Reads the size line, or takes `size_comment` for it.
  void read_sizes(TextFile& file, bool from_comment);

  bool is_vector = false;
  bool is_array = false;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  int64_t rows = 0;
  int64_t columns = 1;
  /// How many lines of data follow.
  int64_t entries = 0;
  /// The last comment that could be the size line, as in Network Repository's files, and its line.
  /// That is 0 if there is none.
  std::string size_comment;
  int64_t size_comment_line = 0;

 private:
  void read_banner(TextFile& file);
  void read_comments(TextFile& file);
};

}  // namespace tulle::io::internal
