// What every writer does to the file that it replaces, and to the folder around it.

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <iterator>
#include <string>

#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

namespace fs = std::filesystem;

struct Writer {
  std::string name;
  void (*write)(const fs::path&, const Tensor&);
};

class EachWriter : public testing::TestWithParam<Writer> {
 protected:
  void write(const fs::path& path) const { GetParam().write(path, matrix_); }
  static int64_t files() { return std::distance(fs::directory_iterator(scratch_path("")), {}); }

 private:
  Tensor matrix_ = randn({9, 9});
};

INSTANTIATE_TEST_SUITE_P(
    , EachWriter,
    testing::Values(
        Writer{"bytes", [](const fs::path& path,
                           const Tensor&) { io::write_bytes(path, std::string(500, 'x')); }},
        Writer{"mtx", io::write_matrix_market}, Writer{"npy", io::write_npy},
        Writer{"npz",
               [](const fs::path& path, const Tensor& x) { io::write_npz(path, {{"x", x}}); }},
        Writer{"safetensors", [](const fs::path& path,
                                 const Tensor& x) { io::write_safetensors(path, {{"x", x}}); }}),
    [](const auto& info) { return info.param.name; });

TEST_P(EachWriter, WritesThroughLinks) {
  fs::create_directories(scratch_path("deep/down"));
  fs::create_directory_symlink("deep/down", scratch_path("short"));
  fs::create_symlink("short/second", scratch_path("first"));
  fs::create_symlink("../end", scratch_path("deep/down/second"));
  for (int round = 0; round < 2; ++round) {
    write(scratch_path("first"));
    EXPECT_TRUE(fs::is_symlink(scratch_path("first")) &&
                fs::is_symlink(scratch_path("short/second")));
    EXPECT_GT(read_file(scratch_path("deep/end")).size(), 100U);
    write_file("deep/end", "old");
  }
  fs::create_symlink("loop", scratch_path("loop"));
  EXPECT_ERROR(write(scratch_path("loop")), "loop: cannot be written");
  EXPECT_TRUE(fs::is_symlink(scratch_path("loop")));
}

TEST_P(EachWriter, KeepsTheModeAndTheOwner) {
  const fs::path path = write_file("a", "old");
  const uid_t owner = chown(path.c_str(), 4321, 8765) == 0 ? 4321 : geteuid();
  ASSERT_EQ(chmod(path.c_str(), 02750), 0);
  struct stat before{};
  struct stat after{};
  stat(path.c_str(), &before);
  write(path);
  stat(path.c_str(), &after);
  EXPECT_EQ(after.st_mode, before.st_mode);
  EXPECT_EQ(after.st_uid, owner);
  EXPECT_EQ(after.st_gid, before.st_gid);

  write(scratch_path("new"));
  EXPECT_EQ(fs::status(scratch_path("new")).permissions(),
            fs::status(write_file("usual", "")).permissions());
}

TEST_P(EachWriter, TakesTheLongestName) {
  const std::string name(pathconf(scratch_path("").c_str(), _PC_NAME_MAX), 'n');
  write(scratch_path(name));
  EXPECT_GT(fs::file_size(scratch_path(name)), 100U);
  EXPECT_ERROR(write(scratch_path(name + "n")), "too long");
  EXPECT_EQ(files(), 1);
}

TEST_P(EachWriter, KillsLeaveNothingOnceASaveSucceeds) {
  const fs::path path = write_file("a", "old");
  for (int round = 0; round < 3; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      const rlimit tight = {100, 100};
      setrlimit(RLIMIT_FSIZE, &tight);
      std::signal(SIGXFSZ, [](int) { std::_Exit(9); });
      write(path);
      std::_Exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    ASSERT_EQ(WEXITSTATUS(status), 9);
    EXPECT_EQ(read_file(path), "old");
    EXPECT_LE(files(), 2);
  }
  write(path);
  EXPECT_EQ(files(), 1);
}

TEST(Writing, ATemporaryFileIsRemovedOnlyOnceItsWriterIsGone) {
  const fs::path other =
      write_file(fmt::format(".tulle-{:x}-0.tmp", std::hash<std::string>()("a")), "half");
  const int held = open(other.c_str(), O_RDWR);
  ASSERT_EQ(flock(held, LOCK_EX), 0);
  io::write_bytes(scratch_path("a"), "one");
  EXPECT_EQ(read_file(other), "half");
  close(held);
  io::write_bytes(scratch_path("a"), "two");
  EXPECT_FALSE(fs::exists(other));
}

}  // namespace
}  // namespace tulle::test
