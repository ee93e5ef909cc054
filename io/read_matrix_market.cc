#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>
#include <limits>

#include "tulle/core/error.h"
#include "tulle/core/parallel.h"
#include "tulle/io/internal/entries.h"
#include "tulle/io/internal/fields.h"
#include "tulle/io/internal/matrix_market_header.h"
#include "tulle/io/internal/quick_numbers.h"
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
using internal::take_field;
namespace quick = internal::quick;

// What a stretch of lines held.
template <class T>
struct Stretch {
  Entries<T> entries;  // In a coordinate file, each is followed by its mirror image, if it has one.
  int64_t listed = 0;
  int64_t lines = 0;
  std::string failure = {};  // Of the last line read.
};

// The least magnitude that a type cannot hold.
double overflow_of(DType dtype) {
  switch (real_type(dtype)) {
    case DType::f16:
      return 65520;
    case DType::bf16:
      return 0x1.ffp127;
    case DType::f32:
      return 0x1.ffffffp127;
    case DType::i32:
      return 0x1p31;
    default:
      return std::numeric_limits<double>::infinity();
  }
}

template <class T>
bool fits(T value, double overflow) {
  if constexpr (std::is_same_v<T, Complex>) {
    return fits(value.real(), overflow) && fits(value.imag(), overflow);
  } else {
    // An integer type reaches one further below zero.
    const double size =
        std::abs(static_cast<double>(value) + (std::is_integral_v<T> && value < 0 ? 1 : 0));
    return size < overflow || !std::isfinite(size);
  }
}

template <class T>
T mirrored(T value, Header::Symmetry symmetry) {
  if constexpr (std::is_same_v<T, Complex>) {
    if (symmetry == Header::Symmetry::hermitian) return std::conj(value);
  }
  if (symmetry != Header::Symmetry::skew) return value;
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(-static_cast<uint64_t>(value));
  } else {
    return -value;
  }
}

// In pieces whose counts fit in a byte, which the compiler does in vectors.
int64_t count_lines(std::string_view text) {
  constexpr size_t kPiece = 128;
  int64_t total = 0;
  for (; text.size() >= kPiece; text.remove_prefix(kPiece)) {
    uint8_t count = 0;
    for (size_t i = 0; i < kPiece; ++i) count += text[i] == '\n' ? 1 : 0;
    total += count;
  }
  return total + std::ranges::count(text, '\n');
}

template <class T>
class LineParser {
 public:
  LineParser(const Header& header, DType dtype)
      : header_(header),
        dtype_(dtype),
        overflow_(overflow_of(dtype)),
        rounds_to_float_(real_type(dtype) == DType::f32) {}

  /// Stops at the first line that is bad, or that is one entry more than `most`.
  Stretch<T> parse(std::string_view text, int64_t most) const {
    const bool mirrors = !header_.is_array && header_.symmetry != Header::Symmetry::general;
    Stretch<T> out = {Entries<T>(std::min(count_lines(text), most) * (mirrors ? 2 : 1))};
    const char* const end = text.data() + text.size();
    try {
      for (const char* at = text.data(); at != end; ++at) {
        ++out.lines;
        const char* const start = at;
        Entry<T> entry = {0, 0, 1};
        if (out.listed == most || !take_usual_line(at, entry)) [[unlikely]] {
          at = static_cast<const char*>(std::memchr(start, '\n', end - start));
          const std::optional<Entry<T>> unusual = parse_line({start, at}, out.listed == most);
          if (!unusual) continue;
          entry = *unusual;
        }
        ++out.listed;
        out.entries.add(entry.row, entry.column, entry.value);
        if (mirrors && entry.row != entry.column)
          out.entries.add(entry.column, entry.row, mirrored(entry.value, header_.symmetry));
      }
    } catch (const Error& error) {
      out.failure = error.what();
    }
    return out;
  }

 private:
  // Stops at the line's '\n'. A line that it gives up on is left to parse_line.
  [[gnu::flatten]] bool take_usual_line(const char*& at, Entry<T>& entry) const {
    while (*at == ' ') ++at;
    if (!header_.is_array) {
      if (!take_index(at, header_.rows, entry.row)) return false;
      if (!header_.is_vector && !take_index(at, header_.columns, entry.column)) return false;
    }
    if (header_.field == Header::Field::pattern) return *at == '\n';
    std::conditional_t<std::is_integral_v<T>, T, double> part = 0;
    if (!take_value(at, part)) return false;
    entry.value = part;
    if constexpr (std::is_same_v<T, Complex>) {
      if (header_.field == Header::Field::complex) {
        if (!take_value(at, part)) return false;
        entry.value.imag(part);
      }
    }
    return *at == '\n';
  }

  static bool end_field(const char*& at) {
    if (*at == '\n') return true;
    const char* const start = at;
    while (*at == ' ' || *at == '\t' || *at == '\r') ++at;
    return at != start;
  }

  static bool take_index(const char*& at, uint64_t size, int32_t& index) {
    uint64_t place = 0;
    const int digits = quick::take_digits(at, place);
    index = static_cast<int32_t>(place - 1);
    return digits <= 10 && place - 1 < size && end_field(at);
  }

  template <class Part>
  bool take_value(const char*& at, Part& part) const {
    if (!quick::take_number(at, part) || !fits(part, overflow_)) return false;
    if constexpr (!std::is_integral_v<Part>) {
      if (rounds_to_float_) {
        if (!quick::rounds_again(part)) return false;
        part = static_cast<float>(part);
      }
    }
    return end_field(at);
  }

