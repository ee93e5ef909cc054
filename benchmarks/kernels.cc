// Times the sparse products in f32, beside MKL, Eigen and torch.sparse.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "benchmarks/harness.h"
#include "benchmarks/inputs.h"
#include "benchmarks/ratios.h"
#include "examples/common/program.h"

using namespace tulle;

namespace {

constexpr double kSeconds = 0.2;
constexpr std::array<int64_t, 7> kWidths = {1, 7, 16, 40, 64, 100, 256};
constexpr std::array<int64_t, 3> kTorchWidths = {16, 64, 256};

void write_raw(const std::filesystem::path& path, const Tensor& x) {
  io::write_bytes(path, {reinterpret_cast<const char*>(x.data<std::byte>()),
                         static_cast<size_t>(x.numel() * size_of(x.dtype()))});
}

void write_matrix(const std::string& stem, const Tensor& a) {
  write_raw(stem + ".shape", cast(tensor({2}, a.shape()), DType::i32));
  write_raw(stem + ".crows", cast(a.crows(), DType::i32));
  write_raw(stem + ".cols", cast(a.cols(), DType::i32));
  write_raw(stem + ".values", a.values());
}

// The first rows of a, as many as keep their product with aᵀ to 50 million multiplications. The
// whole of a skewed graph's would not fit in memory.
Tensor affordable_rows(const Tensor& a) {
  const Tensor pattern = cast(ones_like(a), DType::f64);
  int64_t rows = 0;
  for (double total = 0; const double cost : matmul(pattern, sum(pattern, 0)).to_vector<double>()) {
    total += cost;
    if (total > 5e7 && rows > 0) break;
    ++rows;
  }
  return slice(a, 0, 0, rows);
}

// Bytes a millisecond, read and written, of a copy that no cache holds.
double memory_bandwidth() {
  const Tensor x = ones({int64_t{1} << 26});
  return 8 * static_cast<double>(x.numel()) / benchmarks::milliseconds({}, 1, [&] { clone(x); });
}

class Comparison {
 public:
  Comparison(const std::string& source, benchmarks::Ratios& ratios, double bandwidth)
      : name_(benchmarks::short_name(source)), ratios_(ratios), bandwidth_(bandwidth) {
    const Tensor entries = benchmarks::load_matrix(source);
    a_ = entries.with_values(randn({entries.nnz()}));
    numbers_ = randn({std::ranges::max(a_.shape()) * kWidths.back()});
    write_matrix(scratch_.path() / "a", a_);
    write_raw(scratch_.path() / "numbers", numbers_);
    fmt::print("\n{}: {} x {}, {} entries\n", name_, a_.size(0), a_.size(1), a_.nnz());
  }

  void beside_mkl_and_eigen() {
    const Tensor left = affordable_rows(a_);
    const Tensor right = transpose(a_);
    write_matrix(scratch_.path() / "left", left);
    write_matrix(scratch_.path() / "right", right);
    hear(benchmarks::run_command(
        fmt::format("\"$BLAS_PEER\" {} {}", scratch_.path().string(), fmt::join(kWidths, " "))));
    const Tensor narrow = cast_indices(a_, DType::i32);
    const Tensor crows = narrow.crows();
    const Tensor cols = narrow.cols();
    for (const int64_t width : kWidths) {
      const std::string kind = width == 1 ? "SpMV" : "SpMM";
      const Tensor x = dense(a_.size(1), width);
      const double warm = compare(kind, width, [&] { return matmul(a_, x); });
      compare(kind + ", cold", width,
              [&] { return matmul(csr(a_.shape(), crows, cols, a_.values()), x); });
      const Tensor g = dense(a_.size(0), width);
      compare(kind + ", transposed", width, [&] { return matmul(transpose(a_), g); });
      --next_line_;  // The same work, as a backward pass asks for it.
      compare(kind + ", with transa", width, [&] {
        Tensor out = Tensor::allocate(x.shape(), x.dtype());
        SparseBlas<Backend::cpu>::Spmm(true, false, 1, a_, g, 0, out);
        return out;
      });
      if (width == 64 && warm > 1) limits(x, warm);
    }
    compare("SpGEMM, repeated", 0, [&] { return matmul(left, right); });
  }

