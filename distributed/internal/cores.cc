#include "tulle/distributed/internal/cores.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>

#include "tulle/core/limits.h"
#include "tulle/core/parallel.h"

namespace tulle::distributed::internal {
namespace {

pid_t parent_of(pid_t process) {
  std::ifstream status("/proc/" + std::to_string(process) + "/status");
  for (std::string word; status >> word && word != "PPid:";) {
  }
  pid_t parent = 0;
  status >> parent;
  return parent;
}

// Those of the nearest ancestor that has more, since a script may lie between it and the rank.
cpu_set_t launcher_cpus(const cpu_set_t& own) {
  constexpr int kMostSteps = 3;
  pid_t process = getppid();
  for (int step = 0; step < kMostSteps && process > 1; ++step, process = parent_of(process)) {
    cpu_set_t cpus;
    if (sched_getaffinity(process, sizeof(cpus), &cpus) != 0) break;
    if (CPU_COUNT(&cpus) > CPU_COUNT(&own)) return cpus;
    // The launcher is the first that was not itself started as a rank.
    std::ifstream variables("/proc/" + std::to_string(process) + "/environ");
    bool is_rank = false;
    for (std::string line; std::getline(variables, line, '\0');)
      is_rank |= line.starts_with("PMIX_RANK=");
    if (!is_rank) break;
  }
  return own;
}

// OpenMP's threads may be there already.
void bind_all_threads(const cpu_set_t& cpus) {
  std::error_code failure;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", failure)) {
    sched_setaffinity(std::stoi(task.path().filename()), sizeof(cpus), &cpus);
  }
}

}  // namespace

ShareOfCores::ShareOfCores(int ranks_on_machine)
    : threads_before_(tulle::internal::exchange_thread_limit(0)) {
  cpu_set_t own;
  CPU_ZERO(&own);
  sched_getaffinity(0, sizeof(own), &own);
  const cpu_set_t all = launcher_cpus(own);
  const int64_t cpus =
      std::min<int64_t>(CPU_COUNT(&all), tulle::internal::cpu_quota().value_or(CPU_SETSIZE));
  int threads = std::getenv("OMP_NUM_THREADS")
                    ? num_threads()
                    : std::max(1, static_cast<int>(cpus) / ranks_on_machine);
  if (threads_before_ > 0) threads = std::min(threads, threads_before_);
  set_num_threads(threads);
  if (threads <= CPU_COUNT(&own) || CPU_EQUAL(&own, &all)) return;
  binding_ = own;
  bind_all_threads(all);
}

ShareOfCores::~ShareOfCores() {
  if (binding_) bind_all_threads(*binding_);
  tulle::internal::exchange_thread_limit(threads_before_);
}

}  // namespace tulle::distributed::internal
