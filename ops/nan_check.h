#pragma once

#include "tulle/autograd/record.h"

namespace tulle {

/// While it is in scope, the first NaN that this thread meets in an op's result, or in a gradient,
/// throws an Error that names the op. Infinities pass.
///
/// It reads every result, and waits for a GPU to do so. Meanwhile a CapturedStep runs op by op.
class NanCheck {
 public:
  /// `false` suspends an enclosing check, around code that makes a NaN and then masks it.
  explicit NanCheck(bool enabled = true);
  ~NanCheck();
  NanCheck(const NanCheck&) = delete;
  NanCheck& operator=(const NanCheck&) = delete;

 private:
  detail::Inspector outer_;
};

}  // namespace tulle
