#pragma once

#include <algorithm>
#include <cstdint>

#include "tulle/core/internal.h"
#include "tulle/core/parallel.h"

namespace tulle::internal {

/// A fixed split of [0, count) into even parts, for loops that keep a result for each part.
class Partition {
 public:
  /// At most one part a thread, each at least `grain` long.
  Partition(int64_t count, int64_t grain)
      : count_(count), parts_(std::clamp<int64_t>(count / grain, 1, num_threads())) {}

  int64_t parts() const { return parts_; }
  int64_t begin(int64_t part) const {
    return count_ / parts_ * part + std::min(part, count_ % parts_);
  }

  /// Calls `body(part, begin, end)` for each part, in parallel.
  void run(FunctionRef<void(int64_t, int64_t, int64_t)> body) const;

 private:
  int64_t count_;
  int64_t parts_;
};

}  // namespace tulle::internal
