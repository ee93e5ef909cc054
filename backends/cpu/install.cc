#include "tulle/backends/install.h"

#include <hwy/targets.h>

#include "tulle/backends/cpu/kernels.h"
#include "tulle/backends/product_kernels.h"
#include "tulle/core/check.h"

namespace tulle::internal::cpu {

// A build need not link them all.
namespace N_AVX3 {
[[gnu::weak]] extern const Target kTarget;
}
namespace N_AVX2 {
[[gnu::weak]] extern const Target kTarget;
}
namespace N_SSE2 {
[[gnu::weak]] extern const Target kTarget;
}

const Target& best_target() {
  static const Target* const best = [] {
    for (const auto& [bit, target] : {std::pair(HWY_AVX3, &N_AVX3::kTarget),
                                      {HWY_AVX2, &N_AVX2::kTarget},
                                      {HWY_SSE2, &N_SSE2::kTarget}}) {
      if (target != nullptr && (hwy::SupportedTargets() & bit) != 0) return target;
    }
    fail("this program was built for another machine's CPU; build it with --config=portable");
  }();
  return *best;
}

void install() {
  best_target().register_kernels();
  register_complex_maps();
  register_copy();
  register_gemm();
  register_indexing();
  register_spgemm();
  kernels::register_product_kernels<Backend::cpu>();
}

}  // namespace tulle::internal::cpu
