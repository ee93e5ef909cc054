#include "tulle/backends/cuda/kernels.h"
#include "tulle/backends/primitives.h"

namespace tulle::internal::cuda {
namespace {

// cuBLAS is column-major, and so reads each row-major array as its transpose: outᵀ = yᵀ · xᵀ.
Tensor Gemm(CudaContext& context, const Tensor& x, const Tensor& y) {
  const int64_t m = x.size(1);
  const int64_t n = y.size(2);
  Tensor out = Tensor::allocate({x.size(0), m, n}, x.dtype(), x.device());
  const primitives::BlasMatrices left(x);
  const primitives::BlasMatrices right(y);
  const auto operation = [](const primitives::BlasMatrices& a) {
    return a.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  };
  const cudaDataType type = library_type(x.dtype());
  const cublasComputeType_t compute =
      real_type(x.dtype()) == DType::f64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
  check(cublasGemmStridedBatchedEx_64(
            context.cublas(), operation(right), operation(left), n, m, x.size(2),
            Factor(1, x.dtype()).get(), right.data.data<std::byte>(), type, right.leading,
            right.batch_stride, left.data.data<std::byte>(), type, left.leading, left.batch_stride,
            Factor(0, x.dtype()).get(), out.mutable_data<std::byte>(kOwn), type, n, m * n,
            x.size(0), compute, CUBLAS_GEMM_DEFAULT),
        "cublasGemmStridedBatchedEx");
  return out;
}

}  // namespace

void register_gemm() { register_kernel(kGemm, "Gemm", kDense, kInexactTypes, Gemm); }

}  // namespace tulle::internal::cuda
