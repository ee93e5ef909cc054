#pragma once

#include <vector>

namespace tulle::test {

/// Functions that register tests. main calls them once it has chosen the CPU target, so unlike a
/// static initialiser they may use the library.
inline std::vector<void (*)()>& late_registrations() {
  static std::vector<void (*)()> all;
  return all;
}

}  // namespace tulle::test

/// Is followed by the body of such a function. One to a file.
#define TULLE_REGISTER_TESTS()                                          \
  void register_tests();                                                \
  [[maybe_unused]] const auto kRegistration =                           \
      ::tulle::test::late_registrations().emplace_back(register_tests); \
  void register_tests()
