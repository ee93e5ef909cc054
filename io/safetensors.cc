#include "tulle/io/safetensors.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "tulle/io/internal/atomic_file.h"
#include "tulle/io/internal/errors.h"
#include "tulle/io/internal/safetensors_header.h"
#include "tulle/ops/sparse.h"

namespace tulle::io {
namespace {

using internal::excerpt;
using internal::refuse;
using internal::SafetensorsHeader;
using internal::within;

// Puts each sparse tensor in the place of its values, and drops its indices.
void join_sparse(const SafetensorsHeader& header, NamedTensors& arrays) {
  std::map<std::string, NamedTensor*> by_name;
  for (NamedTensor& array : arrays) by_name[array.name] = &array;
  const auto claim = [&](const std::string& name) -> NamedTensor& {
    const auto found = by_name.extract(name);
    if (!found) refuse("{} is missing", excerpt(name));
    return *found.mapped();
  };
  for (const auto& [name, sparse] : header.sparse) {
    within("sparse tensor " + excerpt(name), [&] {
      const auto take = [&](const char* part) {
        return std::exchange(claim(name + part).tensor, {});
      };
      NamedTensor& values = claim(name + ".values");
      values.name = name;
      values.tensor = sparse.layout == Layout::coo
                          ? coo(sparse.shape, take(".indices"), values.tensor)
                          : csr(sparse.shape, take(".crows"), take(".cols"), values.tensor);
    });
  }
  for (const auto& [name, array] : by_name) {
    if (header.sparse.contains(name)) refuse("{} is both dense and sparse", excerpt(name));
  }
  std::erase_if(arrays, [](const NamedTensor& array) { return !array.tensor.defined(); });
}

NamedTensors split_sparse(const NamedTensors& tensors, SafetensorsHeader& header) {
  NamedTensors arrays;
  std::set<std::string> names;
  const auto reserve = [&](const std::string& name) {
    if (!names.insert(name).second) refuse("two tensors need the name {}", excerpt(name));
  };
  const auto add = [&](const std::string& name, const Tensor& x) {
    reserve(name);
    arrays.push_back({name, x});
  };
  for (const auto& [name, x] : tensors) {
    if (!x.defined()) refuse("tensor {} is undefined", excerpt(name));
    if (!x.is_sparse()) {
      add(name, x);
      continue;
    }
    reserve(name);
    header.sparse[name] = {x.layout(), x.shape()};
    add(name + ".values", x.stored_values());
    if (x.layout() == Layout::coo) {
      add(name + ".indices", x.indices());
    } else {
      add(name + ".crows", x.crows());
      add(name + ".cols", x.cols());
    }
  }
  return arrays;
}

}  // namespace

Safetensors read_safetensors(const std::filesystem::path& path) {
  return within(path.string(), [&] {
    internal::BinaryFile file(path);
    SafetensorsHeader header = SafetensorsHeader::read(file);
    const int64_t start = file.position();
    NamedTensors tensors;
    for (const SafetensorsHeader::Array& array : header.arrays) {
      file.seek(start + array.begin);
      tensors.push_back({array.name, within("tensor " + excerpt(array.name), [&] {
                           return internal::read_array(file, array.shape, array.type);
                         })});
    }
    join_sparse(header, tensors);
    return Safetensors{std::move(tensors), std::move(header.metadata)};
  });
}

Metadata read_safetensors_metadata(const std::filesystem::path& path) {
  return within(path.string(), [&] {
    internal::BinaryFile file(path);
    return SafetensorsHeader::read(file).metadata;
  });
}

void write_safetensors(const std::filesystem::path& path, const NamedTensors& tensors,
                       const Metadata& metadata) {
  SafetensorsHeader header;
  header.metadata = metadata;
  const NamedTensors arrays =
      internal::while_writing(path, [&] { return split_sparse(tensors, header); });
  for (const auto& [name, x] : arrays) header.arrays.push_back({name, {x.dtype()}, x.shape()});

  // The format allows no gaps, so the widest types go first, and every array is then aligned.
  auto order = std::views::iota(0UZ, arrays.size()) | std::ranges::to<std::vector>();
  std::ranges::sort(order, {},
                    [&](size_t i) { return std::pair(-header.arrays[i].type.bytes, i); });
  for (int64_t at = 0; const size_t i : order) {
    header.arrays[i].begin = at;
    at += internal::stored_bytes(header.arrays[i].shape, header.arrays[i].type);
  }

  internal::AtomicFile file(path, internal::AtomicFile::Compression::none);
  file.write(internal::while_writing(path, [&] { return header.bytes(); }));
  for (const size_t i : order)
    file.write(internal::bytes_of(internal::host_array(arrays[i].tensor)));
  file.commit();
}

}  // namespace tulle::io
