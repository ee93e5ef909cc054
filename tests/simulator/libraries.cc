// The part of cuBLAS and cuSPARSE that Tulle calls: plain loops, and the rules of their manuals.

#include <cublas_v2.h>
#include <cusparse.h>

#include <complex>
#include <cstdint>
#include <vector>

#include "tests/simulator/machine.h"
#include "tulle/backends/convert.h"
#include "tulle/backends/cuda/status.h"
#include "tulle/core/visit.h"

namespace {

using tulle::DType;
using tulle::simulator::enqueue;
using tulle::simulator::is_device_memory;
using Number = std::complex<double>;

DType dtype_of(cudaDataType type) {
  auto dtype = DType::f16;
  while (!tulle::is_inexact(dtype) || tulle::internal::cuda::library_type(dtype) != type) {
    dtype = static_cast<DType>(static_cast<int>(dtype) + 1);
  }
  return dtype;
}

struct Values {
  Values(const void* data, cudaDataType type)
      : data(const_cast<void*>(data)), dtype(dtype_of(type)) {}

  Number operator[](int64_t i) const {
    Number value;
    tulle::visit<tulle::kInexactTypes>(dtype, [&]<class T>() {
      value = tulle::internal::convert<Number>(static_cast<T*>(data)[i]);
    });
    return value;
  }
  void set(int64_t i, Number value) const {
    tulle::visit<tulle::kInexactTypes>(
        dtype, [&]<class T>() { static_cast<T*>(data)[i] = tulle::internal::convert<T>(value); });
  }
  bool covers(int64_t count) const { return is_device_memory(data, count * tulle::size_of(dtype)); }
  bool is_aligned() const { return reinterpret_cast<uintptr_t>(data) % 16 == 0; }

  void* data;
  DType dtype;
};

// A real product must not turn an infinity into NaN by way of its imaginary part.
Number times(Number a, Number b) {
  return a.imag() == 0 && b.imag() == 0 ? Number(a.real() * b.real()) : a * b;
}

}  // namespace

struct cublasContext {
  cudaStream_t stream = nullptr;
};

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t, void* workspace, size_t bytes) {
  return is_device_memory(workspace, bytes) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t) { return CUBLAS_STATUS_SUCCESS; }
const char* cublasGetStatusString(cublasStatus_t) { return "a call that cuBLAS's manual forbids"; }

