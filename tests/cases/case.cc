#include "tests/cases/case.h"

#include <algorithm>
#include <cmath>

namespace tulle::cases {
namespace {

using reference::Index;
using reference::Number;

bool has_entry(Fill fill, const Index& index, std::mt19937& random) {
  const int64_t row = index.size() < 2 ? 0 : index[index.size() - 2];
  if (fill == Fill::one_huge_row) return row == 1 || random() % 50 == 0;
  const bool is_left_empty = row % 3 == 2 || (index.size() > 2 && index[0] == 1);
  return fill == Fill::scattered && !is_left_empty && random() % 2 == 0;
}

// f64 has values of its own, which never tie. Narrower types get ones that both halves hold.
std::vector<double> random_reals(const Input& input, int64_t count, DType dtype,
                                 std::mt19937& random) {
  std::vector<double> values(count);
  std::uniform_real_distribution<double> uniform(input.low, input.high);
  for (double& value : values) {
    value = uniform(random);
    if (!is_inexact(dtype)) {
      value = input.dtype ? std::floor(value) : std::round(3 * value);
    } else if (real_type(dtype) != DType::f64) {
      value = BFloat16(static_cast<float>(std::abs(value) < 0.01 ? 0.01 : value));
    }
  }
  return values;
}

}  // namespace

Input Input::within(double from, double to) const {
  Input other = *this;
  other.low = from;
  other.high = to;
  return other;
}

Input Input::filled(Fill other_fill) const {
  Input other = *this;
  other.fill = other_fill;
  return other;
}

Input Input::with_value_dims(int count) const {
  Input other = *this;
  other.value_dims = count;
  return other;
}

Input indices(Shape shape, int64_t bound) {
  return {
      .shape = std::move(shape), .low = 0, .high = static_cast<double>(bound), .dtype = DType::i64};
}

Index places(const Array& index) {
  Index list;
  for (const reference::Cell& cell : index.cells)
    list.push_back(static_cast<int64_t>(cell.value.real()));
  return list;
}

Tensor random_input(const Input& input, DType dtype, std::mt19937& random, const Tensor& first) {
  dtype = input.dtype.value_or(dtype);
  const auto values = [&](const Shape& shape) {
    const int64_t count = element_count(shape);
    const std::vector<double> reals = random_reals(input, count, dtype, random);
    if (!is_complex(dtype)) return cast(tensor(shape, reals), dtype);
    // Clear of the real axis, along which the branch cuts lie.
    const std::vector<double> parts =
        random_reals(dense({}).within(0.2, 0.8), count, dtype, random);
    std::vector<Number> numbers(count);
    for (int64_t i = 0; i < count; ++i) numbers[i] = {reals[i], i % 2 == 0 ? parts[i] : -parts[i]};
    return cast(tensor(shape, numbers), dtype);
  };
  if (input.layout == Layout::dense) return values(input.shape);

  const auto rank = static_cast<int>(input.shape.size());
  const Shape sparse = detail::subshape(input.shape, 0, rank - input.value_dims);
  std::vector<Index> lists(sparse.size());
  reference::for_each_index(sparse, [&](const Index& index) {
    if (!has_entry(input.fill, index, random)) return;
    for (size_t dim = 0; dim < index.size(); ++dim) lists[dim].push_back(index[dim]);
  });
  Tensor entries = coo(sparse, lists, std::vector<float>(lists[0].size()));
  if (input.fill == Fill::as_first) entries = coo(sparse, first.indices(), zeros({first.nnz()}));
  if (input.layout == Layout::csr) entries = to_csr(entries);
  return entries.with_values(values(detail::join_shapes(
      {entries.nnz()}, detail::subshape(input.shape, rank - input.value_dims, rank))));
}

std::string Case::name() const {
  std::vector<std::string> parts;
  parts.reserve(inputs.size());
  for (const Input& input : inputs)
    parts.push_back(fmt::format("{} {}", input.layout, input.shape));
  return fmt::format("{}({})", op, fmt::join(parts, ", "));
}

Tensors Case::make_inputs(DType dtype, std::mt19937& random) const {
  Tensors tensors;
  for (const Input& input : inputs) {
    tensors.push_back(random_input(input, dtype, random, tensors.empty() ? Tensor() : tensors[0]));
  }
  return tensors;
}

const Table& table() {
  static const Table all = [] {
    Table rows;
    for (const auto add : {add_unary, add_arithmetic, add_products, add_reductions, add_structure,
                           add_indexing, add_messages, add_optimizers, add_training}) {
      add(rows);
    }
    return rows;
  }();
  return all;
}

}  // namespace tulle::cases
