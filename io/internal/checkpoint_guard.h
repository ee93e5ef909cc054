#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "tulle/core/function_ref.h"

// Keeps two runs, which are two processes, from overwriting one checkpoint. A lock stops those that
// are alive together on one machine. A look at the file stops the rest.
namespace tulle::io::internal {

/// Tells one version of a file from another, whatever its name.
struct FileVersion {
  /// Nothing, if there is no such file.
  static std::optional<FileVersion> of(const std::filesystem::path& path);
  auto operator<=>(const FileVersion&) const = default;

  uint64_t device;
  uint64_t inode;
  int64_t bytes;
  int64_t written;  ///< Nanoseconds since 1970.
};

/// Notes that this run has read that version, and so may save over it.
void note_checkpoint(const std::filesystem::path& path, const FileVersion& version);

/// Keeps the path for this run until it ends. Throws if another has it.
void claim_path(const std::filesystem::path& path);

/// Claims the path and calls `write`. Throws instead if a file has come there that this run has not
/// read, and `is_checkpoint` says that it is one.
void write_guarded(const std::filesystem::path& path,
                   tulle::detail::FunctionRef<bool()> is_checkpoint,
                   tulle::detail::FunctionRef<void()> write);

}  // namespace tulle::io::internal
