#pragma once

#include <sched.h>

#include <optional>

namespace tulle::distributed::internal {

/// For as long as it is in scope, gives this rank its share of the machine's cores as threads, or
/// OMP_NUM_THREADS of them. `mpirun` may have bound it to a single core, on which they would all
/// take turns, so such a binding is widened to the launcher's own.
class ShareOfCores {
 public:
  explicit ShareOfCores(int ranks_on_machine);
  ~ShareOfCores();
  ShareOfCores(const ShareOfCores&) = delete;
  ShareOfCores& operator=(const ShareOfCores&) = delete;

 private:
  int threads_before_;
  std::optional<cpu_set_t> binding_;
};

}  // namespace tulle::distributed::internal
