#include "tulle/io/internal/npy.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>
#include <set>
#include <utility>

#include "tulle/io/internal/encoding.h"
#include "tulle/io/internal/errors.h"

namespace tulle::io::internal {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

// A type is written under the first name that it has here.
constexpr std::array<NamedType, 14> kNpyTypes = {{
    {"f2", {DType::f16}},
    {"f4", {DType::f32}},
    {"f8", {DType::f64}},
    {"i4", {DType::i32}},
    {"i8", {DType::i64}},
    {"c8", {DType::c64}},
    {"c16", {DType::c128}},
    {"b1", {DType::boolean}},
    {"i1", {DType::i32, 1}},
    {"i2", {DType::i32, 2}},
    {"u1", {DType::i32, 1, true}},
    {"u2", {DType::i32, 2, true}},
    {"u4", {DType::i64, 4, true}},
    {"u8", {DType::i64, 8, true}},
}};

// As much of Python's syntax as a header uses.
class Literal {
 public:
  explicit Literal(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.find_first_not_of(kBlanks) == std::string_view::npos; }

  bool accept(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(excerpt(token));
  }

  /// Passes the comma after an item, which the last may lack.
  void separate(std::string_view closing) {
    if (!accept(",") && !rest_.starts_with(closing)) fail("a comma");
  }

  std::string_view string() {
    const bool is_double = accept("\"");
    if (!is_double && !accept("'")) fail("a string");
    const size_t end = rest_.find(is_double ? '"' : '\'');
    if (end == std::string_view::npos) fail("the string's end");
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) fail("True or False");
    return false;
  }

  Shape tuple() {
    Shape sizes;
    for (expect("("); !accept(")"); separate(")")) {
      const char* begin = rest_.data();
      const char* end = begin + rest_.size();
      const auto [next, error] = std::from_chars(begin, end, sizes.emplace_back());
      if (error != std::errc()) fail("a size of at most 63 bits");
      rest_ = {next, end};
      accept("L");  // Python 2 marks long integers.
    }
    return sizes;
  }

  [[noreturn]] void fail(std::string_view wanted) const {
    refuse("the header is malformed: {} is expected at {}", wanted, excerpt(rest_));
  }

 private:
  static constexpr std::string_view kBlanks = " \t\r\n";

  void skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kBlanks), rest_.size()));
  }

  std::string_view rest_;
};

std::string take_bytes(ByteSource& source, int64_t count) {
  if (count > source.bytes_left()) refuse("the file is cut short in its header");
  std::string bytes(count, '\0');
  source.read(bytes.data(), count);
  return bytes;
}

std::string read_header_text(ByteSource& source) {
  const std::string start = take_bytes(source, std::ssize(kMagic) + 2);
  if (start[0] == '\x80') refuse("this is a pickled object, which is never read");
  if (start.starts_with("PK")) refuse("this is a zip archive; use read_npz or read_scipy_npz");
  if (!start.starts_with(kMagic)) refuse("this is not an .npy file: its first bytes are wrong");
  const int version = static_cast<uint8_t>(start[kMagic.size()]);
  if (version < 1 || version > 3) refuse("version {} of the format is unknown", version);
  uint32_t length = 0;
  source.read(&length, version == 1 ? 2 : 4);
  constexpr uint32_t kLongest = 1 << 20;
  if (length > kLongest) refuse("the header claims {} bytes; the limit is {}", length, kLongest);
  return take_bytes(source, length);
}

// Without its byte order.
std::string_view type_name(std::string_view descr) {
  return descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
}

void check_length(const NpyHeader& header, const StoredType& type, int64_t data_bytes) {
  const int64_t bytes = stored_bytes(header.shape, type);
  if (bytes > data_bytes) {
    refuse("the file is cut short: it has {} of the {} bytes that {} {} takes", data_bytes, bytes,
           type_name(header.descr), header.shape);
  }
  if (bytes < data_bytes) refuse("{} bytes follow the array", data_bytes - bytes);
}

// Cuts text into strings of `width` characters, and drops the zeros that pad each.
std::vector<std::string> split_padded(std::string_view text, int64_t width, bool is_utf8) {
  std::vector<std::string> strings;
  for (int64_t count = 0; const char c : text) {
    const bool continues = is_utf8 && (c & 0xC0) == 0x80;
    if (!continues && count++ % width == 0) strings.emplace_back();
    strings.back() += c;
  }
  for (std::string& string : strings) string.resize(string.find_last_not_of('\0') + 1);
  return strings;
}

}  // namespace

