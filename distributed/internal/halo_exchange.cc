#include "tulle/distributed/internal/halo_exchange.h"

#include <algorithm>

#include "tulle/autograd/record.h"
#include "tulle/autograd/tape.h"
#include "tulle/core/call.h"
#include "tulle/core/plans/arrays.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/create.h"
#include "tulle/ops/indexing.h"
#include "tulle/ops/internal/updates.h"
#include "tulle/ops/reshape.h"

namespace tulle::distributed::internal {

using namespace tulle::internal;

namespace {

Tensor empty_rows_like(const Tensor& x, int64_t count) {
  return empty(join_shapes({count}, subshape(x.shape(), 1, x.rank())), x.dtype(), x.device());
}

}  // namespace

HaloExchange::HaloExchange(World world, Route route, int64_t own_count, Positions sent)
    : world_(std::move(world)),
      route_(std::move(route)),
      own_count_(own_count),
      sent_(std::move(sent)) {
  std::vector<bool> is_sent(own_count);
  for (const int64_t row : sent_) is_sent[row] = true;
  border_ = plans::filter(0, own_count, [&](int64_t row) -> bool { return is_sent[row]; });
  sent_in_border_ = plans::generate<int64_t>(sent_.size(), [&](int64_t i) {
    return std::ranges::lower_bound(border_, sent_[i]) - border_.begin();
  });
}

Tensor HaloExchange::extend(const Tensor& x) const {
  const Call call("extend", {{"x", x}});
  if (world_.size() == 1) return x;
  Tensor out = empty_rows_like(x, own_count_ + route_.rows_received());
  {
    const NoTape constant;
    const Tensor own = slice(out, 0, 0, own_count_);
    updates::overwrite(own, x);
    // The halo arrives in place.
    world_.exchange(route_, index_select(own, 0, sent_.on(x.device())),
                    slice(out, 0, own_count_, out.size(0)));
  }
  record(out, {x}, [self = shared_from_this()](const Tensor& dout, Grads grads) {
    *grads[0] = self->fold(dout);
  });
  return out;
}

Tensor HaloExchange::fold(const Tensor& x) const {
  const Call call("fold", {{"x", x}});
  if (world_.size() == 1) return x;
  Tensor out;
  {
    const NoTape constant;
    const Tensor returned = empty_rows_like(x, sent_.size());
    world_.exchange(route_.reversed(), slice(x, 0, own_count_, x.size(0)), returned);
    out = clone(slice(x, 0, 0, own_count_));
    // Only the border changes, and a good partition makes that a small share of the rows.
    const Tensor& border = border_.on(x.device());
    const Tensor sums =
        index_add(index_select(out, 0, border), 0, sent_in_border_.on(x.device()), returned);
    updates::overwrite_rows(out, border, sums);
  }
  record(out, {x}, [self = shared_from_this()](const Tensor& dout, Grads grads) {
    *grads[0] = self->extend(dout);
  });
  return out;
}

}  // namespace tulle::distributed::internal
