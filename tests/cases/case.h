#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tulle/tulle.h>

#include <functional>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "tests/cases/reference.h"

// The table of cases. Each row is an op on some inputs, and what the reference says it gives.
namespace tulle::cases {

/// Where a sparse input's entries lie.
enum class Fill : uint8_t {
  scattered,     ///< In about half of the cells; every third row, and the second matrix, are empty.
  none,          ///< Nowhere.
  one_huge_row,  ///< All along the second row, and in few other cells.
  as_first,      ///< Where the first input's do.
};

/// How to make one random input.
struct Input {
  Shape shape;
  Layout layout = Layout::dense;
  Fill fill = Fill::scattered;
  /// Trailing dimensions that belong to a sparse tensor's values.
  int value_dims = 0;
  double low = -2;
  double high = 2;
  /// For an input that keeps its type whatever the case's is: indices, labels, conditions.
  std::optional<DType> dtype = {};

  Input within(double from, double to) const;
  Input filled(Fill other) const;
  Input with_value_dims(int count) const;
};

inline Input dense(Shape shape) { return {std::move(shape)}; }
inline Input in(Layout layout, Shape shape) { return {std::move(shape), layout}; }
/// i64, from 0 up to `bound`.
Input indices(Shape shape, int64_t bound);

using Tensors = std::vector<Tensor>;
using reference::Array;
using reference::Arrays;
using reference::joined;

struct Case {
  std::string op;
  DTypes types;
  std::vector<Input> inputs;
  std::function<Tensor(const Tensors&)> run;
  std::function<Array(const Arrays&)> expected;
  /// False for an op whose result has no gradient, or jumps with its input's values.
  bool is_smooth = true;

  /// "matmul(csr [5, 7], dense [7, 3])"
  std::string name() const;
  /// On the CPU.
  Tensors make_inputs(DType dtype, std::mt19937& random) const;
};
using Table = std::vector<Case>;

/// The bodies of a row, over the inputs `x`.
#define TULLE_RUN(...) [=](const Tensors& x) -> Tensor { return __VA_ARGS__; }
#define TULLE_EXPECT(...) [=](const Arrays& x) -> Array { return __VA_ARGS__; }

inline constexpr std::array kSparseLayouts = {Layout::coo, Layout::csr};
inline constexpr std::array kLayouts = {Layout::dense, Layout::coo, Layout::csr};

Tensor random_input(const Input& input, DType dtype, std::mt19937& random,
                    const Tensor& first = {});

/// What dropout multiplies element `index` by, in a generator's first draw.
double dropout_factor(uint64_t seed, int64_t index, double p);

/// The elements of an input of indices.
reference::Index places(const Array& index);

void add_arithmetic(Table& table);
void add_indexing(Table& table);
void add_messages(Table& table);
void add_optimizers(Table& table);
void add_products(Table& table);
void add_reductions(Table& table);
void add_structure(Table& table);
void add_training(Table& table);
void add_unary(Table& table);

const Table& table();

}  // namespace tulle::cases
