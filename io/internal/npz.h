#pragma once

#include <string>
#include <vector>

#include "tulle/io/internal/zip_archive.h"
#include "tulle/ops/named_tensors.h"

// A zip archive of .npy files.
namespace tulle::io::internal {

inline constexpr char kNpySuffix[] = ".npy";

/// Errors name the array.
Tensor read_npz_array(const ZipArchive& archive, const std::string& name);
std::vector<std::string> read_npz_strings(const ZipArchive& archive, const std::string& name);

/// Writes the tensors after the members given.
void write_npz_arrays(const std::filesystem::path& path, const NamedTensors& tensors,
                      bool compressed, std::vector<ZipMember> members = {});

}  // namespace tulle::io::internal
