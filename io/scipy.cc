#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <string_view>
#include <utility>

#include "tulle/autograd/tape.h"
#include "tulle/io/internal/errors.h"
#include "tulle/io/internal/npy.h"
#include "tulle/io/internal/npz.h"
#include "tulle/io/numpy.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/sparse.h"

namespace tulle::io {
namespace {

using internal::refuse;
using internal::within;
using internal::ZipArchive;

Tensor read_indices(const ZipArchive& archive, const std::string& name, int rank = 1) {
  Tensor x = internal::read_npz_array(archive, name);
  if (!is_integer(x.dtype()) || x.rank() != rank)
    refuse("the array \"{}\" must be integers of rank {}, not {}", name, rank, describe(x));
  return x;
}

// In one type, as the builders need them.
std::pair<Tensor, Tensor> read_index_pair(const ZipArchive& archive, const std::string& first,
                                          const std::string& second) {
  const Tensor a = read_indices(archive, first);
  const Tensor b = read_indices(archive, second);
  const DType dtype = a.dtype() == b.dtype() ? a.dtype() : DType::i64;
  return {cast(a, dtype), cast(b, dtype)};
}

Tensor read_coordinates(const ZipArchive& archive, const std::string& prefix) {
  if (archive.contains(prefix + "coords.npy")) return read_indices(archive, prefix + "coords", 2);
  const auto [rows, columns] = read_index_pair(archive, prefix + "row", prefix + "col");
  if (rows.numel() != columns.numel())
    refuse("there are {} rows for {} columns", rows.numel(), columns.numel());
  return concat({unsqueeze(rows, 0), unsqueeze(columns, 0)});
}

// What the names of a matrix's arrays start with: "adj_", "adj_matrix.", or nothing.
std::string prefix_of_matrix(const ZipArchive& archive, const std::string& name) {
  constexpr std::string_view kShape = "shape.npy";
  std::map<std::string, std::string> prefixes;
  for (const std::string& member : archive.names()) {
    if (!member.ends_with(kShape)) continue;
    const std::string prefix = member.substr(0, member.size() - kShape.size());
    const auto has = [&](const char* part) { return archive.contains(prefix + part + ".npy"); };
    if (std::ranges::any_of(std::array{"format", "indptr", "row", "coords"}, has))
      prefixes.emplace(prefix.substr(0, prefix.find_last_not_of("_./") + 1), prefix);
  }
  if (prefixes.empty()) refuse("the archive holds no sparse matrix; use read_npz");
  if (name.empty() && prefixes.size() == 1) return prefixes.begin()->second;
  for (const std::string& wanted :
       name.empty() ? std::vector<std::string>{"", "adj", "adj_matrix"} : std::vector{name}) {
    if (prefixes.contains(wanted)) return prefixes.at(wanted);
  }
  refuse("name one of the archive's sparse matrices: {}",
         fmt::join(prefixes | std::views::keys | std::views::transform(internal::excerpt), ", "));
}

// Arrays that were saved one by one come with no format. By custom they are then not CSC.
std::string format_of_matrix(const ZipArchive& archive, const std::string& prefix) {
  if (!archive.contains(prefix + "format.npy"))
    return archive.contains(prefix + "indptr.npy") ? "csr" : "coo";
  const std::vector<std::string> words = internal::read_npz_strings(archive, prefix + "format");
  if (words.size() != 1) refuse("the format must be one word, not {}", words.size());
  return words[0];
}

Tensor read_sparse(const ZipArchive& archive, const std::string& name) {
  const std::string prefix = prefix_of_matrix(archive, name);
  const std::string format = format_of_matrix(archive, prefix);
  if (format != "csr" && format != "csc" && format != "coo")
    refuse("the format {} is not read; save matrix.tocsr()", internal::excerpt(format));
  const Shape shape = read_indices(archive, prefix + "shape").to_vector<int64_t>();
  if (shape.empty() || shape.size() > (format == "coo" ? kMaxRank : 2))
    refuse("{} cannot have {} dimensions", format, shape.size());
  const Tensor values = internal::read_npz_array(archive, prefix + "data");
  if (values.rank() != 1)
    refuse("the array \"{}data\" must be a list, not {}", prefix, describe(values));
  if (format == "coo") return coo(shape, read_coordinates(archive, prefix), values);

  const auto [offsets, indices] = read_index_pair(archive, prefix + "indptr", prefix + "indices");
  if (shape.size() == 1) return reshape(csr({1, shape[0]}, offsets, indices, values), shape);
  if (format == "csr") return csr(shape, offsets, indices, values);
  return transpose(csr({shape[1], shape[0]}, offsets, indices, values));
}

NamedTensors arrays_of(const Tensor& x, ScipyFormat format) {
  if (x.sparse_dim() != x.rank())
    refuse("SciPy holds sparse arrays of single numbers, and this is {}", describe(x));
  if (is_half(x.dtype())) refuse("SciPy has no {}; use cast(x, DType::f32)", x.dtype());
  if (format != ScipyFormat::coo) {
    if (x.rank() != 2) refuse("SciPy's CSR and CSC hold one matrix, and this is {}", describe(x));
    const Tensor rows = to_csr(format == ScipyFormat::csc ? transpose(x) : x);
    return {{"indptr", rows.crows()}, {"indices", rows.cols()}, {"data", rows.values()}};
  }
  if (x.rank() != 2) return {{"coords", x.indices()}, {"data", x.values()}};
  return {
      {"row", squeeze(slice(x.indices(), 0, 0, 1), 0)}, {"col", x.cols()}, {"data", x.values()}};
}

}  // namespace

Tensor read_scipy_npz(const std::filesystem::path& path, const std::string& name) {
  return within(path.string(), [&] { return read_sparse(ZipArchive(path), name); });
}

void write_scipy_npz(const std::filesystem::path& path, const Tensor& x,
                     const ScipyNpzOptions& options) {
  const NoTape not_part_of_a_model;
  const bool has_rows = x.layout() == Layout::csr && x.rank() == 2;
  const ScipyFormat format =
      options.format.value_or(has_rows ? ScipyFormat::csr : ScipyFormat::coo);
  NamedTensors arrays = internal::while_writing(path, [&] {
    if (!x.is_sparse()) refuse("the tensor is {}; use write_npy or to_csr", describe(x));
    return arrays_of(x, format);
  });
  arrays.push_back({"shape", tensor<int64_t>({x.rank()}, x.shape())});
  // Without this SciPy makes one of its old matrix classes, which have rank 2 alone.
  arrays.push_back({"_is_array", tensor<bool>({}, {true})});
  constexpr std::array<std::string_view, 3> kNames = {"csr", "csc", "coo"};
  const internal::ZipMember name = {"format.npy", internal::NpyHeader{"|S3"}.bytes(),
                                    kNames.at(static_cast<size_t>(format))};
  internal::write_npz_arrays(path, arrays, options.compressed, {name});
}

}  // namespace tulle::io
