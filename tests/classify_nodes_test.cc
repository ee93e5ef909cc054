#include <fmt/format.h>

#include "tests/support/fixtures.h"
#include "tests/support/programs.h"

namespace tulle::test {
namespace {

TULLE_DEVICE_SUITE(ClassifyNodes);

const std::array<std::string, 2> kClasses = {"=cmd()", "<b>ham, & eggs</b>"};

// Two rings of 60 nodes, whose one useful feature is far from 0. Every tenth label is empty.
std::string write_tables(const std::string& prefix, bool swaps_columns = false) {
  std::string nodes = swaps_columns ? "id,noise,size,kind\n" : "id,size,noise,kind\n";
  std::string edges = "from,to\n";
  for (int i = 0; i < 120; ++i) {
    std::array features = {5000 + 40 * (i % 2) + i * 7 % 50, i * 13 % 5};
    if (swaps_columns) std::swap(features[0], features[1]);
    nodes += fmt::format("{}{},{},{},\"{}\"\n", prefix, i, features[0], features[1],
                         i % 20 < 2 ? "" : kClasses[i % 2]);
    edges += fmt::format("{0}{1},{0}{2}\n", prefix, i, (i + 2) % 120);
  }
  return fmt::format("classify_nodes --edges {} --nodes {}",
                     write_file("edges.csv", edges).string(),
                     write_file("nodes.csv", nodes).string());
}

std::string flag(const std::string& name) {
  return fmt::format(" --{} {}", name, scratch_path(name).string());
}
std::string output(const std::string& name) { return read_file(scratch_path(name)); }

TEST_P(ClassifyNodes, EachModelLearnsTheGeneratedGraph) {
  for (const std::string model : {"gcn", "gat", "sage"}) {
    const Outcome outcome = run(fmt::format(
        "classify_nodes --device {} --model {} --epochs 60 --weight-classes", device(), model));
    EXPECT_GT(outcome.accuracy(), 0.7) << model;
    EXPECT_NE(outcome.out.find("precision  recall"), std::string::npos);
  }
}

TEST_P(ClassifyNodes, ARunThatIsStoppedOrKilledResumesToTheSameBits) {
  const std::string command =
      fmt::format("{} --label kind --model gat --epochs 1500 --patience 1500 --device {}",
                  write_tables("n"), device());
  ASSERT_EQ(run(command + flag("checkpoint") + flag("predictions")).status, 0);
  const std::string expected = output("checkpoint") + output("predictions");
  for (const auto& [signal, status] : {std::pair("TERM", 130), {"KILL", 137}}) {
    std::filesystem::remove(scratch_path("checkpoint"));
    const Outcome stopped = run(
        fmt::format("{}{} >/dev/null & until [ -e {} ]; do sleep 0.01; done; kill -{} $!; wait $!",
                    command, flag("checkpoint"), scratch_path("checkpoint").string(), signal));
    EXPECT_EQ(stopped.status, status);
    EXPECT_LT(
        run(command + flag("checkpoint") + flag("predictions")).figure("resuming after epoch "),
        1500);
    EXPECT_TRUE(output("checkpoint") + output("predictions") == expected) << signal;
  }
}

TEST(ClassifyTables, PredictsUnderTheUsersNamesWhichStayText) {
  EXPECT_GT(run(write_tables("@n") + " --label kind" + flag("predictions") + flag("report") +
                flag("checkpoint"))
                .accuracy(),
            0.9);
  const std::string predictions = output("predictions");
  EXPECT_TRUE(
      predictions.starts_with("id,prediction,\"p(<b>ham, & eggs</b>)\",p(=cmd())\n'@n0,'=cmd(),0."))
      << predictions;
  EXPECT_NE(predictions.find("\n'@n1,\"<b>ham, & eggs</b>\",0."), std::string::npos);
  EXPECT_EQ(output("report").find("<b>ham"), std::string::npos);
  EXPECT_NE(output("report").find("&#60;b&#62;ham, &#38; eggs"), std::string::npos);

  const std::string saved = output("checkpoint");
  EXPECT_EQ(run(write_tables("@n", /*swaps_columns=*/true) + " --score" + flag("checkpoint") +
                flag("predictions"))
                .status,
            0);
  EXPECT_EQ(output("predictions"), predictions);
  EXPECT_TRUE(output("checkpoint") == saved);
}

TEST(ClassifyTables, ScoresNewFilesAsItReadTheOld) {
  const std::string command = write_tables("n");
  write_file("edges.csv", "note,b,a,weight\nx,n0,n1,9\nx,n1,n2,1\n");
  const std::string outputs = flag("checkpoint") + flag("predictions");
  ASSERT_EQ(
      run(command + outputs + " --label kind --source a --target b --no-weights --directed").status,
      0);
  const std::string trained = output("predictions");
  EXPECT_EQ(run(command + outputs + " --score").status, 0);
  EXPECT_EQ(output("predictions"), trained);
}

TEST(ClassifyTables, ASecondRunOnACheckpointInUseIsRefused) {
  io::claim_checkpoint(scratch_path("checkpoint"));
  expect_refusal(write_tables("n") + " --label kind" + flag("checkpoint"), "another run is using");
  EXPECT_FALSE(std::filesystem::exists(scratch_path("checkpoint")));
}

TEST(ClassifyTables, StopsEarly) {
  const Outcome outcome = run("classify_nodes --model sage --epochs 5000 --patience 2");
  EXPECT_EQ(outcome.figure(" of "), outcome.figure("using epoch ") + 2);
}

TEST(ClassifyTables, RefusesAListWithTwoSides) {
  const std::string command = write_tables("") + " --label kind";
  write_file("edges.csv", "user,item\n1,1\n2,1\n");
  expect_refusal(command, "has two sides");
  expect_refusal(command, "list both in --nodes");
}

TEST(ClassifyTables, RefusesWhatWouldLoseWorkOrData) {
  const std::string command = write_tables("n") + " --label kind --epochs 2";
  expect_refusal(command + " --predictions " + scratch_path("nodes.csv").string(), "named twice");
  const auto labels = write_file("graph/labels.txt", "0\n");
  expect_refusal(fmt::format("classify_nodes --data {} --report {}", labels.parent_path().string(),
                             labels.string()),
                 "is an input");
  expect_refusal("classify_nodes --directed", "need --edges and --nodes");
  expect_refusal(command + " --report /nowhere/report.html", "cannot be written");
  expect_refusal(write_tables("n"), "--label");
  ASSERT_EQ(run(command + flag("checkpoint")).status, 0);
  expect_refusal(command + flag("checkpoint") + " --model sage", "with --model gcn");
  expect_refusal(command + flag("checkpoint") + " --directed", "on other data");
  expect_refusal("classify_nodes --score" + flag("checkpoint"), "trained on tables");
}

}  // namespace
}  // namespace tulle::test
