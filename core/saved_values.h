#pragma once

#include <cstdint>
#include <string_view>

#include "tulle/core/internal.h"

// How a backward function comes to read what its op read, whichever tensors it holds. Memory whose
// writes are announced is checked as it is read, and any other is copied as it is saved.
namespace tulle::internal {

/// While it is in scope, a new handle that this thread makes on memory that is not watched gets a
/// copy of the values. Copying a backward function then makes it safe from its user's pointers.
class Saving {
 public:
  Saving();
  ~Saving();
  Saving(const Saving&) = delete;
  Saving& operator=(const Saving&) = delete;
};

/// While it is in scope, this thread may read no memory that was written between the moment when
/// `op` was recorded and the one when the backward pass began.
class Recalling {
 public:
  Recalling(std::string_view op, uint64_t recorded_at, uint64_t began_at);
  ~Recalling();
  Recalling(const Recalling&) = delete;
  Recalling& operator=(const Recalling&) = delete;

  [[noreturn]] static void fail_changed(std::string_view op);

  const std::string_view op;
  const uint64_t recorded_at;
  const uint64_t began_at;

 private:
  const Recalling* outer_;
};

}  // namespace tulle::internal
