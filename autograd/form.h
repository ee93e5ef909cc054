#pragma once

#include <array>
#include <string>

#include "tulle/core/internal.h"
#include "tulle/core/tensor.h"

namespace tulle::internal::autograd {

/// What a tape remembers of a tensor: all that a gradient must share with it, in a fixed size.
class Form {
 public:
  explicit Form(const Tensor& x);

  /// How many values it stores.
  int64_t size() const { return size_; }
  bool is_parameter() const { return is_parameter_; }

  /// Whether `gradient` has this form. That of a dense parameter may also hold just some rows.
  bool accepts(const Tensor& gradient) const;

  /// "csr f32 [2708, 2708]"
  std::string text() const;

 private:
  std::array<int64_t, 4> leading_sizes_{};
  uint64_t digest_ = 0;  // Of the shape, the type and the device.
  int64_t nnz_;
  int64_t size_;
  int rank_;
  DType dtype_;
  Layout layout_;
  bool is_parameter_;
};

}  // namespace tulle::internal::autograd
