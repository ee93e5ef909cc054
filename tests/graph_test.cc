#include <climits>
#include <ranges>
#include <set>

#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

TULLE_DEVICE_SUITE(Graphs);

Tensor matrix(int64_t rows, const Doubles& cells) {
  return tensor({rows, std::ssize(cells) / rows}, cells);
}

TEST_P(Graphs, LoopsDirectionsAndNormalization) {
  const Tensor graph = here(to_csr(matrix(3, {5, 1, 0, 3, 0, 0, 0, 4, 0})));
  EXPECT_TRUE(near(nn::add_self_loops(graph, 2), matrix(3, {5, 1, 0, 3, 2, 0, 0, 4, 2}), 0));
  EXPECT_EQ(numbers(nn::remove_self_loops(graph)), (Doubles{1, 3, 4}));
  EXPECT_TRUE(near(nn::symmetrize(graph), matrix(3, {5, 2, 0, 2, 0, 4, 0, 4, 0}), 0));
  EXPECT_TRUE(near(nn::normalize(graph, nn::Normalization::rows),
                   matrix(3, {5 / 6.0, 1 / 6.0, 0, 1, 0, 0, 0, 1, 0}), 1e-15));
  EXPECT_TRUE(near(nn::bipartite(here(to_coo(matrix(1, {2, 3})))),
                   matrix(3, {0, 2, 3, 2, 0, 0, 3, 0, 0}), 0));
  const auto all = [](const Tensors& x) {
    return nn::normalize(
        nn::symmetrize(nn::add_self_loops(nn::remove_self_loops(nn::bipartite(x[0])))));
  };
  EXPECT_EQ(gradcheck(all, {graph}).failure, "");
  EXPECT_EQ(nn::gcn_normalize(graph).pattern(), nn::gcn_normalize(graph * 2).pattern());
  EXPECT_ERROR(nn::symmetrize(slice(graph, 0, 0, 2)), "symmetrize: ", "square");
}

TEST_P(Graphs, ANeighbourhoodFollowsTheEdgesIntoItsNodes) {
  const Tensor chain = here(coo<double>({5, 5}, {{1, 2, 3, 4}, {0, 1, 2, 3}}, {1, 2, 3, 4}));
  const nn::Subgraph part = nn::k_hop(chain, tensor<int64_t>({1}, {3}), 2);
  EXPECT_EQ(integers(part.nodes), (Integers{3, 2, 1}));
  EXPECT_TRUE(near(part.graph, matrix(3, {0, 3, 0, 0, 0, 2, 0, 0, 0}), 0));
  EXPECT_EQ(nn::k_hop(chain, tensor<int64_t>({1}, {3}), INT_MAX).nodes.numel(), 4);
  EXPECT_ERROR(nn::k_hop(chain, tensor<int64_t>({2}, {3, 3}), 1), "listed twice");
  EXPECT_ERROR(nn::k_hop(chain, tensor<int64_t>({1}, {5}), 1), "node 5 is out of range");
}

TEST_P(Graphs, ABatchPoolsEachGraphApart) {
  const nn::GraphBatch batch({here(identity(2)), here(identity(0)), here(identity(1) * 3)});
  const Tensor x = here(matrix(3, {1, 4, -2}));
  EXPECT_EQ(numbers(batch.graph), (Doubles{1, 1, 3}));
  EXPECT_EQ(numbers(batch.pool(x)), (Doubles{2.5, 0, -2}));
  EXPECT_EQ(numbers(batch.pool(x, Reduce::max)), (Doubles{4, 0, -2}));
}

TEST_P(Graphs, NegativesAreUniformOverWhatIsNotStored) {
  const Tensor stored = here(to_csr(matrix(3, {1, 0, 1, 1, 0, 0, 1, 1, 1, 0, 1, 1, 1, 1, 1})));
  const Tensor negatives = nn::sample_negatives(stored, zeros({4000}, DType::i64));
  EXPECT_EQ(sum(negatives == 1 || negatives == 4).item<int>(), 4000);
  EXPECT_NEAR(sum(negatives == 1).item<int>(), 2000, 150);
  EXPECT_ERROR(nn::sample_negatives(stored, tensor<int64_t>({1}, {2})),
               "row 2 has an entry in every column");
  EXPECT_EQ(integers(nn::sample_empty_cells(stored, 4)), (Integers{0, 0, 1, 1, 1, 4, 0, 4}));
  EXPECT_ERROR(nn::sample_empty_cells(stored, 5), "4 are empty");
  std::set<Integers> seen;
  for (int i = 0; i < 100; ++i) seen.insert(integers(nn::sample_empty_cells(stored, 2)));
  EXPECT_EQ(seen.size(), 6U);
}

TEST_P(Graphs, NegativesOfASquareGraphHoldNoLoops) {
  const Tensor graph = here(to_csr(matrix(4, {0, 1, 0, 0, 1, 1, 0, 1, 1, 1, 0, 1, 0, 0, 1, 1})));
  EXPECT_EQ(integers(nn::sample_empty_cells(graph, 5)), (Integers{0, 0, 1, 3, 3, 2, 3, 2, 0, 1}));
  EXPECT_ERROR(nn::sample_empty_cells(graph, 6), "5 are empty off the diagonal");
  EXPECT_EQ(nn::sample_empty_cells(graph, 7, {.bipartite = true}).size(1), 7);
  const auto drawn = [&](double row, bool bipartite) {
    return integers(nn::sample_negatives(graph, full({100}, row, DType::i64), {bipartite})) |
           std::ranges::to<std::set>();
  };
  EXPECT_EQ(drawn(0, false), (std::set<int64_t>{2, 3}));
  EXPECT_EQ(drawn(3, false), (std::set<int64_t>{0, 1}));
  EXPECT_EQ(drawn(0, true), (std::set<int64_t>{0, 2, 3}));
  EXPECT_ERROR(drawn(2, false), "row 2 has an entry in every column off the diagonal");
}

TEST(SquareWeights, ReachTheirDiagonal) {
  EXPECT_EQ(nn::SparseLinear(3, 3, 0).weight.nnz(), 9);
  const Tensor weight = parameter(coo<float>({2, 2}, {{0, 1}, {1, 0}}, {1, 2}));
  nn::prune_and_regrow(weight, 1);
  EXPECT_EQ(integers(weight.cols()), (Integers{0, 1}));
}

TEST(AttentionMasks, HoldExactlyTheirCells) {
  const Tensor i = unsqueeze(arange(7), 1);
  const Tensor j = arange(7);
  const auto is = [](const Tensor& mask, const Tensor& cells) {
    return near(mask, cast(cells, DType::f32), 0);
  };
  EXPECT_TRUE(is(nn::causal_mask(7), j <= i));
  EXPECT_TRUE(is(nn::window_mask(7, 2, 1), j >= i - 2 && j <= i + 1));
  EXPECT_TRUE(is(nn::window_mask(7, INT64_MAX), j <= i));
  EXPECT_TRUE(is(nn::global_mask(7, 2), i < 2 || j < 2));
  EXPECT_TRUE(is(nn::causal(nn::strided_mask(7, 3)), i == j || i == j + 3 || i == j + 6));
  EXPECT_ERROR(nn::strided_mask(7, 0), "strided_mask: ", "at least 1");
}

}  // namespace
}  // namespace tulle::test
