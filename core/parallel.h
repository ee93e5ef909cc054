#pragma once

#include <algorithm>
#include <cstdint>

#include "tulle/core/function_ref.h"

namespace tulle {

/// Threads that an op on this thread may use: OpenMP's setting, within a container's share of the
/// CPUs, unless it has been set here.
int num_threads();

/// Limits the ops that this thread runs. 0 goes back to OpenMP's setting, which stays untouched.
void set_num_threads(int count);

/// Cheap steps, such as one addition each, that make it worth waking a thread.
inline constexpr int64_t kGrain = 16384;

/// The grain of a loop whose iterations take `steps` cheap steps each.
constexpr int64_t grain_for(int64_t steps) {
  return std::max<int64_t>(1, kGrain / std::max<int64_t>(1, steps));
}

/// Calls `body(begin, end)` on ranges that cover [0, count), in parallel, each at least `grain`
/// long. Rethrows on the caller. Runs serially inside another parallel loop, and after a fork.
void parallel_for(int64_t count, int64_t grain, detail::FunctionRef<void(int64_t, int64_t)> body);

/// Like parallel_for over rows, for rows of uneven length: row r holds the entries from offsets[r]
/// to offsets[r + 1], and each range gets a like share of entries. `grain` counts entries.
void parallel_for_rows(const int64_t* offsets, int64_t rows, int64_t grain,
                       detail::FunctionRef<void(int64_t, int64_t)> body);

}  // namespace tulle
