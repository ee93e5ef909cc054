#include <thread>

#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

TULLE_DEVICE_SUITE(Layers);

// Directed, with a loop on node 1, and nothing into node 0.
Tensor small_graph() {
  return coo<double>({4, 4}, {{1, 1, 2, 2, 3, 3}, {0, 1, 0, 3, 1, 2}}, {3, 2, 6, 1, 4, 5});
}

template <class Layer>
Layer in_f64(const Layer& layer, Device device) {
  for (const Tensor& x : nn::parameters(layer))
    assign(x, x.with_stored_values(randn(x.stored_values().shape())));
  nn::cast_to(layer, DType::f64);
  return layer.to(device);
}

// The weights of each row's softmax over the cells that `seen` marks, times the values.
Tensor dense_attention(const Tensor& scores, const Tensor& seen, const Tensor& values) {
  return matmul(softmax(where(to_dense(ones_like(seen)) > 0, scores,
                              -std::numeric_limits<double>::infinity())),
                values);
}

TEST_P(Layers, SageConvTakesTheUnweightedMeanInEitherOrder) {
  const Tensor graph = here(small_graph());
  const Tensor means = to_dense(nn::normalize(ones_like(graph), nn::Normalization::rows));
  for (const auto& [in, out] : {std::pair(2, 5), {5, 2}}) {
    const auto layer = in_f64(nn::SageConv(in, out), device());
    const Tensor x = here(randn({4, in}, DType::f64));
    const Tensor expected = layer.neighbours(matmul(means, x)) + layer.self(x);
    EXPECT_TRUE(near(layer(graph, x), expected, 1e-13));
    EXPECT_TRUE(near(layer(graph, to_csr(x)), expected, 1e-13));
    EXPECT_TRUE(near(layer(slice(graph, 0, 0, 3), x), slice(expected, 0, 0, 3), 1e-13));
  }
}

TEST_P(Layers, GatConvAttendsToEachNeighbourAndItself) {
  const Tensor graph = here(small_graph());
  const auto layer = in_f64(nn::GatConv(3, 2, 2), device());
  const Tensor x = here(randn({4, 3}, DType::f64));
  Tensors heads;
  for (int head = 0; head < 2; ++head) {
    const Tensor h = slice(matmul(x, layer.weight), 1, 2 * head, 2 * head + 2);
    const auto score = [&](const Tensor& vectors) {
      return matmul(h, transpose(slice(vectors, 0, head, head + 1)));
    };
    const Tensor scores =
        leaky_relu(score(layer.target_attention) + transpose(score(layer.source_attention)), 0.2);
    heads.push_back(dense_attention(scores, nn::add_self_loops(graph), h));
  }
  const Tensor expected = concat(heads, 1) + layer.bias;
  EXPECT_TRUE(near(layer(graph, x), expected, 1e-13));
  EXPECT_TRUE(near(layer(slice(graph, 0, 0, 3), x), slice(expected, 0, 0, 3), 1e-13));
  EXPECT_EQ(gradcheck([&](const Tensors& t) { return layer(graph, t[0]); }, {x}).failure, "");
  EXPECT_ERROR(in_f64(nn::GatConv(3, 2, 2, {.dropout = 0.5}), device())(graph, x),
               "GatConv: ", "Mode::train");
}

TEST_P(Layers, GinConvAddsTheNodeToItsNeighbours) {
  const Tensor graph = here(small_graph());
  const Tensor x = here(randn({4, 3}, DType::f64));
  for (const bool learns : {false, true}) {
    const auto layer =
        in_f64(nn::GinConv(nn::Linear(3, 2), {.eps = 0.5, .learn_eps = learns}), device());
    const double eps = learns ? layer.eps.item<double>() : 0.5;
    EXPECT_TRUE(near(layer(graph, x),
                     layer.network(matmul(to_dense(ones_like(graph)), x) + x * (1 + eps)), 1e-13));
    EXPECT_EQ(nn::parameters(layer).size(), learns ? 3U : 2U);
  }
}

