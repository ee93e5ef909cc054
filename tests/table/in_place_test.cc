// Writes in place to the operands and the results of the table's ops.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <complex>
#include <optional>
#include <ranges>
#include <vector>

#include "tests/support/late_tests.h"
#include "tests/table/each_case.h"

namespace tulle::test {
namespace {

using Contents = std::vector<std::vector<std::complex<double>>>;

Contents contents(const Tensors& tensors) {
  Contents all;
  for (const Tensor& x : tensors)
    all.push_back(x.stored_values().to_vector<std::complex<double>>());
  return all;
}

// Each element x becomes `total - x`. The write is to the whole storage, since a view takes none.
void reflect(const Tensor& x, double total) {
  const NoTape unseen;
  const auto count = static_cast<int64_t>(x.storage()->bytes()) / size_of(x.dtype());
  const Tensor all = Tensor::over(x.storage(), {count}, {1}, x.dtype());
  feed(all, cast(total - widened(all), x.dtype()));
}

// Indices, labels and conditions stay valid.
void change(const Tensor& x, const Input& input) {
  reflect(x, input.low + input.high + (input.dtype ? -1 : 0.25));
}

struct Pass {
  size_t target;  // An input, or the result after them.
  bool is_constant;
  bool is_differentiable;
};

// Nothing if the backward pass refuses.
std::optional<Contents> gradients(const Case& row, const Tensors& originals, const Pass& pass,
                                  bool changes) {
  Tensors inputs;
  Tensors parameters;
  for (const Tensor& x : originals) {
    const bool learns =
        is_inexact(x.dtype()) && !(pass.is_constant && inputs.size() == pass.target);
    inputs.push_back(learns ? parameter(x) : clone(x));
    if (learns) parameters.push_back(inputs.back());
  }
  Tape tape;
  const Tensor out = row.run(inputs);
  const Tensor seed = seed_for(out);
  if (changes && pass.target < inputs.size()) change(inputs[pass.target], row.inputs[pass.target]);
  if (changes && pass.target == inputs.size()) reflect(out, 0.75);
  try {
    return contents(tape.gradients(
        out, parameters,
        {.differentiable = pass.is_differentiable, .seed = seed, .allow_unused = true}));
  } catch (const Error&) {
    if (!changes) throw;
    return std::nullopt;
  }
}

void check_backward_pass(const Case& row, Device device) {
  const DType dtype = usual_type(row);
  const Tensors inputs = moved(inputs_of(row, dtype), device);
  if (!is_inexact(dtype) || !has_gradients(row, row.run(inputs))) return;
  const auto floats = std::ranges::count(inputs, dtype, &Tensor::dtype);
  for (size_t target = 0; target <= inputs.size(); ++target) {
    const bool is_input = target < inputs.size();
    for (const bool is_constant : {false, true}) {
      if (is_constant && !(is_input && inputs[target].dtype() == dtype && floats > 1)) continue;
      for (const bool is_differentiable : {false, true}) {
        const Pass pass = {target, is_constant, is_differentiable};
        const std::optional<Contents> got = gradients(row, inputs, pass, true);
        if (!got || got == gradients(row, inputs, pass, false)) continue;
        ADD_FAILURE() << fmt::format("{}: the {} gradient is wrong after a write to {}{}",
                                     row.name(), is_differentiable ? "composed" : "fused",
                                     is_constant ? "constant " : "",
                                     is_input ? fmt::format("input {}", target) : "the result");
      }
    }
  }
}

// As the manual lists them.
bool may_share(const Case& row, const Tensor& x, const Tensor& result) {
  if (is_one_of(row, {"reshape", "dropout of 0"})) return true;
  if (is_one_of(row, {"cast"})) return result.dtype() == x.dtype();
  if (is_one_of(row, {"conj", "real"})) return !is_complex(x.dtype());
  if (is_one_of(row, {"to_coo", "to_csr", "cast_indices"})) return x.is_sparse();
  if (x.is_sparse()) {
    const auto same_order = fmt::format("transpose {}", std::views::iota(0, x.rank()));
    return row.op == same_order || (row.op == "broadcast_to" && result.shape() == x.shape());
  }
  return is_one_of(row, {"transpose", "adjoint", "broadcast_to", "slice", "to_dense"});
}

void check_result_is_its_own(const Case& row, const Tensors& inputs) {
  const Contents before = contents(inputs);
  const Tensor out = row.run(inputs);
  if (out.stored_values().numel() > 0 && !may_share(row, inputs[0], out)) reflect(out, 1);
  if (contents(inputs) != before)
    ADD_FAILURE() << row.name() << " in " << format_as(inputs[0].dtype()) << ": an operand changed";
}

// An op is most tempted to return its operand when it has nothing to do: in one type, with nothing
// to drop or to add, or along a dimension of 1.
void check_ownership(const Case& row, Device device) {
  const DTypes types = is_typical(row) && !is_slow_run() ? row.types : DTypes{usual_type(row)};
  for (const DType dtype : listed(types))
    check_result_is_its_own(row, moved(inputs_of(row, dtype), device));
  if (!is_typical(row)) return;

  Tensors inputs = moved(inputs_of(row, usual_type(row)), device);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (is_inexact(inputs[i].dtype())) inputs[i] = full_like(inputs[i], row.inputs[i].high);
  }
  check_result_is_its_own(row, inputs);

  for (size_t i = 0; i < inputs.size(); ++i) {
    const Input& input = row.inputs[i];
    inputs[i] = full(Shape(input.shape.size(), 1), input.dtype ? 0 : 1, inputs[i].dtype(), device);
    if (input.layout != Layout::dense)
      inputs[i] = to_coo(inputs[i], inputs[i].rank() - input.value_dims);
    if (input.layout == Layout::csr) inputs[i] = to_csr(inputs[i]);
  }
  try {
    check_result_is_its_own(row, inputs);
  } catch (const Error& refusal) {
    testing::Test::RecordProperty("needs its shapes", refusal.what());
  }
}

TULLE_REGISTER_TESTS() {
  add_tests("ChangedBeforeBackward", typical_rows(), check_backward_pass);
  add_tests("Ownership", is_slow_run() ? typical_rows() : all_rows(), check_ownership);
}

}  // namespace
}  // namespace tulle::test
