#include "tulle/backends/cpu/simd/target.h"

namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

void register_kernels() {
  register_aggregate();
  register_attention();
  register_cross_entropy();
  register_maps();
  register_masks();
  register_optimizers();
  register_random();
  register_reductions();
  register_sddmm();
  register_softmax();
  register_spmm();
  register_standardize();
  register_top_k();
}

}  // namespace

extern constinit const Target kTarget = {register_kernels, converter, thin_f32, thin_f64};

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
