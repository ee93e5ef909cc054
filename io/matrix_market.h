#pragma once

#include <filesystem>
#include <optional>

#include "tulle/core/tensor.h"

namespace tulle::io {

/// Reads a Matrix Market file, plain or gzip: a coordinate file as COO, and an array as dense. A
/// symmetric matrix is filled in, repeated entries are summed, and a pattern's values are all 1.
/// Without a type it gives f64, i64 or c128, as the file says. A malformed file, or a value that
/// the type cannot hold, throws "path:line: cause".
Tensor read_matrix_market(const std::filesystem::path& path, std::optional<DType> dtype = {});

/// Writes a matrix so that it reads back the same: sparse as coordinates, dense as an array, and
/// gzip if the name ends in .gz. A write that fails leaves what was there.
void write_matrix_market(const std::filesystem::path& path, const Tensor& matrix);

}  // namespace tulle::io
