#include "tulle/core/limits.h"

#include <sys/sysinfo.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <utility>

namespace tulle::internal {
namespace {

// Nothing for "max", for -1, or for a missing file.
std::optional<int64_t> read_limit(std::istream&& file) {
  int64_t value = 0;
  return file >> value && value >= 0 ? std::optional(value) : std::nullopt;
}

void tighten(std::optional<int64_t>& limit, std::optional<int64_t> other) {
  if (other) limit = std::min(*other, limit.value_or(*other));
}

std::optional<int64_t> cpus_for(std::optional<int64_t> quota, std::optional<int64_t> period) {
  if (!quota || !period || *period == 0) return std::nullopt;
  return std::max<int64_t>(1, (*quota + *period - 1) / *period);
}

void read_group(const std::filesystem::path& folder, GroupLimits& limits) {
  const auto limit = [&](const char* name) { return read_limit(std::ifstream(folder / name)); };
  tighten(limits.memory, limit("memory.max"));
  tighten(limits.swap, limit("memory.swap.max"));
  std::ifstream cpu(folder / "cpu.max");
  if (int64_t quota = 0, period = 0; cpu >> quota >> period)
    tighten(limits.cpus, cpus_for(quota, period));

  // Version 1, whose second limit is on memory and swap together.
  const std::optional<int64_t> memory = limit("memory.limit_in_bytes");
  const std::optional<int64_t> both = limit("memory.memsw.limit_in_bytes");
  tighten(limits.memory, memory);
  if (memory && both && *both < int64_t{1} << 62) tighten(limits.swap, *both - *memory);
  tighten(limits.cpus, cpus_for(limit("cpu.cfs_quota_us"), limit("cpu.cfs_period_us")));
}

const GroupLimits& own_limits() {
  static const GroupLimits limits = GroupLimits::read();
  return limits;
}

}  // namespace

GroupLimits GroupLimits::read(const std::filesystem::path& root) {
  GroupLimits limits;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is number:controllers:path.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    // A container may see its own group at the top, whatever the path says.
    std::filesystem::path folder = root / "sys/fs/cgroup" / controllers;
    read_group(folder, limits);
    for (const auto& part : std::filesystem::path(path).relative_path())
      read_group(folder /= part, limits);
  }
  return limits;
}

int64_t memory_limit() {
  static const int64_t bytes = [] {
    struct sysinfo machine{};
    sysinfo(&machine);
    const auto within = [&](uint64_t units, std::optional<int64_t> limit) {
      const auto all = static_cast<int64_t>(units * machine.mem_unit);
      return std::min(all, limit.value_or(all));
    };
    return within(machine.totalram, own_limits().memory) +
           within(machine.totalswap, own_limits().swap);
  }();
  return bytes;
}

std::optional<int64_t> cpu_quota() { return own_limits().cpus; }

}  // namespace tulle::internal
