// Reads the public sample files, and has SciPy, NumPy and safetensors check what Tulle makes of
// them.

#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "benchmarks/harness.h"
#include "examples/common/program.h"

using namespace tulle;
using Complex = std::complex<double>;
using Path = std::filesystem::path;

namespace {

// A line's "rows columns entries sum weighted_sum", where the sum may be written as 1.0+2.0j.
bool has_values(const Tensor& matrix, std::istream& expected) {
  Shape shape(2);
  int64_t entries = 0;
  std::string total_text;
  double weighted = 0;
  expected >> shape[0] >> shape[1] >> entries >> total_text >> weighted;
  size_t split = 0;
  const double real = std::stod(total_text, &split);
  Complex total(real, split < total_text.size() ? std::stod(total_text.substr(split)) : 0);
  if (matrix.shape() != shape || matrix.nnz() != entries) return false;

  const double tolerance = 1e-14 * weighted;
  const std::vector<Complex> cells = to_dense(matrix).to_vector<Complex>();
  for (int64_t row = 0; row < shape[0]; ++row) {
    for (int64_t column = 0; column < shape[1]; ++column) {
      const Complex value = cells[row * shape[1] + column];
      total -= value;
      weighted -= std::abs(value) * static_cast<double>((row + 1) * (column + 2));
    }
  }
  return std::abs(total) <= tolerance && std::abs(weighted) <= tolerance;
}

std::string refusal_of(const Path& path) {
  try {
    io::read_matrix_market(path);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

void check_matrix_market(const Path& folder) {
  std::ifstream table(folder / "expected.tsv");
  std::string line;
  if (!std::getline(table, line))
    throw Error(fmt::format("{} has no expected.tsv", folder.string()));
  int agreed = 0;
  int refused = 0;
  while (std::getline(table, line)) {
    std::istringstream fields(line);
    std::string name;
    fields >> name;
    const Path path = folder / name;
    if (name.starts_with("fmm_invalid_")) {
      const std::string refusal = refusal_of(path);
      if (!std::filesystem::exists(path) || !refusal.starts_with(path.string()))
        throw Error(name + " is not refused with a cause");
      fmt::print("  {}\n", refusal.substr(refusal.find(name)));
      ++refused;
    } else if (!line.ends_with("rejected")) {
      if (!has_values(io::read_matrix_market(path), fields))
        throw Error(name + " has other values");
      ++agreed;
    }
  }
  fmt::print("Matrix Market: {} files give SciPy's values, and {} invalid ones are refused\n",
             agreed, refused);
}

// Under the sample's own name, for the peer to compare.
void rewrite_samples(const Path& from, const Path& to) {
  for (const char* kind : {"edgelist", "npz", "safetensors"}) {
    std::filesystem::create_directory(to / kind);
    for (const auto& entry : std::filesystem::directory_iterator(from / kind)) {
      const Path& path = entry.path();
      const Path copy = to / kind / path.filename();
      if (path.extension() == ".safetensors") {
        const io::Safetensors file = io::read_safetensors(path);
        io::write_safetensors(copy, file.tensors, file.metadata);
      } else if (path.stem().string().ends_with("_numpy")) {
        io::write_npz(copy, io::read_npz(path));
      } else if (path.extension() == ".npz") {
        io::write_scipy_npz(copy, io::read_scipy_npz(path));
      } else {
        io::write_scipy_npz(
            copy,
            io::read_edge_list(path, io::Direction::directed, io::RepeatedEdge::sum).adjacency);
      }
    }
  }
}

// The peer knows this matrix too.
void write_each_type(const Path& folder) {
  const Tensor known = csr<Complex>({2, 3}, {0, 2, 3}, {0, 2, 1}, {{1, 5}, {-2, 0}, {3, -1}});
  NamedTensors in_numpy;
  NamedTensors all = {{"sparse", cast(known, DType::f32)}};
  for (size_t type = 0; type < kDTypeCount; ++type) {
    const Tensor sparse = cast(known, static_cast<DType>(type));
    const std::string name(format_as(sparse.dtype()));
    all.push_back({name, to_dense(sparse)});
    if (sparse.dtype() == DType::bf16) continue;
    in_numpy.push_back(all.back());
    io::write_npy(folder / (name + ".npy"), to_dense(sparse));
    if (sparse.dtype() == DType::f16) continue;
    io::write_matrix_market(folder / (name + ".mtx.gz"), sparse);
    io::write_matrix_market(folder / (name + ".mtx"), to_dense(sparse));
    io::write_scipy_npz(folder / (name + ".csr.npz"), sparse);
    io::write_scipy_npz(folder / (name + ".csc.npz"), sparse, {.format = io::ScipyFormat::csc});
    io::write_scipy_npz(folder / (name + ".coo.npz"), to_coo(sparse), {.compressed = false});
  }
  io::write_scipy_npz(folder / "cube.npz", reshape(known, {2, 1, 3}));
  io::write_npz(folder / "stored.npz", in_numpy);
  io::write_npz(folder / "compressed.npz", in_numpy, {.compressed = true});
  io::write_safetensors(folder / "all.safetensors", all, {{"by", "Tulle"}});
}

}  // namespace

int main(int argc, char** argv) {
  Path data;
  examples::Program program("Checks the readers and writers against SciPy, NumPy and safetensors.");
  program.flag("--data", data, "A folder that holds mtx/, edgelist/, npz/ and safetensors/");
  return program.run(argc, argv, [&](Device) {
    check_matrix_market(data / "mtx");
    const benchmarks::Scratch scratch;
    rewrite_samples(data, scratch.path());
    write_each_type(scratch.path());
    const std::string folders = fmt::format("'{}' '{}'", data.string(), scratch.path().string());
    for (const std::string& line : benchmarks::run_peer("formats_samples", folders))
      fmt::print("{}\n", line);
  });
}
