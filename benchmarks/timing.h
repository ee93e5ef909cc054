#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <numeric>
#include <vector>

namespace benchmarks {

/// The median time of a call: of 200, or as many as fit in `seconds`, and at least 3 unless they
/// pass 2 s. Calls warm up first for a quarter of `seconds`, since threads that have slept take
/// some milliseconds to find their cores. Each peer is timed in the same way.
inline double milliseconds(double seconds, const std::function<void()>& call) {
  using Clock = std::chrono::steady_clock;
  const auto after = [](double wait) { return Clock::now() + std::chrono::duration<double>(wait); };
  auto stop = after(seconds / 4);
  while (Clock::now() < stop) call();
  std::vector<double> times;
  for (stop = after(seconds);
       (times.size() < 3 && std::reduce(times.begin(), times.end()) < 2000) ||
       (times.size() < 200 && Clock::now() < stop);) {
    const Clock::time_point start = Clock::now();
    call();
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace benchmarks
