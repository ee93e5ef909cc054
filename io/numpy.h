#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tulle/ops/named_tensors.h"

// NumPy's and SciPy's files. Integer types that Tulle lacks are widened. A malformed file, a
// pickled object or any other type throws "path: cause", and a write that fails leaves what was
// there.
namespace tulle::io {

/// Reads an .npy file of either byte order, in C or Fortran order.
Tensor read_npy(const std::filesystem::path& path);

/// Reads an .npy file of strings, in row-major order. Unicode becomes UTF-8.
std::vector<std::string> read_npy_text(const std::filesystem::path& path);

/// An .npy file as a read-only map, whose pages are read as they are used, so it may be larger than
/// memory. Its type must be one of Tulle's, and the file must not change while the tensor lives.
Tensor map_npy(const std::filesystem::path& path);

/// Writes a dense tensor of any type but bf16, which NumPy lacks.
void write_npy(const std::filesystem::path& path, const Tensor& x);

/// Reads what numpy.savez or savez_compressed wrote: the arrays with these names, or all but
/// those of text.
NamedTensors read_npz(const std::filesystem::path& path,
                      const std::vector<std::string>& names = {});

/// Reads an archive's array of strings, as read_npy_text does.
std::vector<std::string> read_npz_text(const std::filesystem::path& path, const std::string& name);

/// How NumPy arrays are archived.
struct NpzOptions {
  /// As numpy.savez_compressed writes it.
  bool compressed = false;
};

/// For numpy.load. Each name becomes a key.
void write_npz(const std::filesystem::path& path, const NamedTensors& tensors,
               const NpzOptions& options = {});

/// Reads what scipy.sparse.save_npz wrote: CSR and CSC as CSR, and COO of any rank as COO. Repeated
/// entries are summed. It also reads a matrix that is stored among other arrays, as `adj_data`,
/// `adj_indices`, `adj_indptr` and `adj_shape`. Of several it takes `name`, by default "adj".
Tensor read_scipy_npz(const std::filesystem::path& path, const std::string& name = {});

/// The class that scipy.sparse.load_npz gives.
enum class ScipyFormat : uint8_t { csr, csc, coo };

/// How a SciPy matrix is archived.
struct ScipyNpzOptions {
  /// By default, the tensor's layout.
  std::optional<ScipyFormat> format = {};
  bool compressed = true;
};

/// Writes a sparse tensor for scipy.sparse.load_npz, which has no half types.
void write_scipy_npz(const std::filesystem::path& path, const Tensor& x,
                     const ScipyNpzOptions& options = {});

}  // namespace tulle::io
