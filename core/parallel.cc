#include "tulle/core/parallel.h"

#include <omp.h>
#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <ranges>
#include <thread>
#include <utility>
#include <vector>

#include "tulle/core/check.h"
#include "tulle/core/limits.h"
#include "tulle/core/partition.h"

namespace tulle {

using namespace internal;

namespace {

// Long loops are cut finer than one piece a thread, so that a delayed thread holds up little.
constexpr int64_t kPiecesPerThread = 8;
constexpr int64_t kGrainsPerPiece = 8;

thread_local int thread_limit = 0;
thread_local bool inside_loop = false;
std::atomic<bool> forked = false;

// OpenMP's pool does not survive a fork, even if only the host has used it so far.
[[gnu::constructor]] void watch_for_forks() {
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

// Unless it is told a number, OpenMP counts the CPUs, of whose time a container may have little.
int default_threads() {
  static const int processors = std::getenv("OMP_NUM_THREADS") ? 0 : omp_get_num_procs();
  const int threads = omp_get_max_threads();
  return threads == processors
             ? static_cast<int>(std::min<int64_t>(threads, cpu_quota().value_or(threads)))
             : threads;
}

void run_on_threads(int count, FunctionRef<void(int thread, int threads)> work) {
#ifdef __SANITIZE_THREAD__
  // ThreadSanitizer cannot see the synchronisation inside OpenMP's runtime.
  std::vector<std::jthread> others;
  for (int thread = 1; thread < count; ++thread) others.emplace_back(work, thread, count);
  work(0, count);
#else
  // Always the whole team: GCC's runtime ends the threads that a smaller one leaves out.
#pragma omp parallel num_threads(num_threads())
  if (const int thread = omp_get_thread_num(); thread < count) {
    work(thread, std::min(count, omp_get_num_threads()));
  }
#endif
}

}  // namespace

int num_threads() {
  if (inside_loop || thread_limit == 1 || forked || omp_in_parallel() != 0) return 1;
  return thread_limit > 0 ? thread_limit : default_threads();
}

void set_num_threads(int count) {
  constexpr int kMostThreads = 1024;
  const Call call("set_num_threads");
  require(count >= 0 && count <= kMostThreads, "the count is {}; it must be from 0 to {}", count,
          kMostThreads);
  thread_limit = count;
}

int internal::exchange_thread_limit(int count) { return std::exchange(thread_limit, count); }

void parallel_for(int64_t count, int64_t grain, FunctionRef<void(int64_t, int64_t)> body) {
  if (count <= 0) return;
  const int64_t grains = count / std::max<int64_t>(grain, 1);
  const int threads = grains < 2 ? 1 : static_cast<int>(std::min<int64_t>(grains, num_threads()));
  if (threads == 1) return body(0, count);

  const int64_t pieces =
      threads * std::clamp<int64_t>(grains / threads / kGrainsPerPiece, 1, kPiecesPerThread);
  const auto start = [&](int64_t piece) {
    return count / pieces * piece + std::min(piece, count % pieces);
  };
  std::atomic<int64_t> taken = 0;
  std::once_flag failed;
  std::exception_ptr failure;
  run_on_threads(threads, [&](int thread, int team) {
    inside_loop = true;
    try {
      // A thread's first piece is fixed, so that it finds the last op's output in its own cache.
      for (int64_t piece = thread; piece < pieces; piece = team + taken++) {
        body(start(piece), start(piece + 1));
      }
    } catch (...) {
      std::call_once(failed, [&] { failure = std::current_exception(); });
    }
    inside_loop = false;
  });
  if (failure) std::rethrow_exception(failure);
}

void internal::Partition::run(FunctionRef<void(int64_t, int64_t, int64_t)> body) const {
  parallel_for(parts_, 1, [&](int64_t first, int64_t last) {
    for (int64_t part = first; part < last; ++part) body(part, begin(part), begin(part + 1));
  });
}

void parallel_for_rows(const int64_t* offsets, int64_t rows, int64_t grain,
                       FunctionRef<void(int64_t, int64_t)> body) {
  // A row costs about as much as two entries, even an empty one.
  const auto cost_before = [&](int64_t row) { return offsets[row] - offsets[0] + 2 * row; };
  const auto first_row_from = [&](int64_t cost) {
    const auto all = std::views::iota(int64_t{0}, rows + 1);
    return *std::ranges::lower_bound(all, cost, {}, cost_before);
  };
  parallel_for(cost_before(rows), grain, [&](int64_t begin, int64_t end) {
    const int64_t first = first_row_from(begin);
    const int64_t last = first_row_from(end);
    if (first < last) body(first, last);
  });
}

}  // namespace tulle
