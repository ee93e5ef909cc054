// Runs the table's ops where a result, or a gradient, is a sum of millions. f32 must stay near f64.

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "tests/cases/case.h"
#include "tests/support/late_tests.h"
#include "tests/table/each_case.h"

namespace tulle::test {
namespace {

using cases::indices;

constexpr double kTolerance = 1e-4;

Table long_rows() {
  const int64_t n = is_slow_run() ? 10'000 : 2'000'000;
  const auto dense = [](Shape shape) { return cases::dense(std::move(shape)).within(0, 1); };
  const auto csr = [](Shape shape) {
    return cases::in(Layout::csr, std::move(shape)).within(0, 1);
  };
  Table rows;
  const auto add = [&](const std::string& op, const std::vector<Input>& inputs) {
    rows.push_back(*std::ranges::find(cases::table(), op, &Case::op));
    rows.back().inputs = inputs;
  };
  for (const std::string op : {"sum", "mean", "logsumexp", "norm 1", "norm 2", "norm 3"})
    add(op, {dense({n})});
  for (const std::string op : {"sum", "norm 2", "logsumexp", "softmax", "log_softmax"}) {
    add(op + " along 0", {dense({n, 2})});
    add(op + " along 1", {csr({1, n})});
  }
  add("mean along 0", {csr({n, 1})});
  add("standardize", {dense({1, n})});
  add("cross_entropy", {dense({1, n}), indices({1}, 1)});
  add("weighted cross_entropy", {dense({8, 2}), indices({8}, 2), indices({n}, 8), dense({2})});
  add("binary_cross_entropy", {dense({n}), dense({n})});
  add("mean_squared_error", {dense({n}), dense({n})});
  add("multiply", {dense({n, 2}), dense({2})});
  add("multiply", {csr({1, n}), dense({1, 1})});
  add("dot", {dense({n}), dense({n})});
  add("matmul", {dense({1, n}), dense({n, 2})});
  add("matmul", {dense({n, 2}), dense({2, 1})});
  add("matmul", {csr({1, n}), dense({n})});
  add("matmul", {csr({1, n}), dense({n, 4})});
  add("matmul", {csr({n, 1}), dense({1, 2})});
  add("matmul", {csr({1, n}), csr({n, 1})});
  add("masked_matmul", {dense({1, n}), dense({n, 1}), csr({1, 1})});
  add("pair_dot", {dense({1, 2}), dense({1, 2}), indices({n}, 1), indices({n}, 1)});
  add("spmm mean", {csr({1, n}), dense({n, 2})});
  add("spmm sum", {csr({1, n, 2}).with_value_dims(1), dense({n, 2, 1})});
  add("sddmm add", {csr({1, n}), dense({1, 1}), dense({n, 1})});
  add("attention", {csr({1, n}), dense({1, 1, 1}), dense({n, 1, 1}), dense({n, 1, 1})});
  // Scores of both signs, or the first one's gradient would be 0.
  add("additive_attention",
      {csr({1, n}), dense({1, 1}).within(-1.2, -0.2), dense({n, 1}), dense({n, 1, 1})});
  add("index_add along 0", {dense({1, 2}), indices({n}, 1), dense({n, 2})});
  add("scatter_add along 0", {dense({1}), indices({n}, 1), dense({n})});
  add("gather along 0", {dense({1}), indices({n}, 1)});
  add("coo", {dense({n}), indices({2, n}, 1)});
  return rows;
}

// Positive values that repeat, so that roundings add up instead of cancelling. They are also alike,
// so the largest element's scale suits them all.
Tensor repeating(const Shape& shape, size_t turn, Device device) {
  std::vector<float> period = {0.1F, 0.7F, 0.3F, 0.9F, 0.2F};
  std::ranges::rotate(period, period.begin() + static_cast<int64_t>(turn % period.size()));
  const int64_t count = element_count(shape);
  const Tensor rows = broadcast_to(tensor({5}, period).to(device), {count / 5 + 1, 5});
  return reshape(slice(reshape(rows, {-1}), 0, 0, count), shape);
}

// A sparse one is a matrix with every entry.
Tensor long_input(const Input& input, size_t turn, Device device) {
  if (input.dtype) return randint(0, static_cast<int64_t>(input.high), input.shape, device);
  const auto values = [&](const Shape& shape) {
    return scale(repeating(shape, turn, device), input.high - input.low, input.low);
  };
  if (input.layout == Layout::dense) return values(input.shape);
  const Tensor entries = to_csr(ones({input.shape[0], input.shape[1]})).to(device);
  return entries.with_values(
      values(detail::join_shapes({entries.nnz()}, {input.shape.begin() + 2, input.shape.end()})));
}

// The result, and then the gradients.
Tensors outcomes(const Case& row, const Tensors& inputs) {
  const Tensors parameters = converted(inputs, parameter);
  Tape tape;
  const Tensor out = row.run(parameters);
  const Tensor seed = cast(repeating(out.stored_values().shape(), 3, out.device()), out.dtype());
  Tensors all =
      tape.gradients(out, parameters, {.seed = out.with_stored_values(seed), .allow_unused = true});
  all.insert(all.begin(), out);
  return all;
}

void check(const Case& row, Device device) {
  Tensors inputs;
  for (const Input& input : row.inputs) inputs.push_back(long_input(input, inputs.size(), device));
  const Tensors got = outcomes(row, inputs);
  const Tensors expected = outcomes(row, converted(inputs, widened));
  const auto largest = [](const Tensor& x) { return max(abs(x)).item<double>(); };
  for (size_t i = 0; i < got.size(); ++i) {
    if (!is_inexact(got[i].dtype())) continue;
    const Tensor wanted = expected[i].stored_values();
    const double scale = largest(wanted);
    EXPECT_LE(largest(widened(got[i].stored_values()) - wanted), kTolerance * scale)
        << (i == 0 ? "the result" : "gradient " + std::to_string(i - 1)) << ", of up to " << scale;
  }
}

TULLE_REGISTER_TESTS() {
  static const Table table = long_rows();
  std::vector<const Case*> rows;
  for (const Case& row : table) rows.push_back(&row);
  add_tests("LongRows", rows, check);
}

}  // namespace
}  // namespace tulle::test
