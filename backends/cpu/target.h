#pragma once

#include <cstddef>
#include <cstdint>

#include "tulle/backends/cpu/gemm_block.h"
#include "tulle/core/dtype.h"

namespace tulle::internal::cpu {

/// Converts `count` contiguous values.
using Converter = void (*)(const std::byte* from, std::byte* to, int64_t count);

/// The code of simd/, as compiled for one instruction set.
struct Target {
  void (*register_kernels)();
  Converter (*converter)(DType from, DType to);
  /// These do the product and return true if its result is narrow. BLAS would first copy x into
  /// its own order, and with so few uses of each element, that costs as much again.
  bool (*thin_f32)(const GemmBlock<float>& block);
  bool (*thin_f64)(const GemmBlock<double>& block);
};

/// The best one that this build has and this CPU runs.
const Target& best_target();

}  // namespace tulle::internal::cpu
