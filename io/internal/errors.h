#pragma once

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "tulle/core/check.h"
#include "tulle/core/error.h"

// A parser gives the cause alone, and each caller puts the place that it knows in front.
namespace tulle::io::internal {

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(fmt::format_string<Args...> cause,
                                                   Args&&... args) {
  throw Error(fmt::format(cause, std::forward<Args>(args)...));
}

/// Throws "path:line: cause". Line 0 is the whole file.
[[noreturn]] inline void refuse_at(std::string_view path, int64_t line, std::string_view cause) {
  if (line == 0) refuse("{}: {}", path, cause);
  refuse("{}:{}: {}", path, line, cause);
}

/// Calls `body`, and turns its errors into "place: cause".
template <class Body>
auto within(std::string_view place, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    refuse("{}: {}", place, error.what());
  }
}

template <class Body>
auto while_writing(const std::filesystem::path& path, const Body& body) {
  return within(path.string() + ": cannot be written", body);
}

/// Why this thread's last system call failed.
inline std::string errno_text() { return std::generic_category().message(errno); }

/// Text from a file as it goes into a message: in quotes, short, and with nothing unprintable.
inline std::string excerpt(std::string_view text) {
  constexpr size_t kLongest = 40;
  return fmt::format("{:?}{}", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

}  // namespace tulle::io::internal
