#pragma once

#include <list>
#include <memory>

#include "tulle/backends/cuda/context.h"
#include "tulle/backends/signatures.h"

namespace tulle::internal::cuda {

/// SpMM and SDDMM on cuSPARSE. Descriptors, buffers and preprocessing are kept for each pattern,
/// width and type, so that a repeated call only swaps pointers.
class CusparseProducts {
 public:
  explicit CusparseProducts(CudaContext& context);
  ~CusparseProducts();

  /// Whether cuSPARSE is sound for a product of this sparse matrix and these two dense ones.
  static bool applies(const Tensor& sparse, const Tensor& first, const Tensor& second);

  /// out = alpha · a · b + beta · out
  void spmm(const Tensor& a, const Tensor& b, Blend blend, const Tensor& out);
  /// c = alpha · x · yᵀ + beta · c
  void sddmm(const Tensor& c, const Tensor& x, const Tensor& y, Blend blend);

 private:
  enum class Product : bool { spmm, sddmm };
  struct Prepared;

  Prepared& prepare(Product product, const Tensor& sparse, const Tensor& first,
                    const Tensor& second);

  CudaContext& context_;
  Owned<cusparseHandle_t, cusparseDestroy> handle_;
  std::list<Prepared> prepared_;  // The most recently used comes first.
};

}  // namespace tulle::internal::cuda
