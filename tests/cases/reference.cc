#include "tests/cases/reference.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tulle::reference {
namespace {

int64_t count_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

int64_t position(const Shape& shape, const Index& index) {
  int64_t at = 0;
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    at = at * shape[dim] + (shape[dim] == 1 ? 0 : index[index.size() - shape.size() + dim]);
  }
  return at;
}

Shape stretched(Shape a, Shape b) {
  if (a.size() < b.size()) std::swap(a, b);
  b.insert(b.begin(), a.size() - b.size(), 1);
  std::ranges::transform(a, b, a.begin(), [](int64_t x, int64_t y) { return x == 1 ? y : x; });
  return a;
}

}  // namespace

void for_each_index(const Shape& shape, const std::function<void(const Index&)>& body) {
  Index index(shape.size());
  for (int64_t left = count_of(shape); left > 0; --left) {
    body(index);
    for (size_t dim = shape.size(); dim-- > 0;) {
      if (++index[dim] < shape[dim]) break;
      index[dim] = 0;
    }
  }
}

Index with(Index index, int dim, int64_t place) {
  index[dim < 0 ? index.size() + dim : dim] = place;
  return index;
}

Array::Array(Shape shape, bool sparse, const std::function<Cell(const Index&)>& cell_at)
    : shape(std::move(shape)), sparse(sparse) {
  for_each_index(this->shape, [&](const Index& index) {
    const Cell cell = cell_at(index);
    cells.push_back(cell.stored ? cell : Cell{0, !sparse});
  });
}

Array::Array(const Tensor& x)
    : shape(x.shape()), sparse(x.is_sparse()), cells(count_of(shape), kAbsent) {
  const std::vector<Number> values = x.stored_values().to_vector<Number>();
  const Index indices = sparse ? x.indices().to_vector<int64_t>() : Index();
  const int64_t width = count_of({shape.begin() + x.sparse_dim(), shape.end()});
  for (int64_t i = 0, last = -1; i < std::ssize(values); ++i) {
    int64_t at = 0;
    for (int dim = 0; dim < x.sparse_dim(); ++dim)
      at = at * shape[dim] + indices[dim * x.nnz() + i / width];
    at = at * width + i % width;
    if (at <= std::exchange(last, at)) throw Error("a pattern is out of order, or has a duplicate");
    cells.at(at) = {values[i]};
  }
}

Cell Array::at(const Index& index) const { return cells.at(position(shape, index)); }
Cell& Array::operator[](const Index& index) { return cells.at(position(shape, index)); }

std::string difference(const Tensor& got, const Array& expected,
                       const std::function<bool(size_t, Number, Number)>& is_near) {
  if (got.shape() != expected.shape || got.is_sparse() != expected.sparse) {
    return fmt::format("got {}, not {} {}", describe(got), expected.sparse ? "sparse" : "dense",
                       expected.shape);
  }
  const Array actual(got);
  for (size_t i = 0; i < actual.cells.size(); ++i) {
    const auto [a, a_is_stored] = actual.cells[i];
    const auto [b, b_is_stored] = expected.cells[i];
    if (a_is_stored != b_is_stored)
      return fmt::format("cell {} should {}be stored", i, b_is_stored ? "" : "not ");
    if (a == b || is_near(i, a, b)) continue;
    return fmt::format("cell {} is ({}, {}), not ({}, {})", i, a.real(), a.imag(), b.real(),
                       b.imag());
  }
  return {};
}

std::string difference(const Tensor& got, const Array& expected, double tolerance) {
  double scale = 1;
  for (const Cell& cell : expected.cells) {
    if (std::isfinite(std::abs(cell.value))) scale = std::max(scale, std::abs(cell.value));
  }
  return difference(got, expected, [&](size_t, Number a, Number b) {
    return std::abs(a - b) <= tolerance * scale || (std::isnan(a.real()) && std::isnan(b.real()));
  });
}

double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

Array dense(const Array& x) {
  return {x.shape, false, [&](const Index& i) { return x.at(i); }};
}

Array map(const Array& x, const std::function<Number(Number)>& function) {
  return {x.shape, x.sparse,
          [&](const Index& i) { return Cell{function(x.at(i).value), x.at(i).stored}; }};
}

Array masked(const Array& x, const Array& mask) {
  return {stretched(x.shape, mask.shape), true,
          [&](const Index& i) { return Cell{x.at(i).value, mask.at(i).stored}; }};
}

