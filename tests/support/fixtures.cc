#include "tests/support/fixtures.h"

#include <unistd.h>

#include <fstream>
#include <sstream>

namespace tulle::test {

void OnDevice::SetUp() {
  if (const std::string why = why_unavailable(device()); !why.empty()) GTEST_SKIP() << why;
  manual_seed(0);
}

testing::AssertionResult throws(const std::function<void()>& action,
                                const std::vector<std::string>& parts) {
  try {
    action();
  } catch (const Error& error) {
    for (const std::string& part : parts) {
      if (!std::string_view(error.what()).contains(part)) {
        return testing::AssertionFailure() << "\"" << part << "\" is not in: " << error.what();
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

Doubles numbers(const Tensor& x) { return x.stored_values().to_vector<double>(); }
Integers integers(const Tensor& x) { return x.stored_values().to_vector<int64_t>(); }

testing::AssertionResult near(const Tensor& got, const Tensor& expected, double tolerance) {
  const auto a = to_dense(got).to_vector<std::complex<double>>();
  const auto b = to_dense(expected).to_vector<std::complex<double>>();
  const auto is_close = [=](auto x, auto y) { return std::abs(x - y) <= tolerance; };
  if (got.shape() == expected.shape() && std::ranges::equal(a, b, is_close))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "got " << got << "\nand expected " << expected;
}

std::filesystem::path scratch_path(const std::string& name) {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  const auto folder = std::filesystem::path(testing::TempDir()) /
                      ("tulle-" + std::to_string(getpid())) / test.test_suite_name() / test.name();
  std::filesystem::create_directories((folder / name).parent_path());
  return folder / name;
}

std::filesystem::path write_file(const std::string& name, const std::string& bytes) {
  std::filesystem::path path = scratch_path(name);
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string read_file(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

size_t peak_bytes(Device device, const std::function<void()>& action) {
  trim_memory(device);
  const size_t before = memory_stats(device).live;
  action();
  return memory_stats(device).peak - before;
}

}  // namespace tulle::test
