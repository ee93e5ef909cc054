#include <cub/device/device_radix_sort.cuh>

#include "tulle/backends/cuda/kernels.h"

namespace tulle::internal::cuda {

Sorted sort_pairs(CudaContext& context, const Tensor& keys, const Tensor& values, int bits) {
  const Sorted sorted = {Tensor::allocate(keys.shape(), DType::i64, keys.device()),
                         Tensor::allocate(keys.shape(), DType::i64, keys.device())};
  if (keys.numel() == 0) return sorted;
  const auto as_unsigned = [](const Tensor& x) {
    return reinterpret_cast<uint64_t*>(x.mutable_data<int64_t>(kOwn));
  };
  size_t bytes = 0;
  const auto sort = [&](void* scratch) {
    check(cub::DeviceRadixSort::SortPairs(
              scratch, bytes, as_unsigned(keys), as_unsigned(sorted.keys), as_unsigned(values),
              as_unsigned(sorted.values), keys.numel(), 0, bits, context.stream()),
          "a radix sort");
  };
  sort(nullptr);  // Asks for the size of the scratch space.
  const Storage scratch(keys.device(), bytes);
  sort(scratch.data());
  return sorted;
}

}  // namespace tulle::internal::cuda
