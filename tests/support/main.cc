#include <fmt/format.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <string_view>

#include "tests/support/late_tests.h"

// --cpu_target=AVX2 runs the tests on that Highway target, in place of the best one.
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  for (int i = 1; i < argc; ++i) {
    int64_t wanted = 0;
    for (const int64_t target : {HWY_AVX3, HWY_AVX2, HWY_SSE2}) {
      if (argv[i] == fmt::format("--cpu_target={}", hwy::TargetName(target))) wanted = target;
    }
    if (wanted == 0) {
      fmt::print(stderr, "unknown argument {}\n", argv[i]);
      return 1;
    }
    if ((hwy::SupportedTargets() & wanted) == 0) {
      fmt::print("skipped: this CPU has no {}\n", hwy::TargetName(wanted));
      return 0;
    }
    hwy::SetSupportedTargetsForTest(wanted);
  }
  for (const auto add : tulle::test::late_registrations()) add();
  return RUN_ALL_TESTS();
}
