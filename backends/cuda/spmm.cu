#include "tulle/backends/cuda/cusparse_products.h"
#include "tulle/backends/cuda/fold_rows.h"
#include "tulle/backends/formulas.h"

namespace tulle::internal::cuda {
namespace {

template <class T>
struct Product {
  Array<T> values;
  Array<T> dense;
  int64_t width;
  Array<T> addend;
  int64_t addend_stride;
  Number<T> alpha;
  Number<T> beta;

  template <int N>
  TULLE_PORTABLE std::array<Number<T>, N> terms(int64_t entry, int64_t, int64_t source,
                                                int64_t column) const {
    const Number<T> value = values[entry];
    const Chunk<T, N> chunk = Chunk<T, N>::at(dense, source * width + column);
    std::array<Number<T>, N> result;
    for (int i = 0; i < N; ++i) result[i] = value * chunk[i];
    return result;
  }

  // Blends a sum with the addend while it is still in a register.
  TULLE_PORTABLE Number<T> finish(int64_t row, int64_t column, Number<T> sum) const {
    return addend ? sum * alpha + beta * addend[row * addend_stride + column] : sum * alpha;
  }
};

void Spmm(CudaContext& context, const Tensor& a, const Tensor& b, const Tensor& addend, Blend blend,
          const Tensor& out) {
  const bool adds = blend.beta != 0;
  if (CusparseProducts::applies(a, b, out)) {
    if (adds && addend.data<std::byte>() != out.data<std::byte>()) dispatch(kCopy, addend, out);
    return context.cusparse().spmm(a, b, blend, out);
  }
  visit<kInexactTypes>(a.dtype(), [&]<class T>() {
    const int64_t width = out.size(1);
    const Product<T> product = {Array<T>(a),
                                Array<T>(b),
                                width,
                                Array<T>(adds ? addend : Tensor()),
                                adds && addend.rank() == 2 ? width : 0,
                                blend.alpha,
                                blend.beta};
    if (has_whole_chunks(b) && has_whole_chunks(out)) {
      fold_rows<formulas::Summed, T, kChunk<T>>(context, *a.pattern(), product, out);
    } else {
      fold_rows<formulas::Summed, T, 1>(context, *a.pattern(), product, out);
    }
  });
}

}  // namespace

void register_spmm() { register_kernel(kSpmm, "Spmm", kAnyLayout, kInexactTypes, Spmm); }

}  // namespace tulle::internal::cuda
