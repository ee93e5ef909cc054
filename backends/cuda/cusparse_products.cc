#include "tulle/backends/cuda/cusparse_products.h"

#include <algorithm>
#include <limits>

#include "tulle/backends/cuda/kernels.h"
#include "tulle/backends/formulas.h"
#include "tulle/backends/sparse_blas.h"
#include "tulle/core/pattern.h"
#include "tulle/core/plans/arrays.h"
#include "tulle/core/plans/reindex.h"

namespace tulle::internal::cuda {
namespace {

constexpr size_t kMostPrepared = 32;
constexpr cusparseOperation_t kPlain = CUSPARSE_OPERATION_NON_TRANSPOSE;
constexpr cusparseOperation_t kTransposed = CUSPARSE_OPERATION_TRANSPOSE;

// The same bits on every run. cuSPARSE's manual promises that of this algorithm and of CSR_ALG3
// alone, and version 12.6 does not keep the promise for CSR_ALG3.
constexpr cusparseSpMMAlg_t kSpmmAlgorithm = CUSPARSE_SPMM_COO_ALG2;
constexpr cusparseSDDMMAlg_t kSddmmAlgorithm = CUSPARSE_SDDMM_ALG_DEFAULT;

using SparseDescriptor = Owned<cusparseSpMatDescr_t, cusparseDestroySpMat>;
using DenseDescriptor = Owned<cusparseDnMatDescr_t, cusparseDestroyDnMat>;

// cuSPARSE wants offsets as narrow as the columns.
struct NarrowOffsets {
  IndexArray<int32_t> offsets;
};

Tensor narrow_offsets(const Pattern& pattern, Device device) {
  const auto build = [&] {
    const Positions& wide = pattern.offsets();
    return NarrowOffsets{plans::generate<int32_t>(wide.size(), [&](int64_t i) { return wide[i]; })};
  };
  return pattern.plans().get({}, build)->offsets.on(device);
}

void* pointer(const Tensor& x) { return x.mutable_data<std::byte>(kOwn); }

DenseDescriptor describe_dense(const Tensor& x) {
  cusparseDnMatDescr_t descriptor = nullptr;
  check(cusparseCreateDnMat(&descriptor, x.size(0), x.size(1), x.size(1), pointer(x),
                            library_type(x.dtype()), CUSPARSE_ORDER_ROW),
        "cusparseCreateDnMat");
  return DenseDescriptor(descriptor);
}

// The manual does not say that an output is left unread when beta is 0, and 0 · NaN is NaN.
void clear_if_unread(CudaContext& context, const Tensor& out, Blend blend) {
  if (blend.beta != 0) return;
  check(cudaMemsetAsync(pointer(out), 0, out.stored_values().numel() * size_of(out.dtype()),
                        context.stream()),
        "cudaMemsetAsync");
}

}  // namespace

struct CusparseProducts::Prepared {
  Product product;
  std::weak_ptr<const Pattern> pattern;
  int64_t width;
  DType dtype;
  Tensor rows = {};
  Tensor columns = {};
  SparseDescriptor sparse = {};
  DenseDescriptor first = {};
  DenseDescriptor second = {};
  Tensor buffer = {};
};

CusparseProducts::CusparseProducts(CudaContext& context) : context_(context) {
  cusparseHandle_t handle = nullptr;
  check(cusparseCreate(&handle), "cusparseCreate");
  handle_.reset(handle);
}

CusparseProducts::~CusparseProducts() = default;

bool CusparseProducts::applies(const Tensor& sparse, const Tensor& first, const Tensor& second) {
  if (cuda_engine() != CudaEngine::cusparse) return false;
  constexpr int64_t kMostIndexed = std::numeric_limits<int32_t>::max();
  // cuSPARSE does not say in what order it adds, so a long sum might drift.
  constexpr int64_t kLongest = 4 * formulas::kLongestRun;
  if (plans::longest_row(*sparse.pattern()) > kLongest || first.size(1) > kLongest) return false;
  // The accuracy of mixed precision is a known fault, and SDDMM has no bf16 for CSR.
  return !is_half(sparse.dtype()) && sparse.nnz() > 0 && sparse.nnz() <= kMostIndexed &&
         first.size(1) > 0 && first.numel() <= kMostIndexed && second.numel() <= kMostIndexed &&
         is_aligned(sparse) && is_aligned(first) && is_aligned(second);
}

CusparseProducts::Prepared& CusparseProducts::prepare(Product product, const Tensor& sparse,
                                                      const Tensor& first, const Tensor& second) {
  check(cusparseSetStream(handle_.get(), context_.stream()), "cusparseSetStream");
  prepared_.remove_if([](const Prepared& p) { return p.pattern.expired(); });
  const auto found = std::ranges::find_if(prepared_, [&](const Prepared& p) {
    return p.product == product && p.width == first.size(1) && p.dtype == sparse.dtype() &&
           p.pattern.lock() == sparse.pattern();
  });
  if (found != prepared_.end()) {
    prepared_.splice(prepared_.begin(), prepared_, found);
    check(cusparseSpMatSetValues(found->sparse.get(), pointer(sparse)), "cusparseSpMatSetValues");
    check(cusparseDnMatSetValues(found->first.get(), pointer(first)), "cusparseDnMatSetValues");
    check(cusparseDnMatSetValues(found->second.get(), pointer(second)), "cusparseDnMatSetValues");
    return *found;
  }

  const Pattern& pattern = *sparse.pattern();
  const Device device = sparse.device();
  const cudaDataType type = library_type(sparse.dtype());
  Prepared p = {product, sparse.pattern(), first.size(1), sparse.dtype()};
  p.columns = pattern.columns().on(device);
  p.first = describe_dense(first);
  p.second = describe_dense(second);
  const Factor one(1, sparse.dtype());
  const auto allocate_buffer = [&](size_t bytes) {
    p.buffer = Tensor::allocate({static_cast<int64_t>(bytes)}, DType::boolean, device);
  };
  cusparseSpMatDescr_t descriptor = nullptr;
  size_t bytes = 0;
  if (product == Product::spmm) {
    p.rows = pattern.coordinates()[0].on(device);
    check(cusparseCreateCoo(&descriptor, sparse.size(0), sparse.size(1), sparse.nnz(),
                            pointer(p.rows), pointer(p.columns), pointer(sparse),
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type),
          "cusparseCreateCoo");
    p.sparse.reset(descriptor);
    check(
        cusparseSpMM_bufferSize(handle_.get(), kPlain, kPlain, one.get(), descriptor, p.first.get(),
                                one.get(), p.second.get(), type, kSpmmAlgorithm, &bytes),
        "cusparseSpMM_bufferSize");
    allocate_buffer(bytes);  // Preprocessing does nothing for COO.
  } else {
    p.rows = narrow_offsets(pattern, device);
    check(cusparseCreateCsr(&descriptor, sparse.size(0), sparse.size(1), sparse.nnz(),
                            pointer(p.rows), pointer(p.columns), pointer(sparse),
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type),
          "cusparseCreateCsr");
    p.sparse.reset(descriptor);
    check(cusparseSDDMM_bufferSize(handle_.get(), kPlain, kTransposed, one.get(), p.first.get(),
                                   p.second.get(), one.get(), descriptor, type, kSddmmAlgorithm,
                                   &bytes),
          "cusparseSDDMM_bufferSize");
    allocate_buffer(bytes);
    if (!Capture::current()) {  // It is optional, and may wait for the GPU.
      check(cusparseSDDMM_preprocess(handle_.get(), kPlain, kTransposed, one.get(), p.first.get(),
                                     p.second.get(), one.get(), descriptor, type, kSddmmAlgorithm,
                                     pointer(p.buffer)),
            "cusparseSDDMM_preprocess");
    }
  }
  if (prepared_.size() == kMostPrepared) prepared_.pop_back();
  return prepared_.emplace_front(std::move(p));
}

void CusparseProducts::spmm(const Tensor& a, const Tensor& b, Blend blend, const Tensor& out) {
  const Prepared& p = prepare(Product::spmm, a, b, out);
  clear_if_unread(context_, out, blend);
  check(cusparseSpMM(handle_.get(), kPlain, kPlain, Factor(blend.alpha, p.dtype).get(),
                     p.sparse.get(), p.first.get(), Factor(blend.beta, p.dtype).get(),
                     p.second.get(), library_type(p.dtype), kSpmmAlgorithm, pointer(p.buffer)),
        "cusparseSpMM");
}

void CusparseProducts::sddmm(const Tensor& c, const Tensor& x, const Tensor& y, Blend blend) {
  const Prepared& p = prepare(Product::sddmm, c, x, y);
  clear_if_unread(context_, c, blend);
  check(cusparseSDDMM(handle_.get(), kPlain, kTransposed, Factor(blend.alpha, p.dtype).get(),
                      p.first.get(), p.second.get(), Factor(blend.beta, p.dtype).get(),
                      p.sparse.get(), library_type(p.dtype), kSddmmAlgorithm, pointer(p.buffer)),
        "cusparseSDDMM");
}

}  // namespace tulle::internal::cuda
