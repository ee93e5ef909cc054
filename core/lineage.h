#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "tulle/core/internal.h"
#include "tulle/core/tensor.h"

namespace tulle::detail {

/// What leads a tape from a tensor that it has not recorded to a parameter.
struct Lineage {
  /// Of a parameter.
  Lineage() = default;
  /// Of a view of `source`, which is a parameter or another such view.
  Lineage(const Tensor& source, std::string_view op, std::shared_ptr<const void> backward)
      : source(source), op(op), backward(std::move(backward)), viewed_(source.storage()) {
    ++viewed_->parameter_views;
  }
  Lineage(const Lineage&) = delete;
  Lineage& operator=(const Lineage&) = delete;
  ~Lineage() {
    if (viewed_) --viewed_->parameter_views;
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

  const Tensor source;
  const std::string_view op;
  const std::shared_ptr<const void> backward;

 private:
  const std::shared_ptr<Storage> viewed_;
  mutable std::mutex mutex_;
  std::string name_;
};

}  // namespace tulle::detail
