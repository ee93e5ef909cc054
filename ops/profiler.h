#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tulle/core/device.h"
#include "tulle/core/function_ref.h"

namespace tulle {

/// What one op has cost. *Self* leaves out the ops that it called, and *total* takes them in.
struct OpProfile {
  /// "matmul", or "matmul backward".
  std::string name;
  /// A call from within the same op is not counted again.
  int64_t calls = 0;
  double self_seconds = 0;
  double total_seconds = 0;
  /// Allocated on any device, over all the calls, whether or not it was freed later.
  size_t self_bytes = 0;
  size_t total_bytes = 0;
};

/// How much a Profiler keeps.
struct ProfilerOptions {
  /// The trace holds this many calls, at 32 bytes each. Later ones count in the table alone.
  size_t most_events = 1'000'000;
};

/// Measures the ops that this thread runs, for as long as it is in scope:
///
///   Profiler profiler(device);
///   step();
///   std::cout << profiler;
///
/// It waits for `device` around each op, so that an op is charged with its own kernels. Meanwhile a
/// CapturedStep runs op by op. A thread has one profiler at a time.
class Profiler {
 public:
  explicit Profiler(Device device, const ProfilerOptions& options = {});
  ~Profiler();
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  /// The ops so far, with the most self time first.
  std::vector<OpProfile> ops() const;

  /// The most memory that was live on the device when an op ended.
  size_t peak_bytes() const;

  /// Writes the calls so far as JSON, for chrome://tracing or Perfetto.
  void write_chrome_trace(const std::filesystem::path& path) const;

 private:
  class Log;
  void each_piece_of_trace(detail::FunctionRef<void(std::string_view)> write) const;

  std::unique_ptr<Log> log_;
};

/// A table of time and memory by op. Lets fmt print a Profiler.
std::string format_as(const Profiler& profiler);
std::ostream& operator<<(std::ostream& stream, const Profiler& profiler);

}  // namespace tulle
