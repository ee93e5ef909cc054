#include "tulle/core/temporaries.h"

#include <utility>

namespace tulle::detail {

bool Temporaries::is_sole(const Tensor& x) {
  // Copying a pointer, unlike reading its count, waits for the threads that have let go of it.
  return !x.is_parameter() && x.storage()->is_private() && x.state_.use_count() == 1 &&
         x.storage().use_count() == 1 && std::shared_ptr(x.state_).use_count() == 2 &&
         std::shared_ptr(x.storage()).use_count() == 2;
}

const Tensor& Temporaries::give_up(const Tensor& x) {
  const bool fills_storage = !x.is_sparse() && x.is_contiguous() &&
                             std::cmp_equal(x.numel() * size_of(x.dtype()), x.storage()->bytes());
  if (fills_storage && is_sole(x)) x.state_->is_spare = true;
  return x;  // NOLINT(bugprone-return-const-ref-from-parameter): used within the dispatch.
}

Tensor Temporaries::reuse_or_allocate(std::initializer_list<const Tensor*> operands, Shape shape,
                                      DType dtype) {
  for (const Tensor* x : operands) {
    if (x->defined() && x->state_->is_spare && x->shape() == shape && x->dtype() == dtype) {
      x->state_->is_spare = false;
      return x->alias();
    }
  }
  return Tensor::allocate(std::move(shape), dtype, (*operands.begin())->device());
}

}  // namespace tulle::detail
