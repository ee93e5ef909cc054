// Starts jobs under mpirun, as a user would.

#include <fmt/format.h>
#include <sys/wait.h>
#include <tulle/io/numpy.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <future>
#include <regex>

#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kTimeForAJob = 120s;

struct Outcome {
  int status;
  std::string text;

  testing::AssertionResult says(const std::string& part) const {
    if (text.contains(part)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "\"" << part << "\" is not in:\n" << text;
  }

  /// What the first group of the pattern matches.
  double number(const std::string& pattern) const {
    std::smatch match;
    EXPECT_TRUE(std::regex_search(text, match, std::regex(pattern))) << pattern << " in:\n" << text;
    return match.empty() ? -1 : std::stod(match[1]);
  }

  double final_loss() const {
    EXPECT_EQ(status, 0) << text;
    return number(R"(\nfinal loss: (\d+\.\d{6})\n$)");
  }
};

// With 0 ranks, the program runs without mpirun.
Outcome run(int ranks, const std::string& program, const std::string& binding = "none") {
  const std::string folder = scratch_path("");
  // Open MPI leaks, from threads of its own. The runs without it keep LeakSanitizer.
  // PMIx's default store needs a fixed address, which ThreadSanitizer's layout does not leave free.
  const std::string mpirun = fmt::format(
      "env -u XML_OUTPUT_FILE -u TEST_PREMATURE_EXIT_FILE -u TESTBRIDGE_TEST_ONLY "
      "HOME={0} TMPDIR={0} LSAN_OPTIONS=detect_leaks=0 HWLOC_COMPONENTS=-gl PMIX_MCA_gds=hash "
      "$MPIRUN -n {1} "
      "--allow-run-as-root --oversubscribe --bind-to {2} --prtemca plm_ssh_agent false "
      "--mca pml ob1 --mca btl self,sm --mca btl_sm_backing_directory {0}",
      folder, ranks, binding);
  const auto start = std::chrono::steady_clock::now();
  const int status =
      std::system(fmt::format("timeout -s KILL {} {} {} </dev/null >{}out 2>&1",
                              kTimeForAJob.count(), ranks == 0 ? "" : mpirun, program, folder)
                      .c_str());
  Outcome outcome = {WEXITSTATUS(status), read_file(folder + "out")};
  EXPECT_LT(std::chrono::steady_clock::now() - start, kTimeForAJob) << outcome.text;
  return outcome;
}

std::string example(const std::string& mode, const std::string& flags) {
  return fmt::format("examples/large_graph --mode {} --nodes 2400 --hidden 24 --batch 100 {}", mode,
                     flags);
}

// Six decimals are printed, and f32 sums in another order differ in the last of them.
constexpr double kRounding = 1e-5;

void expect_passes(const std::string& test, const std::string& binding) {
  const Outcome outcome = run(1,
                              "env OMP_NUM_THREADS=2 tests/scaling/ranks_test "
                              "--gtest_also_run_disabled_tests --gtest_filter=" +
                                  test,
                              binding);
  EXPECT_TRUE(outcome.says("PASSED  ] 1 test"));
}

TEST(Job, RefusesAnMpiWithoutThreads) {
  expect_passes("DISABLED_Fault.HasTooLowAThreadLevel", "none");
}

TEST(Job, WidensABindingToOneCore) {
  if (num_threads() < 2) GTEST_SKIP() << "this takes two CPUs";
  expect_passes("DISABLED_Bound.*", "hwthread");
}

TEST(Job, PassesTheTestsOfRanks) {
  for (const int ranks : {1, 2, 4}) {
    const Outcome outcome = run(ranks, "tests/scaling/ranks_test --gtest_brief=1 --gtest_color=no");
    EXPECT_EQ(outcome.status, 0) << outcome.text;
    EXPECT_GT(outcome.number(R"(PASSED  \] (\d+))"), 10);
  }
}

TEST(Job, EndsWithTheCauseWhenARankGoesWrong) {
  const auto ends = [](const std::string& fault, const std::string& cause) {
    const Outcome outcome =
        run(2, "tests/scaling/ranks_test --gtest_also_run_disabled_tests --gtest_filter=*Fault." +
                   fault);
    EXPECT_EQ(outcome.status, 1) << fault;
    EXPECT_TRUE(outcome.says(cause));
  };
  ends("Throws", "error: rank 1: matmul: inner sizes differ");
  ends("Returns", "rank 0 is at a sum of cpu dense f32 [3], and rank 1 at the end of");
  ends("Exits", "error: rank 1: the process called exit()");
  ends("FallsSilent", "error: rank 0: World::sum: another rank has not answered for 1 s");
}

class LargeGraph : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, LargeGraph, testing::Values("sampled", "full"),
                         [](const auto& info) { return info.param; });

