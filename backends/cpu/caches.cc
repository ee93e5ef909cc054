#include <unistd.h>

#include <algorithm>

#include "tulle/backends/cpu/kernels.h"

namespace tulle::internal::cpu {
namespace {

// A virtual machine may report 0.
int64_t cache_bytes(int name, int64_t least) { return std::max<int64_t>(sysconf(name), least); }

}  // namespace

int64_t private_cache_bytes() {
  static const int64_t bytes = cache_bytes(_SC_LEVEL2_CACHE_SIZE, 256 << 10);
  return bytes;
}

int64_t shared_cache_bytes() {
  // A server's figure is the sum over many groups of cores, of which one program sees little.
  static const int64_t bytes =
      std::min<int64_t>(cache_bytes(_SC_LEVEL3_CACHE_SIZE, 4 << 20), 32 << 20);
  return bytes;
}

}  // namespace tulle::internal::cpu
