// Grows the inputs of the table's ops tenfold. The ops that a forward and a backward pass call must
// not multiply, and the bytes that they allocate must follow those of the operands and the result.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>
#include <vector>

#include "tests/cases/case.h"
#include "tests/support/late_tests.h"
#include "tests/table/each_case.h"

namespace tulle::test {
namespace {

// Dimensions of one size grow together, which keeps the operands fit for each other.
using Sizes = std::set<int64_t>;

constexpr int64_t kMostCells = 1'000'000;

Shape grown(Shape shape, const Sizes& sizes, int64_t factor) {
  for (int64_t& size : shape) size *= sizes.contains(size) ? factor : 1;
  return shape;
}

// A sparse input's entries grow by the factor once, however many of its dimensions do.
Tensor grown_input(const Input& input, const Tensors& earlier, const Sizes& sizes, int64_t factor,
                   DType dtype) {
  const Shape shape = grown(input.shape, sizes, factor);
  if (input.dtype) {
    const int64_t bound = input.dtype == DType::boolean
                              ? 2
                              : grown({static_cast<int64_t>(input.high)}, sizes, factor)[0];
    return cast(randint(0, bound, shape), input.dtype.value_or(dtype));
  }
  const auto values = [&](const Shape& of) {
    return cast(input.low + (input.high - input.low) * rand(of), dtype);
  };
  if (input.layout == Layout::dense) return values(shape);

  const auto split = shape.end() - input.value_dims;
  const Shape sparse(shape.begin(), split);
  const Shape before(input.shape.begin(), input.shape.end() - input.value_dims);
  const int64_t count = element_count(before) * (sparse == before ? 1 : factor) / 2;
  Tensors places;
  for (const int64_t size : sparse) places.push_back(randint(0, size, {1, count}));
  Tensor entries =
      input.fill == cases::Fill::as_first ? earlier[0] : coo(sparse, concat(places), ones({count}));
  if (input.layout == Layout::csr) entries = to_csr(entries);
  return entries.with_values(values(detail::join_shapes({entries.nnz()}, {split, shape.end()})));
}

double bytes_of(const Tensor& x) {
  const int64_t index_bytes = x.is_sparse() ? 8 * x.sparse_dim() * x.nnz() : 0;
  return static_cast<double>(x.stored_values().numel() * size_of(x.dtype()) + index_bytes);
}

struct Cost {
  int64_t calls = 0;
  double bytes = 0;
  std::vector<double> parts = {};  // The bytes of the result, and of each operand.
};

// Nothing if the op refuses such shapes.
std::optional<Cost> cost_of(const Case& row, const Sizes& sizes, int64_t factor, Device device) {
  Tensors inputs;
  for (const Input& input : row.inputs)
    inputs.push_back(grown_input(input, inputs, sizes, factor, usual_type(row)));
  inputs = converted(moved(inputs, device), parameter);

  const Profiler profiler(device, {.most_events = 0});
  Tape tape;
  Tensor out;
  try {
    out = row.run(inputs);
  } catch (const Error&) {
    return std::nullopt;
  }
  if (has_gradients(row, out))
    tape.gradients(out, inputs, {.seed = ones_like(out), .allow_unused = true});
  Cost cost = {.parts = {bytes_of(out)}};
  for (const Tensor& x : inputs) cost.parts.push_back(bytes_of(x));
  for (const OpProfile& op : profiler.ops()) {
    cost.calls += op.calls;
    cost.bytes += static_cast<double>(op.self_bytes);
  }
  return cost;
}

// Each size alone, and then all of the sparse dimensions, which shows an op that turns dense.
std::set<Sizes> ways_to_grow(const Case& row) {
  std::set<Sizes> ways;
  Sizes sparse;
  for (const Input& input : row.inputs) {
    for (const int64_t size : input.shape) ways.insert({size});
    if (input.layout != Layout::dense)
      sparse.insert(input.shape.begin(), input.shape.end() - input.value_dims);
  }
  if (!sparse.empty()) ways.insert(sparse);
  return ways;
}

// The smaller run is grown too, as far as there is room, so that fixed costs do not hide the rest.
int64_t first_factor(const Case& row, const Sizes& sizes) {
  const auto has_room = [&](int64_t factor) {
    return std::ranges::all_of(row.inputs, [&](const Input& input) {
      return element_count(grown(input.shape, sizes, 10 * factor)) <= kMostCells;
    });
  };
  return has_room(10) ? 10 : has_room(3) ? 3 : 1;
}

void check(const Case& row, Device device) {
  bool has_grown = false;
  for (const Sizes& sizes : ways_to_grow(row)) {
    const int64_t factor = first_factor(row, sizes);
    const std::optional<Cost> small = cost_of(row, sizes, factor, device);
    const std::optional<Cost> large = cost_of(row, sizes, 10 * factor, device);
    if (!small || !large) continue;
    has_grown = true;
    SCOPED_TRACE(fmt::format("{}, with the sizes {} grown", row.name(), sizes));
    double growth = 10;
    for (const auto [before, after] : std::views::zip(small->parts, large->parts))
      growth = std::max(growth, after / std::max(before, 1.0));
    // Twice leaves room for a change of method.
    EXPECT_LE(large->calls, 2 * small->calls);
    EXPECT_LE(large->bytes, 2 * growth * std::max(small->bytes, small->parts[0]));
  }
  // These rows spell out a shape.
  EXPECT_TRUE(has_grown || is_one_of(row, {"reshape", "broadcast_to", "csr"}));
}

TULLE_REGISTER_TESTS() { add_tests("Growth", typical_rows(), check); }

}  // namespace
}  // namespace tulle::test
