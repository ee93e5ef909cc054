#include "tulle/backends/install.h"

#include <unistd.h>

#include "tulle/backends/cpu/kernels.h"
#include "tulle/backends/product_kernels.h"

namespace tulle::cpu {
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

void install() {
  register_aggregate();
  register_attention();
  register_copy();
  register_cross_entropy();
  register_gemm();
  register_indexing();
  register_complex_maps();
  register_maps();
  register_masks();
  register_optimizers();
  register_random();
  register_reductions();
  register_sddmm();
  register_softmax();
  register_spgemm();
  register_spmm();
  register_standardize();
  register_top_k();
  kernels::register_product_kernels<Backend::cpu>();
}

}  // namespace tulle::cpu