// Column-major: C [m, n] = alpha · op(A) [m, k] · op(B) [k, n] + beta · C.
cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int64_t m, int64_t n,
    int64_t k, const void* alpha, const void* A, cudaDataType Atype, int64_t lda, long long strideA,
    const void* B, cudaDataType Btype, int64_t ldb, long long strideB, const void* beta, void* C,
    cudaDataType Ctype, int64_t ldc, long long strideC, int64_t batchCount,
    cublasComputeType_t computeType, cublasGemmAlgo_t) {
  const Values a(A, Atype);
  const Values b(B, Btype);
  const Values c(C, Ctype);
  const bool is_wide = tulle::real_type(c.dtype) == DType::f64;
  if (lda < (transa == CUBLAS_OP_N ? m : k) || ldb < (transb == CUBLAS_OP_N ? k : n) || ldc < m ||
      computeType != (is_wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F) || !a.covers(1) ||
      !b.covers(1) || !c.covers(batchCount * m * n)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  const cudaDataType factor_type =
      tulle::internal::cuda::library_type(tulle::compute_type(c.dtype));
  enqueue(handle->stream, [=, scale = Values(alpha, factor_type)[0],
                           keep = Values(beta, factor_type)[0]] {
    for (int64_t item = 0; item < batchCount * m * n; ++item) {
      const int64_t i = item % m;
      const int64_t j = item / m % n;
      const int64_t batch = item / m / n;
      Number sum;
      for (int64_t p = 0; p < k; ++p) {
        sum += times(a[batch * strideA + (transa == CUBLAS_OP_N ? i + p * lda : p + i * lda)],
                     b[batch * strideB + (transb == CUBLAS_OP_N ? p + j * ldb : j + p * ldb)]);
      }
      const int64_t at = batch * strideC + i + j * ldc;
      c.set(at, times(scale, sum) + (keep == 0.0 ? 0 : keep * c[at]));
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}

struct cusparseContext {
  cudaStream_t stream = nullptr;
};

struct cusparseDnMatDescr {
  int64_t rows;
  int64_t columns;
  int64_t leading;
  Values values;

  bool is_sound() const {
    return leading >= columns && values.is_aligned() && values.covers(rows * leading);
  }
};

struct cusparseSpMatDescr {
  cusparseFormat_t format;
  int64_t rows;
  int64_t columns;
  int64_t nnz;
  const int32_t* row_data;
  const int32_t* column_data;
  Values values;

  bool is_sound() const {
    const int64_t row_count = format == CUSPARSE_FORMAT_COO ? nnz : rows + 1;
    return values.is_aligned() && values.covers(nnz) && is_device_memory(row_data, 4 * row_count) &&
           is_device_memory(column_data, 4 * nnz);
  }
};

namespace {

constexpr size_t kBufferBytes = 128;
constexpr cusparseStatus_t kOk = CUSPARSE_STATUS_SUCCESS;

template <class T>
cusparseStatus_t destroy(const T* object) {
  delete object;
  return kOk;
}

cusparseStatus_t create_sparse(cusparseSpMatDescr_t* out, const cusparseSpMatDescr& matrix,
                               bool is_narrow) {
  *out = new cusparseSpMatDescr(matrix);
  return is_narrow ? kOk : CUSPARSE_STATUS_NOT_SUPPORTED;
}

}  // namespace

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) {
  *handle = new cusparseContext;
  return kOk;
}

cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return kOk;
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) { return destroy(handle); }
cusparseStatus_t cusparseDestroyDnMat(cusparseConstDnMatDescr_t matrix) { return destroy(matrix); }
cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix) { return destroy(matrix); }
const char* cusparseGetErrorString(cusparseStatus_t) {
  return "a call that cuSPARSE's manual forbids";
}

cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t* matrix, int64_t rows, int64_t cols,
                                     int64_t ld, void* values, cudaDataType type,
                                     cusparseOrder_t order) {
  *matrix = new cusparseDnMatDescr{rows, cols, ld, {values, type}};
  return order == CUSPARSE_ORDER_ROW ? kOk : CUSPARSE_STATUS_NOT_SUPPORTED;
}

cusparseStatus_t cusparseCreateCoo(cusparseSpMatDescr_t* matrix, int64_t rows, int64_t cols,
                                   int64_t nnz, void* row_data, void* column_data, void* values,
                                   cusparseIndexType_t index_type, cusparseIndexBase_t,
                                   cudaDataType type) {
  return create_sparse(matrix,
                       {CUSPARSE_FORMAT_COO,
                        rows,
                        cols,
                        nnz,
                        static_cast<int32_t*>(row_data),
                        static_cast<int32_t*>(column_data),
                        {values, type}},
                       index_type == CUSPARSE_INDEX_32I);
}

cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t* matrix, int64_t rows, int64_t cols,
                                   int64_t nnz, void* offsets, void* column_data, void* values,
                                   cusparseIndexType_t offset_type, cusparseIndexType_t column_type,
                                   cusparseIndexBase_t, cudaDataType type) {
  return create_sparse(matrix,
                       {CUSPARSE_FORMAT_CSR,
                        rows,
                        cols,
                        nnz,
                        static_cast<int32_t*>(offsets),
                        static_cast<int32_t*>(column_data),
                        {values, type}},
                       offset_type == CUSPARSE_INDEX_32I && column_type == CUSPARSE_INDEX_32I);
}

cusparseStatus_t cusparseDnMatSetValues(cusparseDnMatDescr_t matrix, void* values) {
  matrix->values.data = values;
  return kOk;
}

cusparseStatus_t cusparseSpMatSetValues(cusparseSpMatDescr_t matrix, void* values) {
  matrix->values.data = values;
  return kOk;
}

cusparseStatus_t cusparseSpMM_bufferSize(cusparseHandle_t, cusparseOperation_t, cusparseOperation_t,
                                         const void*, cusparseConstSpMatDescr_t,
                                         cusparseConstDnMatDescr_t, const void*,
                                         cusparseDnMatDescr_t, cudaDataType, cusparseSpMMAlg_t,
                                         size_t* bytes) {
  *bytes = kBufferBytes;
  return kOk;
}

