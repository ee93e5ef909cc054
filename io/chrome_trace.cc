// The member of Profiler that writes a file.

#include "tulle/io/internal/atomic_file.h"
#include "tulle/ops/profiler.h"

void tulle::Profiler::write_chrome_trace(const std::filesystem::path& path) const {
  io::internal::AtomicFile file(path, io::internal::AtomicFile::Compression::none);
  each_piece_of_trace([&](std::string_view piece) { file.write(piece); });
  file.commit();
}
