#include "tulle/io/numpy.h"

#include <utility>

#include "tulle/io/internal/atomic_file.h"
#include "tulle/io/internal/errors.h"
#include "tulle/io/internal/npy.h"
#include "tulle/io/internal/npz.h"
#include "tulle/ops/internal/support.h"

namespace tulle::io {

using namespace tulle::internal;

namespace {

using internal::NpyHeader;
using internal::refuse;
using internal::within;

// Those that do not hold text.
std::vector<std::string> array_names(const internal::ZipArchive& archive) {
  if (archive.contains("format.npy") && archive.contains("data.npy") &&
      archive.contains("shape.npy")) {
    refuse("this is a SciPy sparse matrix; use read_scipy_npz");
  }
  std::vector<std::string> names;
  for (const std::string& name : archive.names()) {
    if (name.ends_with(".pkl")) refuse("the archive holds pickled objects, which are never read");
    if (!name.ends_with(internal::kNpySuffix))
      refuse("the member {} is not an .npy file", internal::excerpt(name));
    std::string key = name.substr(0, name.rfind('.'));
    const NpyHeader header = within("array " + internal::excerpt(key),
                                    [&] { return NpyHeader::read(*archive.open(name)); });
    if (header.descr.contains('O'))
      refuse(
          "array {}: it holds pickled objects, which are never read; name the arrays that you want",
          internal::excerpt(key));
    if (!header.holds_text()) names.push_back(std::move(key));
  }
  return names;
}

}  // namespace

Tensor read_npy(const std::filesystem::path& path) {
  return within(path.string(), [&] {
    internal::BinaryFile file(path);
    return internal::read_npy_array(file);
  });
}

std::vector<std::string> read_npy_text(const std::filesystem::path& path) {
  return within(path.string(), [&] {
    internal::BinaryFile file(path);
    return internal::read_npy_strings(file);
  });
}

Tensor map_npy(const std::filesystem::path& path) {
  ensure_installed();  // As whatever else makes a tensor does.
  return within(path.string(), [&] {
    internal::BinaryFile file(path);
    const NpyHeader header = NpyHeader::read(file);
    const internal::StoredType type = header.checked_type(file.bytes_left());
    if (!type.is_native())
      refuse("{} values must be converted, so they cannot be mapped; use read_npy", header.descr);
    if (file.position() % type.bytes != 0)
      refuse("the values are not aligned, so they cannot be mapped; use read_npy");
    Tensor x = Tensor::over(file.map_rest(), header.shape, header.strides(), type.dtype);
    if (type.dtype == DType::boolean) internal::check_booleans(x);
    return x;
  });
}

void write_npy(const std::filesystem::path& path, const Tensor& x) {
  const NpyHeader header = internal::while_writing(path, [&] { return NpyHeader::of(x); });
  internal::AtomicFile file(path, internal::AtomicFile::Compression::none);
  file.write(header.bytes());
  file.write(internal::bytes_of(internal::host_array(x)));
  file.commit();
}

NamedTensors read_npz(const std::filesystem::path& path, const std::vector<std::string>& names) {
  return within(path.string(), [&] {
    const internal::ZipArchive archive(path);
    NamedTensors tensors;
    for (const std::string& name : names.empty() ? array_names(archive) : names)
      tensors.push_back({name, internal::read_npz_array(archive, name)});
    return tensors;
  });
}

std::vector<std::string> read_npz_text(const std::filesystem::path& path, const std::string& name) {
  return within(path.string(),
                [&] { return internal::read_npz_strings(internal::ZipArchive(path), name); });
}

void write_npz(const std::filesystem::path& path, const NamedTensors& tensors,
               const NpzOptions& options) {
  internal::write_npz_arrays(path, tensors, options.compressed);
}

}  // namespace tulle::io
