// Runs the example programs as a user would.

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>

#include "examples/common/node_dataset.h"
#include "tests/support/fixtures.h"

#include "tests/support/programs.h"

#include "examples/text/transformer.h"

namespace tulle::test {
namespace {

std::string lines_of(const Tensor& list) {
  std::string text;
  for (const int64_t number : integers(list)) text += fmt::format("{}\n", number);
  return text;
}

std::string write_dataset(const examples::NodeDataset& data) {
  io::write_matrix_market(scratch_path("data/adjacency.mtx"), data.adjacency);
  io::write_matrix_market(scratch_path("data/features.mtx.gz"), data.features);
  write_file("data/labels.txt",
             lines_of(concat({data.train.labels, data.validation.labels, data.test.labels})));
  write_file("data/train.txt", lines_of(data.train.nodes));
  write_file("data/val.txt", lines_of(data.validation.nodes));
  write_file("data/test.txt", lines_of(data.test.nodes));
  return scratch_path("data");
}

TULLE_DEVICE_SUITE(Examples);

TEST_P(Examples, GcnLearnsFromTheEdgesAndRepeatsItself) {
  const std::string gcn = fmt::format("gcn --device {}", device());
  const Outcome outcome = run(gcn);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_GT(outcome.accuracy(), 0.85);
  EXPECT_EQ(outcome.out.find('\r'), std::string::npos);
  EXPECT_EQ(run(gcn + " --epochs 9").out, run(gcn + " --epochs 09 --seed 0").out);
  EXPECT_NE(run(gcn + " --epochs 9").out, run(gcn + " --epochs 9 --seed 1").out);

  examples::NodeDataset data = examples::NodeDataset::generate();
  data.adjacency = prune(data.adjacency, {.sparsity = 1});
  EXPECT_LT(run(gcn + " --data " + write_dataset(data)).accuracy(), 0.5);
}

TEST(Gcn, GivesOneLineForBadInput) {
  const auto refuses = [](const std::string& flags, const std::string& cause) {
    expect_refusal("gcn " + flags, cause);
  };
  refuses("--data nowhere", "nowhere/adjacency.mtx: cannot be opened");
  refuses("--data ''", "the path is empty");
  refuses("--epochs 0", "--epochs");
  refuses("--device tpu", "unknown device");
  const std::string flags = "--data " + write_dataset(examples::NodeDataset::generate());
  write_file("data/test.txt", "2000\n3000\n");
  refuses(flags, "test.txt:2: 3000 is out of range");
  write_file("data/test.txt", "2000\n5\n");
  refuses(flags, "test.txt:2: node 5 is already listed in train.txt");
  write_file("data/labels.txt", "1\n");
  refuses(flags, "labels.txt: there are 1 labels for 3000 nodes");
  write_file("data/adjacency.mtx",
             "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 nan\n");
  refuses(flags, "adjacency.mtx: the value at row 1, column 2 is not finite");
  write_file("data/adjacency.mtx",
             "%%MatrixMarket matrix coordinate real general\n2 2 1\n2 1 -5\n");
  refuses(flags, "adjacency.mtx: the value at row 2, column 1 is negative");
  EXPECT_NE(run("gcn --help").out.find("--epochs"), std::string::npos);
}

TEST_P(Examples, RecommendBeatsPopularity) {
  const std::string command = fmt::format("recommend --device {} --steps 60", device());
  const Outcome outcome = run(command);
  EXPECT_GT(outcome.figure("recall@20: "), 0.4);
  EXPECT_LT(outcome.figure("popularity: "), 0.1);
  EXPECT_EQ(run(command).out, outcome.out);
}

TEST(Recommend, KeepsUsersAndItemsApart) {
  std::string lines;
  for (int i = 0; i < 15; ++i) lines += fmt::format("{}\t{}\t5\t99\n", i / 5, i % 5 + i / 5);
  const Outcome outcome =
      run("recommend --steps 1 --ratings " + write_file("u.data", lines).string());
  EXPECT_TRUE(outcome.out.contains("3 users, 7 items")) << outcome.out;
}

TEST_P(Examples, SparseMlpLearnsWithATenthOfTheWeights) {
  const Outcome outcome = run(fmt::format("sparse_mlp --device {} --epochs 7", device()));
  EXPECT_GT(outcome.figure("test accuracy "), 0.9);
  EXPECT_LT(outcome.figure("sparse: "), 0.101 * outcome.figure("dense: "));
  write_file("images/train-images-idx3-ubyte",
             std::string("\0\0\x08\x03\0\0\0\1\0\0\0\2\0\0\0\2abc", 19));
  expect_refusal("sparse_mlp --data " + scratch_path("images").string(),
                 "does not match its header");
}

TEST_P(Examples, LearnMatrixFindsTheConductances) {
  const Outcome outcome =
      run(fmt::format("learn_matrix --device {} --side 8 --steps 200", device()));
  EXPECT_NE(outcome.out.find("agrees with finite differences"), std::string::npos);
  EXPECT_LT(outcome.figure("relative error: "), 0.02);
}

TEST_P(Examples, SparseTransformerLearnsAndSamples) {
  const Outcome outcome =
      run(fmt::format("sparse_transformer --device {} --steps 16 --sample 40", device()));
  EXPECT_LT(outcome.figure("test loss: "), 0.6);
  EXPECT_NE(outcome.out.find(" make "), std::string::npos) << outcome.out;
}

TEST_P(Examples, TheTransformerCannotSeeAhead) {
  const auto model = examples::Transformer(11).to(device());
  const auto logits = [&](const Integers& text) {
    return model(examples::Transformer::masks(50, device()), here(unsqueeze(model.encode(text), 0)),
                 Mode::infer);
  };
  const Integers text = integers(randint(0, 10, {50}));
  for (const int64_t place : {1, 20, 49}) {
    Integers other = text;
    std::fill(other.begin() + place, other.end(), 10);
    const Doubles changes = numbers(max(abs(logits(text) - logits(other)), 1));
    EXPECT_EQ(Doubles(changes.begin(), changes.begin() + place), Doubles(place, 0));
    EXPECT_GT(changes[place], 0);
  }
}

TEST(Transformer, TrainsInMemoryThatFollowsTheLength) {
  const examples::Transformer model(11);
  const auto bytes_a_character = [&](int64_t length) {
    const Tensor text = randint(0, 11, {length});
    const size_t bytes = peak_bytes({}, [&] {
      Tape tape;
      const Tensor logits = model(examples::Transformer::masks(length, {}),
                                  unsqueeze(model.encode(integers(text)), 0), Mode::train);
      tape.gradients(cross_entropy(logits, text), nn::parameters(model));
    });
    return static_cast<double>(bytes) / static_cast<double>(length);
  };
  EXPECT_LT(bytes_a_character(32768), 1.1 * bytes_a_character(2048));
}

TEST(CustomOp, RunsAndPassesItsGradientCheck) {
  const Outcome outcome = run("custom_op");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_NE(outcome.out.find("[-20, -4, -4, 28]"), std::string::npos) << outcome.out;
}

}  // namespace
}  // namespace tulle::test