Array zip(const Array& x, const Array& y, Keeps keeps,
          const std::function<Number(Number, Number)>& function) {
  const auto is_kept = [&](bool a, bool b) { return keeps == Keeps::either ? a || b : a && b; };
  return {stretched(x.shape, y.shape), !is_kept(!x.sparse, !y.sparse), [&](const Index& i) {
            return Cell{function(x.at(i).value, y.at(i).value),
                        is_kept(x.at(i).stored, y.at(i).stored)};
          }};
}

Array operator+(const Array& x, const Array& y) { return zip(x, y, Keeps::either, std::plus()); }
Array operator-(const Array& x, const Array& y) { return zip(x, y, Keeps::either, std::minus()); }
Array operator*(const Array& x, const Array& y) {
  return zip(x, y, Keeps::both, std::multiplies());
}
Array operator/(const Array& x, const Array& y) { return zip(x, y, Keeps::both, std::divides()); }

Array operator*(const Array& x, double factor) {
  return map(x, [=](Number value) { return value * factor; });
}

Array matmul(const Array& x, const Array& y) {
  if (y.rank() == 1) return squeezed(matmul(x, reshaped(y, {y.size(0), 1})), -1);
  if (x.rank() == 1) return squeezed(matmul(reshaped(x, {1, x.size(0)}), y), -2);
  return {stretched(with(x.shape, -1, 1), with(y.shape, -2, 1)), x.sparse && y.sparse,
          [&](const Index& i) {
            Cell sum = kAbsent;
            for (int64_t k = 0; k < x.size(-1); ++k) {
              const Cell a = x.at(with(i, -1, k));
              const Cell b = y.at(with(i, -2, k));
              if (a.stored && b.stored) sum = {sum.value + a.value * b.value};
            }
            return sum;
          }};
}

Array transposed(const Array& x, const Index& order) {
  Shape shape;
  for (const int64_t dim : order) shape.push_back(x.shape[dim]);
  return {shape, x.sparse, [&](const Index& i) {
            Index source(i.size());
            for (size_t dim = 0; dim < i.size(); ++dim) source[order[dim]] = i[dim];
            return x.at(source);
          }};
}

Array reshaped(const Array& x, const Shape& shape) {
  Array result = x;
  result.shape = shape;
  return result;
}

Array squeezed(const Array& x, int dim) {
  Shape shape = x.shape;
  shape.erase((dim < 0 ? shape.end() : shape.begin()) + dim);
  return reshaped(x, shape);
}

Array selected(const Array& x, int dim, const Index& places) {
  return {with(x.shape, dim, std::ssize(places)), x.sparse,
          [&](const Index& i) { return x.at(with(i, dim, places[i[dim]])); }};
}

Array joined(const Arrays& parts, const Index& dims) {
  Shape shape = parts[0].shape;
  for (size_t part = 1; part < parts.size(); ++part) {
    for (const int64_t dim : dims) shape[dim] += parts[part].shape[dim];
  }
  Array result(shape, parts[0].sparse, [](const Index&) { return kAbsent; });
  Index start(shape.size());
  for (const Array& part : parts) {
    for_each_index(part.shape, [&](const Index& i) {
      Index target(i.size());
      std::ranges::transform(i, start, target.begin(), std::plus());
      result[target] = part.at(i);
    });
    for (const int64_t dim : dims) start[dim] += part.shape[dim];
  }
  return result;
}

Number sum_of(const std::vector<Number>& values) {
  return std::accumulate(values.begin(), values.end(), Number());
}

Number max_of(const std::vector<Number>& values) {
  return std::ranges::max(values, {}, [](Number x) { return x.real(); });
}

Number log_sum_exp_of(const std::vector<Number>& values) {
  const auto most = std::ranges::max_element(values, {}, [](Number x) { return x.real(); });
  if (std::isinf(most->real())) return most->real();
  double others = 0;
  for (const Number& x : values) others += &x == &*most ? 0 : std::exp(x.real() - most->real());
  return most->real() + std::log1p(others);
}

Array reduced(const Array& x, int dim, const Fold& fold) {
  return {with(x.shape, dim, 1), false, [&](const Index& i) {
            std::vector<Number> values;
            for (int64_t k = 0; k < x.size(dim); ++k) {
              if (const Cell cell = x.at(with(i, dim, k)); cell.stored)
                values.push_back(cell.value);
            }
            return Cell{values.empty() ? 0 : fold(values)};
          }};
}

Array reduced(const Array& x, const Fold& fold) {
  return reshaped(reduced(reshaped(x, {count_of(x.shape)}), 0, fold), {});
}

Array log_softmax(const Array& x, int dim) {
  const auto less = [&](const Array& y, const Fold& fold) {
    return zip(y, reduced(y, dim, fold), Keeps::both, std::minus());
  };
  return less(less(x, max_of), log_sum_exp_of);
}

}  // namespace tulle::reference