cusparseStatus_t cusparseSDDMM_bufferSize(cusparseHandle_t, cusparseOperation_t,
                                          cusparseOperation_t, const void*,
                                          cusparseConstDnMatDescr_t, cusparseConstDnMatDescr_t,
                                          const void*, cusparseSpMatDescr_t, cudaDataType,
                                          cusparseSDDMMAlg_t, size_t* bytes) {
  *bytes = kBufferBytes;
  return kOk;
}

cusparseStatus_t cusparseSDDMM_preprocess(cusparseHandle_t, cusparseOperation_t,
                                          cusparseOperation_t, const void*,
                                          cusparseConstDnMatDescr_t, cusparseConstDnMatDescr_t,
                                          const void*, cusparseSpMatDescr_t, cudaDataType,
                                          cusparseSDDMMAlg_t, void* buffer) {
  return is_device_memory(buffer, kBufferBytes) ? kOk : CUSPARSE_STATUS_INVALID_VALUE;
}

// Like cuSPARSE at its worst, these read the output even when beta is 0.
cusparseStatus_t cusparseSpMM(cusparseHandle_t handle, cusparseOperation_t opA,
                              cusparseOperation_t opB, const void* alpha,
                              cusparseConstSpMatDescr_t matA, cusparseConstDnMatDescr_t matB,
                              const void* beta, cusparseDnMatDescr_t matC, cudaDataType type,
                              cusparseSpMMAlg_t, void* buffer) {
  if (opA != CUSPARSE_OPERATION_NON_TRANSPOSE || opB != opA ||
      matA->format != CUSPARSE_FORMAT_COO || matA->columns != matB->rows ||
      matA->rows != matC->rows || matB->columns != matC->columns || !matA->is_sound() ||
      !matB->is_sound() || !matC->is_sound() || !is_device_memory(buffer, kBufferBytes)) {
    return CUSPARSE_STATUS_INVALID_VALUE;
  }
  enqueue(handle->stream, [a = *matA, b = *matB, c = *matC, scale = Values(alpha, type)[0],
                           keep = Values(beta, type)[0]] {
    for (int64_t row = 0, entry = 0; row < c.rows; ++row) {
      std::vector<Number> sums(c.columns);
      for (; entry < a.nnz && a.row_data[entry] == row; ++entry) {
        for (int64_t j = 0; j < c.columns; ++j) {
          sums[j] += times(a.values[entry], b.values[a.column_data[entry] * b.leading + j]);
        }
      }
      for (int64_t j = 0, at = row * c.leading; j < c.columns; ++j, ++at) {
        c.values.set(at, times(scale, sums[j]) + times(keep, c.values[at]));
      }
    }
  });
  return kOk;
}

cusparseStatus_t cusparseSDDMM(cusparseHandle_t handle, cusparseOperation_t opA,
                               cusparseOperation_t opB, const void* alpha,
                               cusparseConstDnMatDescr_t matA, cusparseConstDnMatDescr_t matB,
                               const void* beta, cusparseSpMatDescr_t matC, cudaDataType type,
                               cusparseSDDMMAlg_t, void* buffer) {
  if (opA != CUSPARSE_OPERATION_NON_TRANSPOSE || opB != CUSPARSE_OPERATION_TRANSPOSE ||
      matC->format != CUSPARSE_FORMAT_CSR || matA->rows != matC->rows ||
      matB->rows != matC->columns || matA->columns != matB->columns || !matA->is_sound() ||
      !matB->is_sound() || !matC->is_sound() || !is_device_memory(buffer, kBufferBytes)) {
    return CUSPARSE_STATUS_INVALID_VALUE;
  }
  enqueue(handle->stream, [a = *matA, b = *matB, c = *matC, scale = Values(alpha, type)[0],
                           keep = Values(beta, type)[0]] {
    for (int64_t row = 0; row < c.rows; ++row) {
      for (int64_t entry = c.row_data[row]; entry < c.row_data[row + 1]; ++entry) {
        Number sum;
        for (int64_t p = 0; p < a.columns; ++p) {
          sum +=
              times(a.values[row * a.leading + p], b.values[c.column_data[entry] * b.leading + p]);
        }
        c.values.set(entry, times(scale, sum) + times(keep, c.values[entry]));
      }
    }
  });
  return kOk;
}
