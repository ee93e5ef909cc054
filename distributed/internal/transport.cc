#include "tulle/distributed/internal/transport.h"

#include "tulle/core/check.h"
#include "tulle/core/internal.h"

namespace tulle::distributed::internal {

using namespace tulle::internal;

Bytes bytes_of(const Tensor& x) {
  return {x.mutable_data<std::byte>(kOwn), static_cast<size_t>(x.numel()) * size_of(x.dtype())};
}

void poll(Seconds timeout, FunctionRef<bool()> is_done) {
  const auto start = std::chrono::steady_clock::now();
  while (!is_done()) {
    require(std::chrono::steady_clock::now() - start < timeout,
            "another rank has not answered for {} s; raise .timeout if it is only slow",
            timeout.count());
  }
}

}  // namespace tulle::distributed::internal
