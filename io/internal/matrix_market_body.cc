#include "tulle/io/internal/matrix_market_body.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "tulle/core/internal.h"
#include "tulle/core/parallel.h"
#include "tulle/core/partition.h"
#include "tulle/io/internal/fields.h"
#include "tulle/io/internal/quick_numbers.h"

namespace tulle::io::internal {

using namespace tulle::internal;

namespace {

using Header = MatrixMarketHeader;
using Complex = std::complex<double>;

// What a stretch of lines held.
template <class T>
struct Stretch {
  Entries<T> entries;
  int64_t listed = 0;  // Without the mirror images.
  int64_t lines = 0;
  std::string failure = {};  // Of the last line read.
};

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
        if (!quick::can_round_to_float(part)) return false;
        part = static_cast<float>(part);
      }
    }
    return end_field(at);
  }

  // Gives nothing for a comment or a blank line.
  [[gnu::noinline]] std::optional<Entry<T>> parse_line(std::string_view rest, bool is_full) const {
    std::string_view field = take_field(rest);
    if (field.empty() || field[0] == '%') return std::nullopt;
    if (is_full) refuse("there are too many values ({} expected)", header_.entries);
    const auto next = [&](std::string_view what) {
      if (field.empty()) refuse("the line ends before its {}", what);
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
    if (!field.empty() && field[0] != '%')
      refuse("{} is more than the banner allows on a line", excerpt(field));
    return entry;
  }

  static int32_t index(std::string_view field, std::string_view what, int64_t size) {
    const int64_t place = parse_integer(field);
    if (place < 1 || place > size)
      refuse("{} {} is out of range; it must be from 1 to {}", what, place, size);
    return static_cast<int32_t>(place - 1);
  }

  auto number(std::string_view field) const {
    const auto value = [&] {
      if constexpr (std::is_integral_v<T>) {
        return parse_integer(field);
      } else {
        return rounds_to_float_ ? parse_f32(field) : parse_f64(field);
      }
    }();
    if (!fits(value, overflow_)) refuse("{} does not fit in {}", excerpt(field), dtype_);
    return value;
  }

  Header header_;
  DType dtype_;
  double overflow_;
  bool rounds_to_float_;
};

}  // namespace

template <class T>
std::vector<Entries<T>> read_entries(TextFile& file, const Header& header, DType dtype) {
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

template std::vector<Entries<int64_t>> read_entries(TextFile&, const Header&, DType);
template std::vector<Entries<double>> read_entries(TextFile&, const Header&, DType);
template std::vector<Entries<Complex>> read_entries(TextFile&, const Header&, DType);

}  // namespace tulle::io::internal
