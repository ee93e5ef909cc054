#pragma once

#include "tulle/backends/cpu/gemm_block.h"

namespace tulle::internal::cpu {

/// The product in Tulle's own copy of OpenBLAS, on the calling thread. T is a float or a complex
/// type, of single or double precision.
template <class T>
void multiply_with_blas(const GemmBlock<T>& block);

}  // namespace tulle::internal::cpu
