#include <algorithm>
#include <complex>
#include <span>
#include <system_error>
#include <utility>
#include <vector>

#include "tulle/io/internal/errors.h"
#include "tulle/io/internal/matrix_market_body.h"
#include "tulle/io/matrix_market.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/create.h"
#include "tulle/ops/reshape.h"

namespace tulle::io {
namespace {

using Header = internal::MatrixMarketHeader;
using Complex = std::complex<double>;
using internal::Entries;
using internal::Entry;
using internal::fits;
using internal::mirrored;
using internal::overflow_of;

// An array lists its columns in turn: whole, or from the diagonal down.
template <class T>
Tensor assemble_array(const Header& header, const std::vector<Entries<T>>& parts) {
  Tensor out = zeros({header.rows, header.columns}, kDTypeOf<T>);
  T* cells = out.mutable_data<T>(tulle::detail::kOwn);
  const bool is_general = header.symmetry == Header::Symmetry::general;
  const int64_t below = header.symmetry == Header::Symmetry::skew ? 1 : 0;
  int64_t row = below;
  int64_t column = 0;
  for (const Entries<T>& part : parts) {
    for (const Entry<T>& entry : part) {
      if (!is_general)
        cells[column * header.columns + row] = mirrored(entry.value, header.symmetry);
      cells[row * header.columns + column] = entry.value;
      if (++row < header.rows) continue;
      ++column;
      row = is_general ? 0 : column + below;
    }
  }
  return out;
}

// Calls `visit` with each entry off the diagonal that the file itself lists.
template <class T, class Visit>
void for_each_original(const std::vector<Entries<T>>& parts, const Visit& visit) {
  for (const Entries<T>& part : parts) {
    for (const Entry<T>* entry = part.begin(); entry != part.end(); ++entry) {
      if (entry->row != entry->column) visit(*entry++);
    }
  }
}

template <class T>
void refuse_both_triangles(const std::vector<Entries<T>>& parts) {
  std::vector<std::pair<int32_t, int32_t>> above;
  int64_t below = 0;
  for_each_original(parts, [&](const Entry<T>& entry) {
    if (entry.row < entry.column) above.emplace_back(entry.row, entry.column);
    below += entry.row > entry.column ? 1 : 0;
  });
  if (above.empty() || below == 0) return;
  std::ranges::sort(above);
  for_each_original(parts, [&](const Entry<T>& entry) {
    if (!std::ranges::binary_search(above, std::pair(entry.column, entry.row))) return;
    internal::refuse(
        "the banner gives a symmetry, yet both ({0}, {1}) and ({1}, {0}) are listed; "
        "list one triangle, or make the banner say general",
        entry.column + 1, entry.row + 1);
  });
}

template <class T>
Tensor assemble(const Header& header, std::vector<Entries<T>> parts, DType dtype) {
  const bool is_pattern = header.field == Header::Field::pattern;
  // A pattern's two triangles cannot disagree, unless one is the other's negative.
  if (!header.is_array && header.symmetry != Header::Symmetry::general &&
      (!is_pattern || header.symmetry == Header::Symmetry::skew))
    refuse_both_triangles(parts);
  int64_t count = 0;
  for (const Entries<T>& part : parts) count += part.size();
  Tensor matrix = header.is_array
                      ? assemble_array(header, parts)
                      : internal::sum_entries(header.rows, header.columns, std::move(parts));
  if (is_pattern && matrix.nnz() < count) {
    for (T& value : std::span(matrix.mutable_data<T>(tulle::detail::kOwn), matrix.nnz()))
      value = std::real(value) < 0 ? -1 : 1;
  }
  const bool has_new_values = matrix.nnz() < count || header.symmetry == Header::Symmetry::skew;
  if (has_new_values &&
      !std::all_of(matrix.data<T>(), matrix.data<T>() + matrix.nnz(),
                   [overflow = overflow_of(dtype)](T x) { return fits(x, overflow); })) {
    internal::refuse("a sum of repeated entries, or a mirrored one, does not fit in {}", dtype);
  }
  return matrix;
}

template <class T>
Tensor read_as(internal::TextFile& file, const Header& header, DType dtype) {
  std::vector<Entries<T>> parts = internal::read_entries<T>(file, header, dtype);
  const Call call("read_matrix_market");
  const Tensor matrix =
      internal::within(file.path(), [&] { return assemble(header, std::move(parts), dtype); });
  return cast(header.is_vector ? reshape(matrix, {header.rows}) : matrix, dtype);
}

Tensor read_after_comments(internal::TextFile& file, Header header, std::optional<DType> dtype,
                           bool size_is_in_comment) {
  header.read_sizes(file, size_is_in_comment);
  const bool has_complex = header.field == Header::Field::complex;
  const DType real = header.field == Header::Field::integer ? DType::i64 : DType::f64;
  const DType wanted = dtype.value_or(has_complex ? DType::c128 : real);
  if (is_complex(wanted)) return read_as<Complex>(file, header, wanted);
  if (has_complex)
    file.fail_at(1, fmt::format("the values are complex, and cannot be read as {}", wanted));
  return is_integer(wanted) ? read_as<int64_t>(file, header, wanted)
                            : read_as<double>(file, header, wanted);
}

}  // namespace

// An entry can look like a size line, so only the whole file shows that it has none.
Tensor read_matrix_market(const std::filesystem::path& path, std::optional<DType> dtype) {
  internal::TextFile file(path);
  const Header header(file);
  try {
    return read_after_comments(file, header, dtype, /*size_is_in_comment=*/false);
  } catch (const Error& error) {
    if (header.size_comment_line == 0) throw;
    const std::string doubt = fmt::format("{}; if the comment on line {} gives the size",
                                          error.what(), header.size_comment_line);
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
      internal::refuse("{}, take its % away", doubt);  // A pipe cannot be read twice.
    return internal::within(doubt, [&] {
      internal::TextFile again(path);
      return read_after_comments(again, Header(again), dtype, /*size_is_in_comment=*/true);
    });
  }
}

}  // namespace tulle::io
