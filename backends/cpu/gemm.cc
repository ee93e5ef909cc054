#include "tulle/backends/cpu/blas.h"
#include "tulle/backends/cpu/kernels.h"
#include "tulle/backends/primitives.h"

namespace tulle::internal::cpu {
namespace {

template <class T>
void multiply(const GemmBlock<T>& block) {
  // A long sum is taken by halves, which does not drift.
  constexpr int64_t kDeepest = 4096;
  if (block.k > kDeepest) {
    const auto [x, y, out, out_stride, m, n, k] = block;
    const Tensor second = Tensor::allocate({m, n}, kDTypeOf<T>);
    T* terms = second.mutable_data<T>(kOwn);
    const int64_t half = k / 128 * 64;
    multiply<T>({x, y, out, out_stride, m, n, half});
    multiply<T>({x.from(0, half), y.from(half, 0), terms, n, m, n, k - half});
    for (int64_t row = 0; row < m; ++row) {
      for (int64_t i = 0; i < n; ++i) out[row * out_stride + i] += terms[row * n + i];
    }
    return;
  }
  if constexpr (std::is_same_v<T, float>) {
    if (best_target().thin_f32(block)) return;
  } else if constexpr (std::is_same_v<T, double>) {
    if (best_target().thin_f64(block)) return;
  }
  multiply_with_blas(block);
}

// Iterations of a loop, at `products` multiply-adds each, that are worth a thread.
int64_t grain_of(int64_t products) { return std::max<int64_t>(1, 8 * kGrain / products); }

// Splits the longest dimension among the threads. OpenBLAS would do that badly for tall, thin ones.
template <class T>
void multiply_in_parallel(const GemmBlock<T>& whole) {
  const auto [x, y, out, out_stride, m, n, k] = whole;
  if (k > std::max(m, n) && m * n * int64_t{sizeof(T)} <= private_cache_bytes()) {
    // The gradient of a weight: a small result, of which each thread sums its own copy.
    const Partition partition(k, std::max<int64_t>(64, grain_of(m * n)));
    const Tensor others = Tensor::allocate({partition.parts() - 1, m, n}, kDTypeOf<T>);
    T* copies = others.mutable_data<T>(kOwn);
    partition.run([&](int64_t part, int64_t begin, int64_t end) {
      T* to = part == 0 ? out : copies + (part - 1) * m * n;
      multiply<T>({x.from(0, begin), y.from(begin, 0), to, n, m, n, end - begin});
    });
    for (int64_t part = 1; part < partition.parts(); ++part, copies += m * n) {
      for (int64_t i = 0; i < m * n; ++i) out[i] += copies[i];
    }
  } else if (m >= n) {
    Partition(m, grain_of(n * k)).run([&](int64_t, int64_t begin, int64_t end) {
      multiply<T>({x.from(begin, 0), y, out + begin * n, n, end - begin, n, k});
    });
  } else {
    Partition(n, grain_of(m * k)).run([&](int64_t, int64_t begin, int64_t end) {
      multiply<T>({x, y.from(0, begin), out + begin, n, m, end - begin, k});
    });
  }
}

template <class T>
Matrix<T> matrix_of(const primitives::BlasMatrices& batch, int64_t index) {
  const bool transposed = batch.is_transposed;
  return {batch.data.data<T>() + index * batch.batch_stride, transposed ? 1 : batch.leading,
          transposed ? batch.leading : 1, transposed, batch.leading};
}

// Keeps a transposed operand transposed, which a plain copy would not.
Tensor widened(const Tensor& x) {
  const DType dtype = compute_type(x.dtype());
  if (x.dtype() == dtype) return x;
  const Tensor swapped = primitives::swapped(x);
  return swapped.is_contiguous() ? primitives::swapped(packed(swapped, dtype)) : packed(x, dtype);
}

Tensor Gemm(CpuContext&, const Tensor& x, const Tensor& y) {
  const int64_t batch = x.size(0);
  const int64_t m = x.size(1);
  const int64_t k = x.size(2);
  const int64_t n = y.size(2);
  const Tensor out = Tensor::allocate({batch, m, n}, compute_type(x.dtype()));
  const primitives::BlasMatrices left(widened(x));
  const primitives::BlasMatrices right(widened(y));
  visit<compute_types(kInexactTypes)>(out.dtype(), [&]<class T>() {
    const int64_t grain = batch < num_threads() ? batch : grain_of(m * n * k);
    parallel_for(batch, grain, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        multiply_in_parallel<T>({matrix_of<T>(left, i), matrix_of<T>(right, i),
                                 out.mutable_data<T>(kOwn) + i * m * n, n, m, n, k});
      }
    });
  });
  return packed(out, x.dtype());
}

}  // namespace

void register_gemm() { register_kernel(kGemm, "Gemm", kDense, kInexactTypes, Gemm); }

}  // namespace tulle::internal::cpu
