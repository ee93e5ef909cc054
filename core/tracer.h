#pragma once

#include <cstddef>

#include "tulle/core/call.h"
#include "tulle/core/internal.h"

namespace tulle::internal {

/// Is told of what one thread does. The profiler is one.
class Tracer {
 public:
  /// This thread's, or null.
  static Tracer* current();
  /// Gives the one before.
  static Tracer* install(Tracer* tracer);

  virtual ~Tracer() = default;
  /// As each Call begins and ends.
  virtual void enter(const Call& call) = 0;
  virtual void leave(const Call& call) noexcept = 0;
  /// For each new Storage, on any device.
  virtual void allocated(size_t bytes) noexcept = 0;
};

}  // namespace tulle::internal
