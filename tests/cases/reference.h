#pragma once

#include <tulle/tulle.h>

#include <complex>
#include <functional>
#include <string>
#include <vector>

// The slow, obvious version of everything. It holds every cell of every tensor, and shares no code
// with the kernels.
namespace tulle::reference {

using Number = std::complex<double>;
using Index = std::vector<int64_t>;

struct Cell {
  Number value = 0;
  bool stored = true;
};

inline constexpr Cell kAbsent = {0, false};

struct Array {
  Array(Shape shape, bool sparse, const std::function<Cell(const Index&)>& cell_at);
  explicit Array(const Tensor& x);

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t size(int dim) const { return shape[dim < 0 ? dim + rank() : dim]; }

  /// Broadcasts: the index may be longer than the rank, and a dimension of size 1 ignores its part.
  Cell at(const Index& index) const;
  Cell& operator[](const Index& index);

  Shape shape;
  bool sparse;
  std::vector<Cell> cells;
};
using Arrays = std::vector<Array>;

void for_each_index(const Shape& shape, const std::function<void(const Index&)>& body);
Index with(Index index, int dim, int64_t place);

/// What is wrong with a tensor, or nothing.
std::string difference(
    const Tensor& got, const Array& expected,
    const std::function<bool(size_t cell, Number got, Number expected)>& is_near);
/// The same, with a tolerance that is relative to 1 or to the largest value.
std::string difference(const Tensor& got, const Array& expected, double tolerance);

/// log(1 + exp(x)), which does not overflow.
double softplus(double x);

Array dense(const Array& x);
/// Of the stored cells.
Array map(const Array& x, const std::function<Number(Number)>& function);
Array masked(const Array& x, const Array& mask);

enum class Keeps : bool { either, both };
Array zip(const Array& x, const Array& y, Keeps keeps,
          const std::function<Number(Number, Number)>& function);
Array operator+(const Array& x, const Array& y);
Array operator-(const Array& x, const Array& y);
Array operator*(const Array& x, const Array& y);
Array operator/(const Array& x, const Array& y);
Array operator*(const Array& x, double factor);

Array matmul(const Array& x, const Array& y);
Array transposed(const Array& x, const Index& order);
Array reshaped(const Array& x, const Shape& shape);
Array selected(const Array& x, int dim, const Index& places);
/// End to end along each of `dims`.
Array joined(const Arrays& parts, const Index& dims);

/// A function of the stored values of a group, which is not empty.
using Fold = std::function<Number(const std::vector<Number>&)>;
Number sum_of(const std::vector<Number>& values);
Number max_of(const std::vector<Number>& values);
Number log_sum_exp_of(const std::vector<Number>& values);

/// Keeps the dimension, with size 1.
Array reduced(const Array& x, int dim, const Fold& fold);
Array reduced(const Array& x, const Fold& fold);
Array squeezed(const Array& x, int dim);
Array log_softmax(const Array& x, int dim);

}  // namespace tulle::reference
