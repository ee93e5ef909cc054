#include <ostream>

#include "tulle/ops/internal/support.h"

namespace tulle {

using namespace internal;

namespace {

// A tensor with more elements than this shows only the ends of each dimension.
constexpr int64_t kMostElements = 200;
constexpr int64_t kMostEntries = 20;
constexpr int64_t kEnds = 3;

std::string number(const Tensor& scalar) {
  if (scalar.dtype() == DType::boolean) return scalar.item<bool>() ? "true" : "false";
  if (is_integer(scalar.dtype())) return fmt::to_string(scalar.item<int64_t>());
  const auto z = scalar.item<std::complex<double>>();
  return is_complex(scalar.dtype()) ? fmt::format("{:.6g}{:+.6g}i", z.real(), z.imag())
                                    : fmt::format("{:.6g}", z.real());
}

Tensor row_of(const Tensor& x, int64_t row) {
  return x.view(subshape(x.shape(), 1, x.rank()), subshape(x.strides(), 1, x.rank()),
                row * x.strides()[0]);
}

// item(0), item(1), ..., or just the ends if `shortens`.
template <class Item>
std::string joined(int64_t count, bool shortens, std::string_view separator, const Item& item) {
  std::vector<std::string> parts;
  for (int64_t i = 0; i < count; ++i) {
    if (shortens && i == kEnds && count > 2 * kEnds) {
      parts.emplace_back("...");
      i = count - kEnds;
    }
    parts.push_back(item(i));
  }
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string nested(const Tensor& x, bool shortens, size_t indent) {
  if (x.rank() == 0) return number(x);
  if (x.numel() == 0) return "[]";
  const std::string separator = x.rank() == 1 ? ", " : ",\n" + std::string(indent + 1, ' ');
  return fmt::format("[{}]", joined(x.size(0), shortens, separator, [&](int64_t row) {
                       return nested(row_of(x, row), shortens, indent + 1);
                     }));
}

}  // namespace

std::string format_as(const Tensor& x) {
  if (!x.defined()) return describe(x);
  const Tensor values = x.stored_values();
  const bool is_large = values.numel() > kMostElements;
  if (!x.is_sparse()) {
    return fmt::format("{}{}{}", describe(x), x.rank() < 2 ? " " : "\n", nested(x, is_large, 0));
  }
  const std::string entries = joined(x.nnz(), x.nnz() > kMostEntries, "\n", [&](int64_t entry) {
    Shape place;
    for (const Coordinates& list : x.pattern()->coordinates()) place.push_back(list[entry]);
    const std::string label = fmt::format("({}) ", fmt::join(place, ", "));
    return label + nested(row_of(values, entry), is_large, label.size());
  });
  return fmt::format("{}, {} {}{}{}", describe(x), x.nnz(), x.nnz() == 1 ? "entry" : "entries",
                     x.nnz() == 0 ? "" : "\n", entries);
}

std::ostream& operator<<(std::ostream& stream, const Tensor& x) { return stream << format_as(x); }

}  // namespace tulle