  // Gives nothing for a comment or a blank line.
  [[gnu::noinline]] std::optional<Entry<T>> parse_line(std::string_view rest, bool is_full) const {
    std::string_view field = take_field(rest);
    if (field.empty() || field[0] == '%') return std::nullopt;
    if (is_full)
      throw Error(fmt::format("there are too many values ({} expected)", header_.entries));
    const auto next = [&](std::string_view what) {
      if (field.empty()) throw Error(fmt::format("the line ends before its {}", what));
      return std::exchange(field, take_field(rest));
    };
    Entry<T> entry = {0, 0, 1};
    if (!header_.is_array) {
      entry.row = index(next("row"), "row", header_.rows);
      if (!header_.is_vector) entry.column = index(next("column"), "column", header_.columns);
    }
    if (header_.field != Header::Field::pattern) entry.value = number(next("value"));
    if constexpr (std::is_same_v<T, Complex>) {
      if (header_.field == Header::Field::complex) entry.value.imag(number(next("imaginary part")));
    }
    if (!field.empty() && field[0] != '%') {
      throw Error(
          fmt::format("{} is more than the banner allows on a line", internal::excerpt(field)));
    }
    return entry;
  }

  static int32_t index(std::string_view field, std::string_view what, int64_t size) {
    const int64_t place = internal::parse_integer(field);
    if (place < 1 || place > size) {
      throw Error(fmt::format("{} {} is out of range; it must be from 1 to {}", what, place, size));
    }
    return static_cast<int32_t>(place - 1);
  }

  auto number(std::string_view field) const {
    const auto value = [&] {
      if constexpr (std::is_integral_v<T>) {
        return internal::parse_integer(field);
      } else {
        return rounds_to_float_ ? internal::parse_f32(field) : internal::parse_f64(field);
      }
    }();
    if (!fits(value, overflow_)) {
      throw Error(fmt::format("{} does not fit in {}", internal::excerpt(field), dtype_));
    }
    return value;
  }

  Header header_;
  DType dtype_;
  double overflow_;
  bool rounds_to_float_;
};

// Memory follows the lines that are really there, whatever the header claims.
template <class T>
std::vector<Entries<T>> read_entries(internal::TextFile& file, const Header& header, DType dtype) {
  const LineParser<T> parser(header, dtype);
  std::vector<Entries<T>> all;
  int64_t left = header.entries;
  for (std::string_view block; !(block = file.next_lines()).empty();) {
    const Partition partition(std::ssize(block), 4 * kGrain);
    const auto text_of = [&](int64_t part) {
      const auto line_start = [&](int64_t at) {
        return at == 0 ? 0 : block.find('\n', at - 1) + 1;
      };
      const size_t begin = line_start(partition.begin(part));
      return block.substr(begin, line_start(partition.begin(part + 1)) - begin);
    };
    std::vector<Stretch<T>> parts(partition.parts());
    partition.run(
        [&](int64_t part, int64_t, int64_t) { parts[part] = parser.parse(text_of(part), left); });
    for (int64_t part = 0; part < partition.parts(); ++part) {
      Stretch<T>& stretch = parts[part];
      // Only now is it known on which line the count runs out.
      if (stretch.listed > left) stretch = parser.parse(text_of(part), left);
      file.skip_lines(stretch.lines);
      if (!stretch.failure.empty()) file.fail("{}", stretch.failure);
      left -= stretch.listed;
      if (stretch.listed > 0) all.push_back(std::move(stretch.entries));
    }
  }
  if (left > 0)
    file.fail("the file ends after {} of its {} values", header.entries - left, header.entries);
  return all;
}

// An array lists its columns in turn: whole, or from the diagonal down.
template <class T>
Tensor assemble_array(const Header& header, const std::vector<Entries<T>>& parts) {
  Tensor out = zeros({header.rows, header.columns}, kDTypeOf<T>);
  T* cells = out.mutable_data<T>();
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
  if (!header.is_array && header.symmetry != Header::Symmetry::general)
    refuse_both_triangles(parts);
  int64_t count = 0;
  for (const Entries<T>& part : parts) count += part.size();
  Tensor matrix = header.is_array
                      ? assemble_array(header, parts)
                      : internal::sum_entries(header.rows, header.columns, std::move(parts));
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
  std::vector<Entries<T>> parts = read_entries<T>(file, header, dtype);
  const Call call("read_matrix_market");
  const Tensor matrix =
      internal::within(file.path(), [&] { return assemble(header, std::move(parts), dtype); });
  return cast(header.is_vector ? reshape(matrix, {header.rows}) : matrix, dtype);
}

}  // namespace

Tensor read_matrix_market(const std::filesystem::path& path, std::optional<DType> dtype) {
  internal::TextFile file(path);
  const Header header(file);
  const bool has_complex = header.field == Header::Field::complex;
  const DType real = header.field == Header::Field::integer ? DType::i64 : DType::f64;
  const DType wanted = dtype.value_or(has_complex ? DType::c128 : real);
  if (is_complex(wanted)) return read_as<Complex>(file, header, wanted);
  if (has_complex)
    file.fail_at(1, fmt::format("the values are complex, and cannot be read as {}", wanted));
  return is_integer(wanted) ? read_as<int64_t>(file, header, wanted)
                            : read_as<double>(file, header, wanted);
}

}  // namespace tulle::io
