#include "tulle/backends/cpu/blas.h"

#include <cblas.h>
#include <sys/mman.h>

#include <complex>
#include <cstddef>
#include <mutex>
#include <type_traits>
#include <utility>

#include "tulle/core/check.h"

namespace {

// The scratch memory of one thread's products. Only the pages that are used cost anything.
class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (memory_) munmap(std::exchange(memory_, nullptr), kBytes);
  }

  void* memory() const { return memory_; }

  void reserve() {
    void* mapped = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    tulle::require(mapped != MAP_FAILED,
                   "out of memory on cpu: a dense product needs {} bytes of address space a thread",
                   kBytes);
    memory_ = mapped;
  }

 private:
  // BUFFER_SIZE on x86-64, and the page that OpenBLAS adds to it.
  static constexpr size_t kBytes = (size_t{32} << 22) + 4096;

  void* memory_ = nullptr;
};

thread_local Scratch scratch;

}  // namespace

// OpenBLAS is linked statically, and these take the place of its memory.c, which would start
// threads in the host's process, end it when memory runs out, and free at exit what running threads
// still use. If a new version needs more of that file, the link fails on a name defined twice.
extern "C" {
void* gotoblas = nullptr;  // This CPU's kernels.
int blas_cpu_number = 1;
int blas_num_threads = 1;
int blas_get_cpu_number() { return 1; }
int openblas_get_num_threads() { return 1; }
void* blas_memory_alloc(int) { return scratch.memory(); }
void blas_memory_free(void*) {}

void gotoblas_dynamic_init();
}

namespace tulle::internal::cpu {

template <class T>
void multiply_with_blas(const GemmBlock<T>& block) {
  if (!scratch.memory()) {
    static std::once_flag started;
    std::call_once(started, gotoblas_dynamic_init);
    scratch.reserve();
  }
  const auto call = [&](auto gemm, auto one, auto zero) {
    const auto order = [](const Matrix<T>& a) {
      return a.is_transposed ? CblasTrans : CblasNoTrans;
    };
    const auto narrow = [](int64_t size) { return static_cast<blasint>(size); };
    gemm(CblasRowMajor, order(block.x), order(block.y), narrow(block.m), narrow(block.n),
         narrow(block.k), one, block.x.data, narrow(block.x.leading), block.y.data,
         narrow(block.y.leading), zero, block.out, narrow(block.out_stride));
  };
  const T one = 1;
  const T zero = 0;
  if constexpr (std::is_same_v<T, float>) {
    call(cblas_sgemm, one, zero);
  } else if constexpr (std::is_same_v<T, double>) {
    call(cblas_dgemm, one, zero);
  } else {
    call(sizeof(T) == 8 ? cblas_cgemm : cblas_zgemm, &one, &zero);
  }
}

template void multiply_with_blas(const GemmBlock<float>&);
template void multiply_with_blas(const GemmBlock<double>&);
template void multiply_with_blas(const GemmBlock<std::complex<float>>&);
template void multiply_with_blas(const GemmBlock<std::complex<double>>&);

}  // namespace tulle::internal::cpu
