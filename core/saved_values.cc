#include "tulle/core/saved_values.h"

#include <array>
#include <cstring>
#include <mutex>
#include <ranges>
#include <utility>

#include "tulle/core/check.h"
#include "tulle/core/dispatch.h"

namespace tulle {
namespace internal {
namespace {

thread_local bool is_saving = false;
thread_local const Recalling* recalling = nullptr;

// A weight that a thousand ops save is copied once, as long as it stays the same.
std::shared_ptr<Storage> saved_copy(const Tensor& values) {
  struct Recent {
    const std::byte* original;
    std::weak_ptr<Storage> copy;
  };
  static auto* const mutex = new std::mutex;
  static auto* const recent = new std::array<Recent, 251>;

  if (!values.device().is_cpu() || !values.is_contiguous()) {
    return copy_of(values, values.dtype()).storage();
  }
  const auto* original = values.data<std::byte>();
  Recent& last = (*recent)[reinterpret_cast<uintptr_t>(original) / 64 % recent->size()];
  std::unique_lock lock(*mutex);
  std::shared_ptr<Storage> copy = last.original == original ? last.copy.lock() : nullptr;
  lock.unlock();
  if (copy && copy->version() == 0 &&
      std::cmp_equal(copy->bytes(), values.numel() * size_of(values.dtype())) &&
      std::memcmp(copy->data(), original, copy->bytes()) == 0) {
    return copy;
  }
  copy = copy_of(values, values.dtype()).storage();
  lock.lock();
  last = {original, copy};
  return copy;
}

}  // namespace

Saving::Saving() { is_saving = true; }
Saving::~Saving() { is_saving = false; }

Recalling::Recalling(std::string_view op, uint64_t recorded_at, uint64_t began_at)
    : op(op),
      recorded_at(recorded_at),
      began_at(began_at),
      outer_(std::exchange(recalling, this)) {}

Recalling::~Recalling() { recalling = outer_; }

void Recalling::fail_changed(std::string_view op) {
  fail(
      "a value that {} read has changed since; take the gradients before an optimiser step, before "
      "a tensor is fed or written, and before a parameter is moved, cast or loaded",
      op);
}

}  // namespace internal

void Tensor::check_read() const {
  const internal::Recalling* pass = internal::recalling;
  if (pass && storage()->changed_between(pass->recorded_at, pass->began_at)) {
    internal::Recalling::fail_changed(pass->op);
  }
}

void Tensor::keep_if_saved() {
  if (!std::exchange(internal::is_saving, false)) return;
  // A broadcast is copied as it was before it was stretched.
  const Tensor values = stored_values();
  Shape distinct = values.shape();
  for (auto [size, stride] : std::views::zip(distinct, values.strides())) {
    if (stride == 0) size = std::min<int64_t>(size, 1);
  }
  State kept = state();  // With its id, by which a recorded backward pass knows it.
  kept.storage = internal::saved_copy(values.view(distinct, values.strides()));
  kept.offset = 0;
  if (!is_parameter()) kept.lineage = nullptr;
  if (!is_sparse()) {
    kept.strides = detail::broadcast_strides(distinct, contiguous_strides(distinct), shape());
    kept.contiguous = distinct == shape() || kept.count == 0;
  }
  state_ = std::make_shared<State>(std::move(kept));
  internal::is_saving = true;
}

}  // namespace tulle
