#include "tulle/ops/internal/updates.h"

#include <algorithm>

#include "tulle/backends/primitives.h"

namespace tulle::internal::updates {

void step(std::vector<Update> updates) {
  for (Update& update : updates) {
    for (Tensor* x : {&update.weight, &update.mean, &update.variance, &update.gradient}) {
      if (!x->defined()) continue;
      *x = packed(x->stored_values());
      // The parts of a complex number move apart, as two real ones would.
      if (is_complex(x->dtype())) *x = x->view_as_real();
    }
  }
  for (const Update& update : updates) {
    for (const Tensor* x : {&update.weight, &update.mean, &update.variance}) {
      if (x->defined()) x->storage()->mark_changed();
    }
  }
  for (std::span<Update> rest = updates; !rest.empty();) {
    const Tensor first = rest[0].weight;
    const auto others = std::ranges::partition(rest, [&](const Update& update) {
      return update.weight.dtype() == first.dtype() && update.weight.device() == first.device();
    });
    dispatch(kOptimizerStep, first, rest.first(rest.size() - others.size()));
    rest = others;
  }
}

void overwrite_rows(const Tensor& target, const Tensor& rows, const Tensor& values) {
  const int64_t width = element_count(subshape(target.shape(), 1, target.rank()));
  target.storage()->mark_changed();
  dispatch(kPutRows, target.view({target.size(0), width}), rows,
           packed(values, target.dtype()).view({rows.numel(), width}));
}

void overwrite(const Tensor& target, const Tensor& values) {
  target.storage()->mark_changed();
  const Tensor source = values.stored_values();
  dispatch(kCopy, primitives::overlap(source, target) ? copy_of(source, source.dtype()) : source,
           target.stored_values());
}

}  // namespace tulle::internal::updates
