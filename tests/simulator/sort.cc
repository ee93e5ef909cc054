#include <algorithm>
#include <numeric>
#include <vector>

#include "tests/simulator/machine.h"
#include "tulle/backends/cuda/kernels.h"

namespace tulle::internal::cuda {

Sorted sort_pairs(CudaContext& context, const Tensor& keys, const Tensor& values, int bits) {
  Sorted sorted = {Tensor::allocate(keys.shape(), DType::i64, keys.device()),
                   Tensor::allocate(keys.shape(), DType::i64, keys.device())};
  simulator::enqueue(context.stream(), [count = keys.numel(), bits, key = keys.data<int64_t>(),
                                        value = values.data<int64_t>(),
                                        sorted_key = sorted.keys.mutable_data<int64_t>(kOwn),
                                        sorted_value = sorted.values.mutable_data<int64_t>(kOwn)] {
    std::vector<int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(
        order, {}, [&](int64_t i) { return static_cast<uint64_t>(key[i]) << (64 - bits); });
    for (int64_t i = 0; i < count; ++i) {
      sorted_key[i] = key[order[i]];
      sorted_value[i] = value[order[i]];
    }
  });
  return sorted;
}

}  // namespace tulle::internal::cuda
