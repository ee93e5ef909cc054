// Times each op, forward and backward together, on a large and a tiny input, beside PyTorch.

#include <fmt/format.h>

#include <sstream>

#include "benchmarks/harness.h"
#include "benchmarks/inputs.h"
#include "benchmarks/op_rows.h"
#include "benchmarks/ratios.h"
#include "examples/common/program.h"

using namespace tulle;
using benchmarks::Operands;
using benchmarks::OpRow;

namespace {

constexpr double kSeconds = 0.05;

Operands make_operands(const Tensor& entries, int64_t width, DType dtype, Device device) {
  const int64_t size = entries.size(0);
  if (entries.size(1) != size || width > size || width < 3)
    throw Error("the matrix must be square, and the width from 3 to its size");
  const auto learned = [&](const Tensor& x) { return parameter(cast(x, dtype).to(device)); };
  return {learned(entries.with_values(randn({entries.nnz()}))),
          learned(to_csr(coo({size, size}, randint(0, size, {2, 2 * size}), randn({2 * size})))),
          learned(randn({size, width})),
          learned(rand({size, width}) + 1.5),
          learned(0.9 * rand({size, width})),
          learned(randn({width, width})),
          cast(to_csr(rand({size, width}) < 0.1), dtype).to(device),
          randint(0, width, {size}, device),
          randint(0, size, {size}, device),
          randint(0, width, {size, width}, device)};
}

// Zeros for an unused input would be timed too, so a first pass finds which are used.
std::vector<Tensor> inputs_with_gradients(const OpRow& row, const Operands& in,
                                          const Tensor& seed) {
  std::vector<Tensor> used;
  if (!is_inexact(seed.dtype())) return used;
  const std::vector<Tensor> all = {in.a, in.b, in.x, in.y, in.unit, in.w};
  for (const Tensor& x : all) {
    Tape tape;
    try {
      tape.gradients(row.run(in), {x}, {.seed = seed});
      used.push_back(x);
    } catch (const Error& error) {
      if (!std::string_view(error.what()).contains("does not reach")) throw;
    }
  }
  return used;
}

void compare(const std::string& size, const Operands& in, const std::vector<OpRow>& rows,
             benchmarks::Ratios& ratios) {
  const DType dtype = in.x.dtype();
  const Device device = in.x.device();
  const benchmarks::Scratch scratch;
  scratch.write({{"a", in.a},
                 {"b", in.b},
                 {"x", in.x},
                 {"y", in.y},
                 {"unit", in.unit},
                 {"w", in.w},
                 {"mask", in.mask},
                 {"labels", in.labels},
                 {"rows", in.rows},
                 {"places", in.places}});
  std::string expressions;
  for (const OpRow& row : rows) expressions += row.peer + "\n";
  io::write_bytes(scratch.path() / "ops.txt", expressions);
  const auto lines = benchmarks::run_peer(
      "ops", fmt::format("{} {} {} {}", device, dtype, kSeconds, scratch.path().string()));
  fmt::print("\n{}; {}\n{:<26}{:>12}{:>12}{:>9}\n", benchmarks::machine(), lines.at(0),
             fmt::format("{} {}, microseconds", size, dtype), "PyTorch", "Tulle", "ratio");

  for (size_t i = 0; const OpRow& row : rows) {
    const Tensor out = detach(row.run(in));
    const Tensor seed = ones_like(out);
    double peer_time = 0;
    double peer_norm = 0;
    const bool has_peer =
        static_cast<bool>(std::istringstream(lines.at(++i)) >> peer_time >> peer_norm);
    // Rounding to bf16 makes ties, which the two may rank apart.
    const double tolerance = is_half(dtype) ? (is_inexact(out.dtype()) ? 2e-2 : 1e-1) : 1e-4;
    if (has_peer)
      benchmarks::check_close("the norm of " + row.name, norm(cast(out, DType::f64)).item<double>(),
                              peer_norm, tolerance);
    const std::vector<Tensor> used = inputs_with_gradients(row, in, seed);
    const double time = benchmarks::milliseconds(device, kSeconds, [&] {
      Tape tape;
      const Tensor result = row.run(in);
      if (!used.empty()) tape.gradients(result, used, {.seed = seed});
    });
    if (!has_peer) {
      fmt::print("{:<26}{:>12}{:12.1f}\n", row.name, "none", 1e3 * time);
      continue;
    }
    fmt::print("{:<26}{:12.1f}{:12.1f}{:9.2f}\n", row.name, 1e3 * peer_time, 1e3 * time,
               peer_time / time);
    const bool is_sparse = row.peer.contains("sparse") || row.peer.contains("coo_");
    ratios.add(fmt::format("{} {}, {}", size, dtype,
                           row.name == "dense matmul" ? row.name
                                                      : (is_sparse ? "sparse ops" : "dense ops")),
               row.name, peer_time / time);
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::string source = "gen-pruned90";
  int64_t width = 64;
  std::vector<std::string> types = {"f32", "f64", "bf16"};
  std::vector<std::string> names;
  examples::Program program("Times ops, forward and backward, in Tulle and in PyTorch.");
  program.flag("--matrix", source, "A square Matrix Market file, or a gen- name in inputs.h");
  program.flag("--width", width, "Columns of the dense operands");
  program.flag("--types", types, "Some of f32, f64 and bf16");
  program.flag("--ops", names, "Just these rows");
  return program.run(argc, argv, [&](Device device) {
    std::vector<OpRow> rows = benchmarks::op_rows();
    std::erase_if(rows, [&](const OpRow& row) {
      return !names.empty() && !std::ranges::contains(names, row.name);
    });
    const Tensor matrix = benchmarks::load_matrix(source);
    benchmarks::Ratios ratios;
    for (const DType dtype : {DType::f32, DType::f64, DType::bf16}) {
      if (std::ranges::count(types, format_as(dtype)) == 0) continue;
      compare("large", make_operands(matrix, width, dtype, device), rows, ratios);
      compare("tiny", make_operands(nn::window_mask(8, 1, 1), 4, dtype, device), rows, ratios);
    }
    ratios.print();
  });
}
