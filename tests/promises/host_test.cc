// Tulle in a process that forks, exits and has limits.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "tests/support/fixtures.h"
#include "tulle/core/limits.h"

// What `#pragma omp parallel` calls.
extern "C" void GOMP_parallel(void (*work)(void*), void* data, unsigned threads, unsigned flags);

namespace tulle::test {
namespace {

// Each of these runs in a new process, which has not used Tulle yet.
class Process : public testing::Test {
 protected:
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

Tensor wide_product() { return matmul(ones({300, 700}), ones({700, 700})); }

[[noreturn]] void fork_after_own_threads() {
  GOMP_parallel([](void*) {}, nullptr, 2, 0);
  if (fork() == 0) {
    alarm(20);
    _exit(mean(wide_product()).item<float>() == 700 ? 0 : 1);
  }
  int status = 1;
  wait(&status);
  _exit(status == 0 ? 0 : 1);
}

TEST_F(Process, ForksAfterTheHostHasUsedOpenMp) {
  EXPECT_EXIT(fork_after_own_threads(), testing::ExitedWithCode(0), "");
}

#if !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)  // They end the process their way.

std::atomic<int> rounds = 0;

[[noreturn]] void exit_while_threads_work() {
  // Handlers run last to first, so this one sees what the others have left.
  std::atexit([] {
    alarm(20);
    for (const int seen = rounds; rounds < seen + 3;) std::this_thread::yield();
    const Tensor w = parameter(ones({1}));
    Tape tape;
    if (tape.gradients(sum(w * 2), {w})[0].item<float>() != 2) _exit(1);
  });
  std::thread([] {
    for (;; ++rounds) dropout(wide_product(), 0.5, Mode::train);
  }).detach();
  const Tape tape;
  while (rounds < 2) std::this_thread::yield();
  std::exit(0);
}

TEST_F(Process, ExitsWhileThreadsWork) {
  EXPECT_EXIT(exit_while_threads_work(), testing::ExitedWithCode(0), "");
}

[[noreturn]] void multiply_under_a_cap() {
  set_num_threads(1);
  ones({1});
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit cap = {pages * getpagesize() + (40 << 20), RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &cap);
  const bool is_refused = throws(wide_product, {"matmul: out of memory"});
  cap.rlim_cur = RLIM_INFINITY;
  setrlimit(RLIMIT_AS, &cap);
  _exit(is_refused && mean(wide_product()).item<float>() == 700 ? 0 : 1);
}

TEST_F(Process, GoesOnAfterADenseProductRunsOutOfMemory) {
  EXPECT_EXIT(multiply_under_a_cap(), testing::ExitedWithCode(0), "");
}

#endif

TEST(ControlGroups, TheTightestLimitAboveTheProcessCounts) {
  write_file("proc/self/cgroup", "0::/pods/own\n");
  write_file("sys/fs/cgroup/pods/memory.max", "5000\n");
  write_file("sys/fs/cgroup/pods/cpu.max", "max 100000\n");
  write_file("sys/fs/cgroup/pods/own/memory.max", "max\n");
  write_file("sys/fs/cgroup/pods/own/memory.swap.max", "0\n");
  write_file("sys/fs/cgroup/pods/own/cpu.max", "250000 100000\n");
  write_file("sys/fs/cgroup/pods/other/memory.max", "10\n");
  const auto limits = internal::GroupLimits::read(scratch_path(""));
  EXPECT_EQ(limits.memory, 5000);
  EXPECT_EQ(limits.swap, 0);
  EXPECT_EQ(limits.cpus, 3);
}

TEST(ControlGroups, VersionOneIsReadWhereAContainerSeesIt) {
  write_file("proc/self/cgroup", "5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n");
  write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
  write_file("sys/fs/cgroup/memory/memory.memsw.limit_in_bytes", "9000\n");
  write_file("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  write_file("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  const auto limits = internal::GroupLimits::read(scratch_path(""));
  EXPECT_EQ(limits.memory, 7000);
  EXPECT_EQ(limits.swap, 2000);
  EXPECT_EQ(limits.cpus, std::nullopt);
}

}  // namespace
}  // namespace tulle::test