TEST_P(Layers, AttentionTakesEachSequenceOfABatchApart) {
  const auto layer = in_f64(nn::MultiHeadAttention(4, 1), device());
  const Tensor x = here(randn({2, 5, 4}, DType::f64));
  const Tensor mask = here(nn::window_mask(5, 1));
  const Tensor scores = matmul(layer.query(x), transpose(layer.key(x))) / 2;
  EXPECT_TRUE(
      near(layer(mask, x), layer.output(dense_attention(scores, mask, layer.value(x))), 1e-11));
  const Tensor masks = concat({unsqueeze(mask, 0), unsqueeze(here(nn::causal_mask(5)), 0)});
  EXPECT_TRUE(
      near(layer(masks, x), layer.output(dense_attention(scores, masks, layer.value(x))), 1e-11));
  EXPECT_ERROR(layer(here(nn::causal_mask(4)), x), "MultiHeadAttention: ", "a row for each query");
  EXPECT_ERROR(nn::MultiHeadAttention(4, 3), "cannot be split");
}

TEST_P(Layers, AttentionHoldsNothingForEachEntryAndFeature) {
  const Tensor mask = here(nn::window_mask(300, 99));
  const Tensor x = parameter(here(randn({300, 2, 64})));
  const auto step = [&] {
    Tape tape;
    tape.gradients(sum(attention(mask, x, x, x, {0.5, Mode::train})), {x});
  };
  step();
  EXPECT_LT(peak_bytes(device(), step),
            static_cast<size_t>(4 * (4 * mask.nnz() * 2 + 8 * x.numel())));
}

TEST_P(Layers, SparseLinearIsItsDenseTwin) {
  const auto layer = in_f64(nn::SparseLinear(10, 6, 0.75), device());
  const Tensor x = here(randn({2, 3, 10}, DType::f64));
  EXPECT_EQ(layer.weight.nnz(), 15);
  EXPECT_TRUE(near(layer(x), matmul(x, transpose(to_dense(layer.weight))) + layer.bias, 1e-13));
  EXPECT_TRUE(near(nn::SparseLinear(to_dense(layer.weight), layer.bias)(x), layer(x), 0));
}

TEST_P(Layers, AnEmbeddingsGradientHoldsItsRowsUntilADenseOneIsAdded) {
  const auto layer = in_f64(nn::Embedding(6, 2), device());
  const Tensor ids = here(tensor<int32_t>({2, 2}, {4, 1, 4, 4}));
  Tape tape;
  const Tensor loss = sum(layer(ids)) + sum(layer(here(tensor<int64_t>({}, {2}))));
  const Tensor rows = tape.gradients(loss, {layer.weight}, {.keep = true})[0];
  EXPECT_EQ(rows.sparse_dim(), 1);
  EXPECT_EQ(integers(rows.indices()), (Integers{1, 2, 4}));
  EXPECT_EQ(numbers(rows), (Doubles{1, 1, 1, 1, 3, 3}));
  const Tensor all = tape.gradients(loss + sum(layer.weight), {layer.weight})[0];
  EXPECT_FALSE(all.is_sparse());
  EXPECT_TRUE(near(all, to_dense(rows) + 1, 0));
  EXPECT_EQ(
      gradcheck(
          [&](const Tensors& t) { return sin(embedding(t[0], ids)) * embedding(t[0] * 2, ids); },
          {layer.weight})
          .failure,
      "");
}

TEST_P(Layers, BatchNormTracksStatisticsInTrainingAlone) {
  const auto layer = nn::BatchNorm(1, {.eps = 0, .momentum = 0.5}).to(device());
  const Tensor x = here(tensor<float>({2, 1}, {1, 5}));
  EXPECT_EQ(numbers(layer(x, Mode::infer)), (Doubles{1, 5}));
  const NamedTensors before = nn::snapshot(layer);
  EXPECT_EQ(numbers(layer(x, Mode::train)), (Doubles{-1, 1}));
  EXPECT_EQ(numbers(concat({layer.running_mean.value(), layer.running_var.value()})),
            (Doubles{1.5, 4.5}));
  EXPECT_EQ(nn::parameters(layer).size(), 2U);
  nn::restore(layer, before);
  EXPECT_EQ(numbers(layer(x, Mode::infer)), (Doubles{1, 5}));
  EXPECT_ERROR(layer(slice(x, 0, 0, 1), Mode::train), "BatchNorm: ", "two rows");
}

TEST_P(Layers, BatchNormsStatisticsOutgrowAHalf) {
  const auto layer = nn::BatchNorm(1).to(device());
  nn::cast_to(layer, DType::f16);
  const Tensor x = here(cast(tensor<float>({2, 1}, {700, 1300}), DType::f16));
  for (int i = 0; i < 200; ++i) layer(x, Mode::train);
  EXPECT_TRUE(near(layer(x, Mode::infer), tensor<float>({2, 1}, {-0.7071, 0.7071}), 1e-3));
}

