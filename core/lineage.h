#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tulle/core/internal.h"
#include "tulle/core/tensor.h"

namespace tulle::detail {

/// What leads a tape from a tensor that it has not recorded to a parameter.
struct Lineage {
  /// Of a parameter.
  Lineage() = default;
  /// Of a view of `source`, which is a parameter or another such view.
  Lineage(const Tensor& source, std::string_view op, std::shared_ptr<const void> backward)
      : source(source), op(op), backward(std::move(backward)), root_(source.lineage()->root_) {}
  Lineage(const Lineage&) = delete;
  Lineage& operator=(const Lineage&) = delete;
  // A long chain of views is freed in a loop, since recursion would overflow the stack.
  ~Lineage() {
    thread_local Tensor* handed_up = nullptr;
    if (handed_up && !handed_up->defined()) {
      *handed_up = std::move(source);
      return;
    }
    Tensor* const outer = std::exchange(handed_up, &source);
    while (source.defined()) std::exchange(source, {});
    handed_up = outer;
  }

  /// A parameter's path in the largest model that has listed it, or nothing.
  std::string name() const {
    const std::lock_guard lock(mutex_);
    return name_;
  }
  void offer_name(const std::string& name) {
    const std::lock_guard lock(mutex_);
    if (name.size() > name_.size()) name_ = name;
  }

  Tensor source;
  const std::string_view op;
  const std::shared_ptr<const void> backward;

 private:
  friend Tensor;

  Lineage* const root_ = this;  // The parameter's.
  mutable std::mutex mutex_;
  std::string name_;
  std::vector<std::weak_ptr<void>> views_;  // Their states, which follow the parameter's.
};

}  // namespace tulle::detail