NpyHeader NpyHeader::read(ByteSource& source) {
  const std::string text = read_header_text(source);
  Literal literal(text);
  NpyHeader header;
  std::set<std::string_view> missing = {"descr", "fortran_order", "shape"};
  for (literal.expect("{"); !literal.accept("}"); literal.separate("}")) {
    const std::string_view key = literal.string();
    if (missing.erase(key) == 0) refuse("the header's key {} is unknown or repeated", excerpt(key));
    literal.expect(":");
    if (key == "descr") {
      if (literal.accept("[")) refuse("the array holds records; save each field as an array");
      header.descr = literal.string();
    } else if (key == "shape") {
      header.shape = literal.tuple();
    } else {
      header.fortran_order = literal.boolean();
    }
  }
  if (!literal.at_end()) literal.fail("its end");
  if (!missing.empty()) refuse("the header has no {}", *missing.begin());
  return header;
}

NpyHeader NpyHeader::of(const Tensor& x) {
  if (!x.defined()) refuse("the tensor is undefined");
  if (x.is_sparse()) refuse("the tensor is {}; use write_scipy_npz or to_dense", describe(x));
  const auto* known = std::ranges::find(kNpyTypes, x.dtype(), &NamedType::dtype);
  if (known == kNpyTypes.end()) refuse("NumPy has no {}; use cast(x, DType::f32)", x.dtype());
  return {fmt::format("{}{}", size_of(x.dtype()) == 1 ? '|' : '<', known->name), false, x.shape()};
}

std::string NpyHeader::bytes() const {
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}{}), }}", descr,
                                 fortran_order ? "True" : "False", fmt::join(shape, ", "),
                                 shape.size() == 1 ? "," : "");
  // The values start at a multiple of 64 bytes, for those who map the file.
  const size_t before = kMagic.size() + 4;
  text.append(63 - (before + text.size()) % 64, ' ').push_back('\n');
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(text.size() % 256) +
         static_cast<char>(text.size() / 256) + text;
}

bool NpyHeader::holds_text() const { return type_name(descr).find_first_of("SU") == 0; }

StoredType NpyHeader::checked_type(int64_t data_bytes) const {
  const std::string_view name = type_name(descr);
  if (name.starts_with('O')) refuse("the array holds pickled objects, which are never read");
  if (holds_text())
    refuse("the array holds text, and a tensor holds numbers; use read_npy_text or read_npz_text");
  const auto* known = std::ranges::find(kNpyTypes, name, &NamedType::name);
  if (known == kNpyTypes.end()) refuse("Tulle has no type for {}", excerpt(descr));
  StoredType type = known->type;
  type.is_big_endian = descr.starts_with('>') && type.bytes > 1;
  check_length(*this, type, data_bytes);
  return type;
}

Strides NpyHeader::strides() const {
  if (!fortran_order) return contiguous_strides(shape);
  const Strides reversed = contiguous_strides({shape.rbegin(), shape.rend()});
  return {reversed.rbegin(), reversed.rend()};
}

Tensor read_npy_array(ByteSource& source) {
  const NpyHeader header = NpyHeader::read(source);
  const Tensor stored = read_array(source, header.shape, header.checked_type(source.bytes_left()));
  return host_array(stored.view(header.shape, header.strides()));
}

std::vector<std::string> read_npy_strings(ByteSource& source) {
  const NpyHeader header = NpyHeader::read(source);
  const std::string_view name = type_name(header.descr);
  if (name.starts_with('O'))
    refuse("the array holds pickled objects, which are never read; save array.astype(str)");
  if (!header.holds_text()) refuse("the array holds {}, not text", excerpt(header.descr));
  int32_t width = 0;
  const char* const end = name.data() + name.size();
  if (std::from_chars(name.data() + 1, end, width).ptr != end || width <= 0)
    refuse("Tulle has no type for {}", excerpt(header.descr));
  const bool is_unicode = name.starts_with('U');
  check_length(header, {DType::boolean, int64_t{width} * (is_unicode ? 4 : 1)},
               source.bytes_left());

  std::string text = take_bytes(source, source.bytes_left());
  if (is_unicode) {
    std::string utf32 = std::exchange(text, {});
    if (!convert_to_utf8(utf32, header.descr.starts_with('>') ? "UTF-32BE" : "UTF-32LE", text))
      refuse("the text is not valid Unicode");
  }
  std::vector<std::string> stored = split_padded(text, width, is_unicode);
  if (!header.fortran_order) return stored;
  const Strides strides = header.strides();
  std::vector<std::string> strings(stored.size());
  for (auto [rest, string] : std::views::enumerate(strings)) {
    int64_t place = 0;
    for (const auto [size, stride] : std::views::zip(header.shape, strides) | std::views::reverse)
      place += std::exchange(rest, rest / size) % size * stride;
    string = std::move(stored[place]);
  }
  return strings;
}

}  // namespace tulle::io::internal
