#include "tulle/backends/install.h"

#include "tulle/backends/cpu/kernels.h"
#include "tulle/backends/product_kernels.h"

namespace tulle::cpu {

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