TEST_P(LargeGraph, GivesOneLossOnAnyNumberOfRanks) {
  const Outcome alone = run(0, example(GetParam(), "--epochs 3"));
  for (const int ranks : {2, 4}) {
    const Outcome outcome = run(ranks, example(GetParam(), "--epochs 3"));
    EXPECT_NEAR(outcome.final_loss(), alone.final_loss(), kRounding);
    EXPECT_GT(outcome.number(fmt::format(R"(rank {}: .* (\d+) summed)", ranks - 1)), 0);
  }
  const Outcome longer = run(0, example(GetParam(), "--epochs 60 --layers 2"));
  EXPECT_LT(longer.final_loss(), alone.final_loss() / 2);
  EXPECT_GT(longer.number(R"(test accuracy: (\S+))"), 0.25);  // Of 47 classes.
}

TEST_P(LargeGraph, EndsWhenARankIsKilledAndThenResumes) {
  const std::string checkpoint = scratch_path("checkpoint");
  const std::string pid = scratch_path("pid");
  const auto job = [&](double epochs) {
    return example(GetParam(), fmt::format("--epochs {:.0f} --checkpoint {}", epochs, checkpoint));
  };
  const std::string endless =
      fmt::format("sh -c 'echo $$ >{}$OMPI_COMM_WORLD_RANK; exec {}'", pid, job(1e9));
  std::future<Outcome> running = std::async(std::launch::async, [&] { return run(2, endless); });
  while (!std::filesystem::exists(checkpoint)) {
    ASSERT_EQ(running.wait_for(5ms), std::future_status::timeout) << running.get().text;
  }
  ASSERT_EQ(kill(std::stoi(read_file(pid + "1")), SIGKILL), 0);
  EXPECT_EQ(running.wait_for(30s), std::future_status::ready);
  const Outcome killed = running.get();
  EXPECT_NE(killed.status, 0);
  EXPECT_EQ(killed.number(R"(rank (\d+)[\s\S]*signal 9)"), 1);

  const double done = run(0, job(1)).number(R"(resumed after epoch (\d+))");
  const Outcome resumed = run(2, job(done + 2));
  EXPECT_TRUE(resumed.says(fmt::format("resumed after epoch {:.0f}\n", done)));
  std::filesystem::remove(checkpoint);
  EXPECT_EQ(resumed.final_loss(), run(2, job(done + 2)).final_loss());
}

TEST(LargeGraphOnFiles, MapsItsFeaturesAndTakesAPartition) {
  constexpr int64_t kNodes = 40;
  const auto lines = [](int64_t first, int64_t last, int64_t period) {
    std::string text;
    for (int64_t i = first; i < last; ++i) text += fmt::format("{}\n", i % period);
    return text;
  };
  const Tensor features = randn({kNodes, 6});
  io::write_matrix_market(scratch_path("data/adjacency.mtx"),
                          coo({kNodes, kNodes}, randint(0, kNodes, {2, 150}), ones({150})));
  io::write_matrix_market(scratch_path("data/features.mtx"), features);
  write_file("data/labels.txt", lines(0, kNodes, 3));
  write_file("data/train.txt", lines(0, 20, kNodes));
  write_file("data/test.txt", lines(20, kNodes, kNodes));
  const std::string data = "--epochs 2 --data " + scratch_path("data").string();
  const double full = run(0, example("full", data)).final_loss();
  const double sampled = run(0, example("sampled", data)).final_loss();

  std::filesystem::remove(scratch_path("data/features.mtx"));
  io::write_npy(scratch_path("data/features.npy"), features);
  const std::string split =
      data + " --partition " + write_file("ranks", lines(0, kNodes, 2)).string();
  EXPECT_NEAR(run(2, example("full", split)).final_loss(), full, kRounding);
  EXPECT_EQ(run(0, example("sampled", data)).final_loss(), sampled);

  const auto refuses = [](const std::string& program, const std::string& cause) {
    const Outcome outcome = run(0, program);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(outcome.says(cause));
  };
  refuses(example("half", ""), "--mode");
  refuses(example("full", split), "ranks:2: 1 is out of range");
  io::write_npy(scratch_path("data/features.npy"), randn({7, 6}));
  refuses(example("sampled", data), "features.npy: labels.txt has 40 nodes");
}

}  // namespace
}  // namespace tulle::test
