#include "tulle/io/internal/npz.h"

#include "tulle/io/internal/errors.h"
#include "tulle/io/internal/npy.h"

namespace tulle::io::internal {

Tensor read_npz_array(const ZipArchive& archive, const std::string& name) {
  return within("array " + excerpt(name),
                [&] { return read_npy_array(*archive.open(name + kNpySuffix)); });
}

std::vector<std::string> read_npz_strings(const ZipArchive& archive, const std::string& name) {
  return within("array " + excerpt(name),
                [&] { return read_npy_strings(*archive.open(name + kNpySuffix)); });
}

void write_npz_arrays(const std::filesystem::path& path, const NamedTensors& tensors,
                      bool compressed, std::vector<ZipMember> members) {
  std::vector<Tensor> on_host;
  while_writing(path, [&] {
    for (const auto& [name, x] : tensors) {
      const NpyHeader header = within("array " + excerpt(name), [&] { return NpyHeader::of(x); });
      members.push_back(
          {name + kNpySuffix, header.bytes(), bytes_of(on_host.emplace_back(host_array(x)))});
    }
  });
  write_zip(path, members, compressed);
}

}  // namespace tulle::io::internal
