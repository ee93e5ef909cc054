#include "tulle/distributed/node_dropout.h"

#include <span>

#include "tulle/backends/random.h"
#include "tulle/core/parallel.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/compare.h"
#include "tulle/ops/create.h"
#include "tulle/ops/internal/support.h"

namespace tulle::distributed {

using namespace tulle::internal;

namespace {

Tensor draw_mask(const Shape& shape, const int64_t* nodes, RandomKey key, double p) {
  Tensor mask = empty(shape, DType::boolean);
  const int64_t width = element_count(subshape(shape, 1, mask.rank()));
  parallel_for(shape[0], grain_for(4 * width), [&](int64_t begin, int64_t end) {
    bool* out = mask.mutable_data<bool>(kOwn) + begin * width;
    for (const int64_t node : std::span(nodes + begin, nodes + end)) {
      require(node >= 0 && node < kMaxSparseSize, "node {} is out of range", node);
      for (int64_t at = node * width, stop = at + width; at < stop;) {
        const uint32_t word = random::mask_word(key, at / kMaskBits, random::threshold_of(p));
        for (int64_t bit = at % kMaskBits; bit < kMaskBits && at < stop; ++bit, ++at) {
          *out++ = (word >> bit & 1) != 0;
        }
      }
    }
  });
  return mask;
}

}  // namespace

Tensor node_dropout(const Tensor& x, const Tensor& nodes, double p, Mode mode,
                    Generator& generator) {
  const Call call("node_dropout", {{"x", x}});
  require(!x.is_sparse() && x.rank() >= 1 && kFloatTypes.contains(x.dtype()) &&
              nodes.shape() == Shape{x.size(0)},
          "x must be dense floats with a row for each of the nodes, which are {}", describe(nodes));
  if (mode == Mode::infer || !(p > 0 && p < 1)) return generator.dropout(x, p, mode);
  const Tensor list = checked_indices(nodes).to(Device::cpu());
  const Tensor mask = draw_mask(x.shape(), list.data<int64_t>(), generator.next_key().get(), p);
  return where(mask.to(x.device()), x * (1 / (1 - p)), 0);
}

}  // namespace tulle::distributed
