#include "tests/support/fixtures.h"
#include "tulle/ops/sparsity_plot.h"

namespace tulle::test {
namespace {

bool holds(const std::string& text, std::string_view part) { return text.contains(part); }

TULLE_DEVICE_SUITE(SparsityPlots);

TEST_P(SparsityPlots, ShowEachEntryOfASmallMatrix) {
  const Tensor a = here(csr<float>({2, 3}, {0, 2, 3}, {0, 2, 1}, {1, 0, 3}));
  EXPECT_EQ(sparsity_text(a), describe(a) + R"(, 3 entries
┌──────┐
│██  ██│
│  ██  │
└──────┘
a cell is 1 × 1, and the darkest holds 1
)");
  EXPECT_TRUE(holds(sparsity_svg(a), R"(d="M0 0h1v1h-1zM2 0h1v1h-1zM1 1h1v1h-1z")"));
}

TEST(SparsityPlot, ShadesBlocksAndNeverHidesAnEntry) {
  const Tensor full = to_coo(ones({10, 10}));
  const Tensor a = block_diag({full, coo<float>({9, 9}, {{8}, {8}}, {1})});
  EXPECT_TRUE(holds(sparsity_text(a, 2), "│██  │\n│  ░░│\n"));
  const Tensor batch = coo<float>({2, 1, 2}, {{0, 0, 1}, {0, 0, 0}, {0, 1, 1}}, {1, 1, 1});
  EXPECT_TRUE(holds(sparsity_text(batch), "│▒▒██│\n"));
}

TEST(SparsityPlot, TakesHugeAndEmptyShapes) {
  constexpr int64_t kLast = kMaxSparseSize - 1;
  const Tensor huge =
      coo<float>(Shape(3, kMaxSparseSize), {{0, 5}, {0, kLast}, {kLast, 0}}, {1, 1});
  EXPECT_TRUE(holds(sparsity_text(huge, 2), "│  ██│\n│██  │\n"));
  EXPECT_TRUE(holds(sparsity_svg(huge), R"(d="M255 0h1v1h-1zM0 255h1v1h-1z")"));
  EXPECT_TRUE(holds(sparsity_text(to_coo(zeros({1, 1}))), "│  │"));
  EXPECT_FALSE(holds(sparsity_svg(to_coo(zeros({0, 0}))), "<path"));
}

TEST(SparsityPlot, RefusesMistakes) {
  EXPECT_ERROR(sparsity_text(ones({2, 2})), "sparsity_text", "to_coo");
  EXPECT_ERROR(sparsity_svg(to_coo(ones({2}))), "a matrix is needed");
  EXPECT_ERROR(sparsity_svg(identity(2), 0), "cells is 0");
  EXPECT_ERROR(sparsity_text(identity(2), 1025), "cells is 1025");
}

TEST(TapePicture, ShowsOpsAndWhatFeedsThem) {
  const Tensor w = parameter(ones({2, 3}));
  Tape tape;
  const Tensor product = matmul(identity(2), w);
  const Tensor loss = sum(product * w);
  const std::string dot = tape.to_graphviz();
  for (const char* part : {R"(t0 [label="parameter\ndense f32 [2, 3]")", R"(t1 [label="matmul\n)",
                           "t0 -> t1;", "t1 -> t2;", "t0 -> t2;", "t2 -> t3;"}) {
    EXPECT_TRUE(holds(dot, part)) << part << " is not in " << dot;
  }
  EXPECT_EQ(std::ranges::count(dot, '>'), 4);
  tape.gradients(loss, {w});
  EXPECT_ERROR(tape.to_graphviz(), "the tape has ended");
}

TEST(TapePicture, KeepsNamesAsText) {
  const Tensor w = parameter(ones({1}));
  const Tape tape;
  {
    const Call call(R"(a"]; b\N)");
    sin(w);
  }
  EXPECT_TRUE(holds(tape.to_graphviz(), R"([label="sin in a\"]; b\\N\n)"));
}

}  // namespace
}  // namespace tulle::test
