#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>

#include <memory>
#include <type_traits>

#include "tulle/core/dtype.h"
#include "tulle/core/internal.h"

// The C interfaces of the CUDA libraries, made safe.
namespace tulle::internal::cuda {

/// Throws an Error that names `what` unless the status is success.
void check(cudaError_t status, const char* what);
void check(cublasStatus_t status, const char* what);
void check(cusparseStatus_t status, const char* what);

/// Owns a library's handle. A destructor cannot report a failure, and at exit the driver may have
/// gone first, so the status of `destroy` is dropped.
template <auto destroy>
struct Destroy {
  template <class Handle>
  void operator()(Handle handle) const {
    destroy(handle);
  }
};
template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<destroy>>;

/// The libraries' name for a float or complex type.
cudaDataType library_type(DType dtype);

/// A real factor as the libraries want it: in host memory, in the compute type.
class Factor {
 public:
  Factor(double value, DType dtype)
      : narrow_{static_cast<float>(value), 0},
        wide_{value, 0},
        is_wide_(real_type(dtype) == DType::f64) {}
  const void* get() const { return is_wide_ ? static_cast<const void*>(&wide_) : &narrow_; }

 private:
  cuComplex narrow_;
  cuDoubleComplex wide_;
  bool is_wide_;
};

}  // namespace tulle::internal::cuda