  void beside_torch() {
    hear(benchmarks::run_peer(
        "kernels", fmt::format("{} {}", scratch_.path().string(), fmt::join(kTorchWidths, " "))));
    for (const int64_t width : kTorchWidths) {
      const Tensor g = dense(a_.size(0), width);
      const Tensor x = parameter(dense(a_.size(1), width));
      compare("SDDMM", width, [&] { return masked_matmul(g, transpose(x), a_); });
      compare("SpMM with both gradients", width, [&, learned = parameter(a_)] {
        Tape tape;
        return tape.gradients(matmul(learned, x), {learned, x}, {.seed = g})[0];
      });
    }
  }

 private:
  Tensor dense(int64_t rows, int64_t width) const {
    return reshape(slice(numbers_, 0, 0, rows * width), {rows, width});
  }

  void hear(std::vector<std::string> lines) {
    lines_ = std::move(lines);
    next_line_ = 1;
    fmt::print("  {}\n", lines_.at(0));
  }

  double compare(const std::string& work, int64_t width, const std::function<Tensor()>& run) {
    double peer_time = 0;
    double peer_norm = 0;
    std::string peer;
    std::istringstream(lines_.at(next_line_++)) >> peer_time >> peer_norm >> peer;
    benchmarks::check_close(work, norm(cast(run(), DType::f64)).item<double>(), peer_norm, 1e-4);
    const double time = benchmarks::milliseconds({}, kSeconds, run);
    fmt::print("  {:<26}{:4}{:11.3f} ms {:>8}{:11.3f} ms {:7.2f}x\n", work, width, time, peer,
               peer_time, peer_time / time);
    ratios_.add(
        fmt::format("{}, over {}", work, peer == "PyTorch" ? "torch.sparse" : "MKL or Eigen"),
        fmt::format("{} at {}", name_, width), peer_time / time);
    return time;
  }

  // The least traffic reads each operand once, and writes the result.
  void limits(const Tensor& x, double time) {
    const auto bytes = static_cast<double>(8 * (a_.nnz() + a_.size(0)) +
                                           4 * x.size(1) * (a_.size(0) + a_.size(1)));
    set_num_threads(1);
    const double alone = benchmarks::milliseconds({}, kSeconds, [&] { matmul(a_, x); });
    set_num_threads(0);
    fmt::print(
        "  at width 64: {:.2f}x one thread; the least traffic would take {:.0f}% of the time\n",
        alone / time, 100 * bytes / bandwidth_ / time);
    ratios_.add("SpMM, over one thread", name_, alone / time);
  }

  std::string name_;
  benchmarks::Ratios& ratios_;
  double bandwidth_;
  benchmarks::Scratch scratch_;
  Tensor a_;
  Tensor numbers_;
  std::vector<std::string> lines_;
  size_t next_line_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> sources = {"gen-pruned98"};
  std::filesystem::path chart;
  examples::Program program(
      "Times the sparse products on the CPU, beside MKL, Eigen and torch.sparse.");
  program.flag("--matrices", sources, "Matrix Market files, or the gen- names in inputs.h");
  program.flag("--chart", chart, "Where to write the ratios as SVG");
  return program.run(argc, argv, [&](Device device) {
    if (!device.is_cpu()) throw Error("for a GPU, run gpu_kernels");
    const double bandwidth = memory_bandwidth();
    fmt::print("{}; a copy moves {:.1f} GB/s\n", benchmarks::machine(), bandwidth / 1e6);
    benchmarks::Ratios ratios;
    for (const std::string& source : sources) {
      Comparison comparison(source, ratios, bandwidth);
      comparison.beside_mkl_and_eigen();
      comparison.beside_torch();
    }
    ratios.print();
    if (!chart.empty()) io::write_bytes(chart, ratios.chart());
  });
}
