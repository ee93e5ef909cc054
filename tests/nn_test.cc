#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

TULLE_DEVICE_SUITE(Nn);

struct Net {
  nn::GcnConv first{3, 2};
  std::vector<nn::GcnConv> rest = {nn::GcnConv(2, 2, {.bias = false}), first};

  TULLE_MODULE(first, rest)
};

// Edges 0 -> 1, 0 -> 2 and 1 -> 2.
Tensor directed_graph() { return coo<double>({3, 3}, {{1, 2, 2}, {0, 0, 1}}, {3, 2, 6}); }

TEST_P(Nn, NormalizationUsesTheWeightsIntoEachNode) {
  const Tensor graph = nn::gcn_normalize(here(directed_graph()));
  EXPECT_EQ(graph.layout(), Layout::csr);
  EXPECT_TRUE(
      near(graph, tensor<double>({3, 3}, {1, 0, 0, 1.5, 0.25, 0, 2 / 3.0, 1, 1 / 9.0}), 1e-15));
  EXPECT_ERROR(nn::gcn_normalize(here(-directed_graph())), "node 2 sum to -7");
  EXPECT_EQ(numbers(nn::gcn_normalize(here(-identity(2)))), (Doubles{0, 0}));
}

TEST_P(Nn, GcnConvIsTheSameInEitherOrderAndForSparseFeatures) {
  for (const auto& [in, out] : {std::pair(2, 5), {5, 2}}) {
    const nn::GcnConv layer(in, out);
    assign(layer.bias, randn({out}));
    nn::cast_to(layer, DType::f64);
    nn::move_to(layer, device());
    const Tensor graph = here(directed_graph());
    const Tensor x = here(randn({3, in}, DType::f64));
    const Tensor expected = matmul(matmul(to_dense(graph), x), layer.weight) + layer.bias;
    EXPECT_TRUE(near(layer(graph, x), expected, 1e-13));
    EXPECT_TRUE(near(layer(graph, to_csr(x)), expected, 1e-13));
    EXPECT_EQ(gradcheck([&](const Tensors& t) { return layer(nn::gcn_normalize(t[0]), t[1]); },
                        {graph, x})
                  .failure,
              "");
  }
}

TEST_P(Nn, GradientsFlowBackAcrossDevices) {
  const Device other = is_available(Device::cuda(1)) ? Device::cuda(1) : Device::cpu();
  const Tensor a = parameter(directed_graph());
  Tape tape;
  const Tensor moved = (here(a) * 2).to(other);
  const Tensor g = tape.gradients(sum(matmul(moved, ones({3}, DType::f64, other))), {a})[0];
  EXPECT_EQ(moved.device(), other);
  EXPECT_EQ(g.device(), Device::cpu());
  EXPECT_EQ(numbers(g), Doubles(3, 2));
}

TEST(Parameters, AreNamedAndCountOnceWhenTied) {
  const Net net;
  std::vector<std::string> names;
  for (const auto& [name, tensor] : nn::named_parameters(net)) names.push_back(name);
  EXPECT_EQ(names, (std::vector<std::string>{"first.weight", "first.bias", "rest.0.weight"}));
  EXPECT_EQ(nn::parameters(net, net.first, net.rest).size(), 3U);
  EXPECT_EQ(optim::Adam({net.first.bias, net.first.bias}).parameters().size(), 1U);
  EXPECT_ERROR(nn::parameters(ones({2})), "not a parameter");
}

TEST(Parameters, AreSharedByCopiesButNotBySnapshots) {
  const Net net;
  const Net copy = net;  // NOLINT(performance-unnecessary-copy-initialization)
  NamedTensors saved = nn::snapshot(net);
  optim::Adam({net.first.bias}, {.lr = 1, .eps = 0}).step({ones({2})});
  EXPECT_TRUE(near(copy.first.bias, full({2}, -1), 1e-6));

  saved.back().tensor = ones({4});
  EXPECT_ERROR(nn::restore(net, saved), "\"rest.0.weight\" is dense f32 [2, 2]");
  EXPECT_TRUE(near(copy.first.bias, full({2}, -1), 1e-6));
  saved.back().tensor = ones({2, 2});
  nn::restore(net, saved);
  EXPECT_EQ(numbers(copy.first.bias), (Doubles{0, 0}));
}

TEST_P(Nn, AdamsStateFollowsAParameterThatIsMovedAndCast) {
  const Tensor steady = parameter(ones({3}, DType::f64));
  const Tensor restless = parameter(ones({3}));
  optim::Adam adam({steady, restless}, {.lr = 0.1});
  for (int step = 0; step < 6; ++step) {
    if (step == 2) nn::move_to(restless, device());
    if (step == 4) nn::cast_to(restless, DType::f64);
    adam.step({square(steady) * step, square(restless) * step});
  }
  EXPECT_EQ(restless.device(), device());
  EXPECT_TRUE(near(restless, steady, 1e-6));
}

TEST_P(Nn, AdamsStateFollowsANewPattern) {
  const Tensor steady = parameter(here(coo<double>({3}, {{1}}, {1})));
  const Tensor regrown = parameter(here(coo<double>({3}, {{0, 1}}, {5, 1})));
  optim::Adam adam({steady, regrown}, {.lr = 0.1});
  adam.step({steady * 3, regrown * 3});
  assign(regrown, mask_as(regrown, here(coo<double>({3}, {{1, 2}}, {0, 0}))));
  adam.step({-steady, -regrown});
  EXPECT_EQ(numbers(regrown), (Doubles{numbers(steady)[0], 0}));
}

TEST_P(Nn, HalfWeightsGatherStepsTooSmallForThem) {
  const Tensor weight = parameter(ones({2}, DType::bf16, device()));
  optim::Adam adam({weight}, {.lr = 1e-3});
  for (int step = 0; step < 250; ++step) adam.step({ones_like(weight)});
  EXPECT_EQ(numbers(weight), (Doubles{0.75, 0.75}));
  assign(weight, full_like(weight, 8));
  adam.step({ones_like(weight)});
  EXPECT_EQ(numbers(weight), (Doubles{8, 8}));
}

TEST(Adam, ChangesNothingIfAGradientDoesNotFit) {
  const Tensors weights = {parameter(ones({2})), parameter(identity(2))};
  optim::Adam adam(weights);
  EXPECT_ERROR(adam.step({ones({2})}), "2 parameters, and 1 gradients");
  EXPECT_ERROR(adam.step({ones({2}), ones({2, 2})}), "parameter 1 is csr f32 [2, 2]");
  EXPECT_ERROR(adam.step({ones({2}), to_csr(ones({2, 2}))}), "not on its pattern");
  EXPECT_EQ(numbers(weights[0]), (Doubles{1, 1}));
  EXPECT_ERROR(adam.add_group({weights[0]}, {}), "already in another group");
  EXPECT_ERROR(optim::Adam(weights, {.lr = -1}), "none may be negative");
}

}  // namespace
}  // namespace tulle::test
