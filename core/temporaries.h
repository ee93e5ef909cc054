#pragma once

#include <initializer_list>

#include "tulle/core/internal.h"
#include "tulle/core/tensor.h"

namespace tulle::detail {

/// How Tulle's own ops write over tensors that nothing else can see.
struct Temporaries {
  /// Whether this handle is the only way to its elements.
  static bool is_sole(const Tensor& x);

  /// Promises that nothing reads `x` after the kernel that it is dispatched to, which may then
  /// write its result over a sole one. An op that is given it must neither read it twice nor save
  /// it.
  static const Tensor& give_up(const Tensor& x);

  /// Room for an elementwise result: an operand that has been given up and fits, or new memory.
  static Tensor reuse_or_allocate(std::initializer_list<const Tensor*> operands, Shape shape,
                                  DType dtype);
};

}  // namespace tulle::detail
