#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <span>

#include "tulle/core/tensor.h"

namespace tulle::detail {

/// A shared list of indices. It is filled on the host, never changes afterwards, and is uploaded
/// once to each device that asks for it.
template <class T>
class IndexArray {
 public:
  IndexArray() = default;
  /// The elements are unset.
  explicit IndexArray(int64_t size)
      : copies_(std::make_shared<Copies>(Tensor::allocate({size}, kDTypeOf<T>))),
        host_(copies_->host.template mutable_data<T>(kOwn), size) {}

  bool defined() const { return copies_ != nullptr; }
  int64_t size() const { return static_cast<int64_t>(host_.size()); }

  const T* data() const { return host_.data(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }
  T operator[](int64_t i) const { return host_[i]; }
  /// For filling the array, before it is shared.
  T* mutable_data() const { return host_.data(); }

  /// The indices as a tensor on a device.
  const Tensor& on(Device device) const {
    if (device.is_cpu()) return copies_->host;
    const std::lock_guard lock(copies_->mutex);
    for (const Tensor& copy : copies_->uploaded) {
      if (copy.device() == device) return copy;
    }
    return copies_->uploaded.emplace_back(transfer(copies_->host, device));
  }

 private:
  struct Copies {
    explicit Copies(Tensor host) : host(std::move(host)) {}
    Tensor host;
    std::mutex mutex;
    std::list<Tensor> uploaded;
  };

  std::shared_ptr<Copies> copies_;
  std::span<T> host_;
};

}  // namespace tulle::detail

namespace tulle {

/// One coordinate for each entry. A sparse dimension is below 2^31.
using Coordinates = detail::IndexArray<int32_t>;
/// Numbers of entries, or of elements, which may pass 2^31.
using Positions = detail::IndexArray<int64_t>;

}  // namespace tulle