TEST_P(Layers, TiedExtremesShareTheGradient) {
  const Tensor graph = parameter(here(csr<double>({1, 3}, {0, 3}, {0, 1, 2}, {1, 2, 1})));
  const Tensor x = parameter(here(tensor<double>({3, 1}, {4, 2, 3})));
  for (const bool differentiable : {false, true}) {
    Tape tape;
    const Tensors g = tape.gradients(sum(spmm(graph, x, Reduce::max)), {graph, x},
                                     {.differentiable = differentiable});
    EXPECT_EQ(numbers(g[0]), (Doubles{2, 1, 0}));
    EXPECT_EQ(numbers(g[1]), (Doubles{0.5, 1, 0}));
  }
}

TEST_P(Layers, RefuseWhatDoesNotFit) {
  const Tensor graph = here(identity(3));
  const Tensor x = here(ones({3, 2, 4}));
  EXPECT_ERROR(spmm(graph, slice(x, 0, 0, 2)), "spmm: ", "must start with [3]");
  EXPECT_ERROR(spmm(graph.with_values(here(ones({3, 4}))), x), "must start with [3, 4]");
  EXPECT_ERROR(sddmm(graph, x, slice(x, 1, 0, 1)), "sddmm: ");
  EXPECT_ERROR(attention(graph, x, slice(x, 2, 0, 1), x), "attention: ", "width");
  EXPECT_ERROR(attention(graph, x, x, x, {2, Mode::train}), "from 0 to 1");
  EXPECT_ERROR(additive_attention(graph, x, x, x), "additive_attention: ", "[rows, heads]");
  EXPECT_ERROR(nn::LayerNorm(1).to(device())(x), "LayerNorm: ", "last dimension of 1");
  EXPECT_ERROR(nn::SageConv(2, 2).to(device())(graph, here(ones({4, 2}))), "a row for each node");
  EXPECT_ERROR(mean_squared_error(x, slice(x, 2, 0, 1)), "the shapes differ");
}

struct Net {
  Tensor operator()(const Tensor& graph, const Tensor& x) const {
    return third(graph, relu(second(graph, relu(first(graph, x)))));
  }

  nn::GcnConv first{6, 8};
  nn::GatConv second{8, 4, 2};
  nn::SageConv third{8, 3};
  TULLE_MODULE(first, second, third)
};

TEST(Serving, OneModelScoresNodesOn64ThreadsFromTheirNeighbourhoods) {
  const Tensor graph =
      nn::gcn_normalize(coo({2000, 2000}, randint(0, 2000, {2, 6000}), ones({6000})));
  const Tensor features = randn({2000, 6});
  const Net net;
  Tensors answers(64);
  {
    std::vector<std::jthread> threads(answers.size());
    for (int64_t node = 0; node < 64; ++node) {
      threads[node] = std::jthread([&, node] {
        const nn::Subgraph near_node = nn::k_hop(graph, tensor<int64_t>({1}, {node}), 3);
        EXPECT_LT(near_node.nodes.numel(), 500);
        answers[node] =
            slice(net(near_node.graph, index_select(features, 0, near_node.nodes)), 0, 0, 1);
        net(graph, features);  // Every thread also races to plan the shared pattern.
      });
    }
  }
  EXPECT_TRUE(near(concat(answers), slice(net(graph, features), 0, 0, 64), 1e-5));
}

TEST(Serving, ThreadsTakeGradientsThroughOneModelAndOneGraph) {
  const Tensor graph = nn::gcn_normalize(coo({300, 300}, randint(0, 300, {2, 2000}), ones({2000})));
  const Tensor features = randn({300, 6});
  const Net net;
  const auto first_gradient = [&] {
    Tape tape;
    return tape.gradients(sum(square(net(graph, features))), nn::parameters(net))[0];
  };
  Tensors gradients(16);
  {
    std::vector<std::jthread> threads;
    threads.reserve(gradients.size());
    for (Tensor& gradient : gradients) threads.emplace_back([&] { gradient = first_gradient(); });
  }
  const Tensor expected = first_gradient();
  for (const Tensor& gradient : gradients) EXPECT_EQ(numbers(gradient), numbers(expected));
}

}  // namespace
}  // namespace tulle::test
