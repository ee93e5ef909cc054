#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "tulle/core/call.h"

namespace tulle {

/// Throws an Error for the current Call.
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<Args...> cause,
                                                 Args&&... args) {
  Call::fail(fmt::vformat(cause.get(), fmt::make_format_args(args...)));
}

/// Fails unless the condition holds. The arguments are evaluated either way.
template <class... Args>
void require(bool condition, fmt::format_string<Args...> cause, Args&&... args) {
  if (!condition) fail(cause, std::forward<Args>(args)...);
}

}  // namespace tulle
