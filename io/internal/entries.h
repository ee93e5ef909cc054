#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "tulle/core/tensor.h"

namespace tulle::io::internal {

/// T is int64_t, double or std::complex<double>.
template <class T>
struct Entry {
  int32_t row;
  int32_t column;
  T value;
};

/// A list that never grows past its capacity. Tulle's allocator spares it most page faults.
template <class T>
class Entries {
 public:
  explicit Entries(int64_t capacity = 0)
      : storage_(
            std::make_unique<tulle::detail::Storage>(Device::cpu(), capacity * sizeof(Entry<T>))),
        begin_(reinterpret_cast<Entry<T>*>(storage_->data())),
        end_(begin_) {}

  void add(int32_t row, int32_t column, T value) { *end_++ = {row, column, value}; }
  Entry<T>* begin() const { return begin_; }
  Entry<T>* end() const { return end_; }
  int64_t size() const { return end_ - begin_; }

 private:
  std::unique_ptr<tulle::detail::Storage> storage_;
  Entry<T>* begin_;
  Entry<T>* end_;
};

/// The COO matrix of entries that are in range, with repeats summed in their order. Throws if a sum
/// of integers overflows.
///
/// `coo` keeps where each entry went, for its gradient, and so goes through memory out of order
/// several times. This moves each entry once.
template <class T>
Tensor sum_entries(int64_t rows, int64_t columns, std::vector<Entries<T>> lists);

}  // namespace tulle::io::internal
