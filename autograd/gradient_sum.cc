#include "tulle/autograd/gradient_sum.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "tulle/core/temporaries.h"

namespace tulle::detail {

void GradientSum::add_patch(Grads grads, Patch patch) {
  if (patch.index.defined()) patch.index.data<std::byte>();  // Only now can a change be seen.
  grads.first_sum_->given_.push_back(std::move(patch));
}

bool GradientSum::take_patch(int64_t size) {
  if (taken_ == given_.size()) return false;
  const Patch& patch = given_[taken_++];
  inspect(patch.values);
  // A view may keep a far larger gradient alive while it waits.
  taken_size_ +=
      std::max(patch.values.numel(), static_cast<int64_t>(patch.values.storage()->bytes()) /
                                         size_of(patch.values.dtype()) / 8);
  if (taken_size_ >= size / 4) join_patches();
  return true;
}

void GradientSum::add(const Tensor& gradient) {
  const auto& [add, full_like, clone, cast] = internal::autograd::arithmetic();
  if (++terms_ > 2 && is_half(total_.dtype())) {  // Two terms are rounded only once.
    narrow_type_ = total_.dtype();
    total_ = cast(total_, DType::f32);
  }
  // An addition saves nothing, so it may write over the total.
  total_ = terms_ == 1 ? gradient
                       : add(Temporaries::give_up(total_),
                             narrow_type_ ? cast(gradient, DType::f32) : gradient);
}

Tensor& GradientSum::total() {
  if (!given_.empty()) join_patches();
  if (narrow_type_) total_ = internal::autograd::arithmetic().cast(total_, *narrow_type_);
  narrow_type_.reset();
  return total_;
}

void GradientSum::join_patches() {
  std::vector<Patch> patches = std::exchange(given_, {});
  taken_ = 0;
  taken_size_ = 0;
  const auto key = [](const Patch& patch) { return std::pair(patch.kind, patch.dim); };
  const auto are_alike = [&](const Patch& a, const Patch& b) { return key(a) == key(b); };
  std::ranges::stable_sort(patches, {}, key);
  for (const auto alike : patches | std::views::chunk_by(are_alike)) add(alike.front().join(alike));
}

}  // namespace tulle::detail
