#include "tulle/io/internal/fields.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <system_error>

#include "tulle/io/internal/errors.h"

namespace tulle::io::internal {
namespace {

// Whether the whole field is a number, and if so whether T can hold it.
template <class T>
std::errc read_number(std::string_view field, T& value) {
  if (field.size() > 1 && field[0] == '+' && field[1] != '-') field.remove_prefix(1);
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
  return end == field.data() + field.size() ? error : std::errc::invalid_argument;
}

}  // namespace

std::vector<std::string_view> fields_of(std::string_view text) {
  std::vector<std::string_view> fields;
  for (std::string_view field; !(field = take_field(text)).empty();) fields.push_back(field);
  return fields;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

int64_t parse_integer(std::string_view field) {
  int64_t value = 0;
  const std::errc error = read_number(field, value);
  if (error == std::errc()) return value;
  if (error == std::errc::result_out_of_range) refuse("{} does not fit in 64 bits", excerpt(field));
  // NumPy's savetxt writes 3 as 3.000000000000000000e+00.
  double real = 0;
  if (read_number(field, real) != std::errc() || real != std::trunc(real) ||
      std::abs(real) > 0x1p53) {
    refuse("{} is not a whole number", excerpt(field));
  }
  return static_cast<int64_t>(real);
}

double parse_f32(std::string_view field) {
  float value = 0;
  return read_number(field, value) == std::errc() ? value : parse_f64(field);
}

double parse_f64(std::string_view field) {
  double value = 0;
  if (read_number(field, value) == std::errc()) return value;
  // Fortran writes 1.5D+00, and a number too small for a double is 0.
  std::string text(field);
  std::ranges::replace_if(text, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  long double wide = 0;
  if (read_number(text, wide) == std::errc::invalid_argument) {
    refuse("{} is not a number{}", excerpt(field),
           field.contains(',') ? "; write decimals with a point" : "");
  }
  if (read_number(text, wide) != std::errc() ||
      std::abs(wide) > std::numeric_limits<double>::max()) {
    refuse("{} is beyond the range of f64", excerpt(field));
  }
  return static_cast<double>(wide);
}

}  // namespace tulle::io::internal
