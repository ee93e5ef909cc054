#pragma once

#include <cstddef>
#include <cstdint>

#include "tulle/backends/cpu/target.h"
#include "tulle/backends/signatures.h"
#include "tulle/core/parallel.h"
#include "tulle/core/partition.h"
#include "tulle/core/visit.h"

namespace tulle::internal::cpu {

// Each registers one file's kernels. Those in simd/ come with their Target.
void register_complex_maps();
void register_copy();
void register_gemm();
void register_indexing();
void register_spgemm();

/// Throws unless each element of an i64 tensor is in [0, size). `what` names one: "index", "label".
void check_indices(const Tensor& indices, int64_t size, std::string_view what);

/// Bytes in a core's own cache, and in the one that the cores share.
int64_t private_cache_bytes();
int64_t shared_cache_bytes();

/// Calls `body.template operator()<T>()` with a plain type of the size that `dtype` has, for
/// kernels that move values and never look at them.
template <class Body>
void visit_size(DType dtype, const Body& body) {
  struct [[gnu::may_alias]] Sixteen {
    uint64_t low, high;
  };
  switch (size_of(dtype)) {
    case 1:
      return body.template operator()<uint8_t>();
    case 2:
      return body.template operator()<uint16_t>();
    case 4:
      return body.template operator()<uint32_t>();
    case 8:
      return body.template operator()<uint64_t>();
    default:
      return body.template operator()<Sixteen>();
  }
}

/// A tensor's bytes as such a type.
template <class T>
const T* raw(const Tensor& x) {
  return reinterpret_cast<const T*>(x.data<std::byte>());
}
template <class T>
T* mutable_raw(const Tensor& x) {
  return reinterpret_cast<T*>(x.mutable_data<std::byte>(kOwn));
}

}  // namespace tulle::internal::cpu
