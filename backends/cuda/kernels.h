#pragma once

#include <cuda/std/complex>

#include <array>
#include <cstdint>
#include <functional>

#include "tulle/backends/cuda/context.h"
#include "tulle/backends/scalar.h"
#include "tulle/backends/signatures.h"
#include "tulle/core/visit.h"

namespace tulle::internal::cuda {

// Each registers one file's kernels.
void register_aggregate();
void register_attention();
void register_complex_maps();
void register_copy();
void register_cross_entropy();
void register_gemm();
void register_indexing();
void register_maps();
void register_masks();
void register_optimizers();
void register_random();
void register_reductions();
void register_sddmm();
void register_softmax();
void register_spgemm();
void register_spmm();
void register_standardize();
void register_top_k();

/// The type that GPU code reads a T as.
template <class T>
struct OnGpu {
  using Type = T;
};
template <class Part>
struct OnGpu<std::complex<Part>> {
  using Type = ::cuda::std::complex<Part>;
};
template <class T>
using Stored = typename OnGpu<T>::Type;

/// What values stored as T are computed in.
template <class T>
using Number = Scalar<Stored<ComputeType<T>>>;

/// A tensor's elements, as GPU code reads and writes them.
template <class T>
class Array {
 public:
  /// An undefined tensor gives an array that is false.
  explicit Array(const Tensor& x)
      : data_(x.defined() ? reinterpret_cast<Stored<T>*>(x.mutable_data<T>(kOwn)) : nullptr) {}

  TULLE_PORTABLE explicit operator bool() const { return data_ != nullptr; }
  TULLE_PORTABLE Stored<T>* data() const { return data_; }
  TULLE_PORTABLE Number<T> operator[](int64_t i) const { return widen(data_[i]); }
  TULLE_PORTABLE void set(int64_t i, Number<T> x) const { data_[i] = narrow(x); }

  TULLE_PORTABLE static Number<T> widen(Stored<T> x) {
    return Number<T>::of(convert<Stored<ComputeType<T>>>(x));
  }
  TULLE_PORTABLE static Stored<T> narrow(Number<T> x) { return convert<Stored<T>>(x.value); }

 private:
  Stored<T>* data_;
};

/// N neighbouring values, which move in one instruction.
template <class T, int N>
struct alignas(N * sizeof(T)) Chunk {
  std::array<Stored<T>, N> values;

  TULLE_PORTABLE static Chunk& at(Array<T> array, int64_t i) {
    return *reinterpret_cast<Chunk*>(array.data() + i);
  }
  TULLE_PORTABLE Number<T> operator[](int i) const { return Array<T>::widen(values[i]); }
};

/// The widest load is 16 bytes.
template <class T>
inline constexpr int kChunk = 16 / sizeof(T);

inline bool is_aligned(const Tensor& x) {
  return reinterpret_cast<uintptr_t>(x.data<std::byte>()) % 16 == 0;
}

/// Whether the rows of a contiguous matrix can be read in whole chunks.
inline bool has_whole_chunks(const Tensor& x) {
  return is_aligned(x) && x.size(-1) * size_of(x.dtype()) % 16 == 0;
}

/// The lanes that share a loop of this length: a power of two, and at most a warp.
constexpr int team_size(int64_t length) {
  int lanes = 1;
  while (lanes < 32 && 2 * lanes < length) lanes *= 2;
  return lanes;
}

/// The first place in [begin, end) of a sorted array that holds at least `value`, or `end`.
template <class T>
TULLE_PORTABLE int64_t first_at_least(const T* sorted, int64_t begin, int64_t end, int64_t value) {
  while (begin < end) {
    const int64_t middle = begin + (end - begin) / 2;
    if (sorted[middle] < value) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

struct Sorted {
  Tensor keys;
  Tensor values;
};

/// Sorts i64 pairs by the low `bits` bits of the key, read as unsigned. Equal keys keep their
/// order.
Sorted sort_pairs(CudaContext& context, const Tensor& keys, const Tensor& values, int bits);

}  // namespace tulle::internal::cuda
