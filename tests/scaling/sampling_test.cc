// Mini-batches on one machine: the sampler, the loader and inference by layer.

#include <atomic>
#include <cmath>
#include <future>
#include <map>
#include <set>
#include <utility>

#include "tests/scaling/graphs.h"
#include "tests/support/fixtures.h"
#include "tulle/nn/layerwise.h"
#include "tulle/nn/loader.h"

namespace tulle::test {
namespace {

Tensor list(const Integers& numbers) { return tensor<int64_t>({std::ssize(numbers)}, numbers); }

// Everything in a sample, as one list.
Doubles contents(const Tensors& blocks, const Tensor& nodes) {
  Tensors parts = {cast(nodes, DType::f64)};
  for (const Tensor& block : blocks) {
    for (const Tensor& part : {block.crows(), block.cols(), block.values()}) {
      parts.push_back(cast(part, DType::f64).to(Device::cpu()));
    }
  }
  return numbers(concat(parts));
}

Doubles contents(const nn::Sample& sample) { return contents(sample.blocks, sample.nodes); }

// The nodes that a row of the first block gathers from.
std::set<int64_t> drawn(const nn::Sample& sample, int64_t row) {
  const Integers nodes =
      integers(index_select(sample.nodes, 0, slice(sample.blocks[0], 0, row, row + 1).cols()));
  return {nodes.begin(), nodes.end()};
}

// Node 0 gathers from all the others.
Tensor star(int64_t leaves) {
  const Tensor leaf = arange(leaves) + 1;
  return coo({leaves + 1, leaves + 1}, reshape(concat({leaf * 0, leaf}), {2, -1}), ones({leaves}));
}

TEST(Sampler, GivesChainedBlocksOfTheGraphsOwnEdges) {
  const Tensor graph = random_graph(300, 1800);
  const Doubles weights = numbers(to_dense(graph));
  const Integers degrees = integers(sum(ones_like(graph), 1));
  const Integers seeds = {7, 299, 0, 42};
  const Integers fanouts = {3, nn::kAllNeighbours, 0, 5};
  const nn::Sample sample = nn::NeighbourSampler(graph, fanouts).sample(list(seeds), 1);
  const Integers nodes = integers(sample.nodes);
  EXPECT_EQ(Integers(nodes.begin(), nodes.begin() + 4), seeds);
  EXPECT_EQ(std::set(nodes.begin(), nodes.end()).size(), nodes.size());

  int64_t targets = 4;
  for (size_t hop = 0; hop < fanouts.size(); ++hop) {
    const Tensor& block = sample.blocks[fanouts.size() - 1 - hop];
    ASSERT_EQ(block.size(0), targets);
    const Integers starts = integers(block.crows());
    const Integers columns = integers(block.cols());
    const Doubles values = numbers(block);
    std::set<int64_t> reached;
    for (int64_t row = 0; row < targets; ++row) {
      const int64_t degree = degrees[nodes[row]];
      EXPECT_EQ(starts[row + 1] - starts[row],
                fanouts[hop] < 0 ? degree : std::min(degree, fanouts[hop]));
      reached.insert(row);
      for (int64_t i = starts[row]; i < starts[row + 1]; ++i) {
        EXPECT_TRUE(i == starts[row] || columns[i - 1] < columns[i]);
        EXPECT_DOUBLE_EQ(
            values[i] * static_cast<double>(starts[row + 1] - starts[row]),
            weights[nodes[row] * 300 + nodes[columns[i]]] * static_cast<double>(degree));
        reached.insert(columns[i]);
      }
    }
    targets = block.size(1);
    EXPECT_EQ(std::ssize(reached), targets);
  }
  EXPECT_EQ(std::ssize(nodes), targets);
}

TEST(Sampler, ScalesASumButNotAMeanOrAnExtreme) {
  const Tensor block =
      cast(nn::NeighbourSampler(star(100), {10}).sample(list({0}), 1).blocks[0], DType::f64);
  const Tensor x = ones({block.size(1), 1}, DType::f64);
  EXPECT_DOUBLE_EQ(spmm(block, x, Reduce::sum).item<double>(), 100);
  for (const Reduce reduce : {Reduce::mean, Reduce::max}) {
    EXPECT_DOUBLE_EQ(spmm(block, x, reduce).item<double>(), 1);
    EXPECT_DOUBLE_EQ(spmm(ones_like(block), x, reduce).item<double>(), 1);
  }
}

TEST(Sampler, DrawsEachNeighbourAsOftenAsAnyOther) {
  constexpr int kTrials = 2000;
  constexpr int kLeaves = 100;
  for (const int64_t fanout : {10, 90}) {  // One for each way of choosing.
    const nn::NeighbourSampler sampler(star(kLeaves), {fanout});
    std::map<int64_t, double> counts;
    for (int seed = 0; seed < kTrials; ++seed) {
      const Integers nodes = integers(sampler.sample(list({0}), seed).nodes);
      ASSERT_EQ(std::ssize(nodes), fanout + 1);
      for (const int64_t node : nodes) ++counts[node];
    }
    const double share = static_cast<double>(fanout) / kLeaves;
    for (int leaf = 1; leaf <= kLeaves; ++leaf) {
      EXPECT_NEAR(counts[leaf], kTrials * share, 4.5 * std::sqrt(kTrials * share * (1 - share)));
    }
  }
}

TEST(Sampler, DependsOnTheSeedAndNotOnThreadsOrTheBatch) {
  const Tensor graph = random_graph(20000, 400000);
  const nn::NeighbourSampler sampler(graph, {10, 10});
  set_num_threads(1);
  const Doubles serial = contents(sampler.sample(arange(2000), 5));
  set_num_threads(5);
  EXPECT_TRUE(contents(sampler.sample(arange(2000), 5)) == serial);
  set_num_threads(0);
  EXPECT_FALSE(contents(sampler.sample(arange(2000), 6)) == serial);

  const nn::NeighbourSampler one_hop(graph, {4});
  EXPECT_EQ(drawn(one_hop.sample(list({9}), 5), 0), drawn(one_hop.sample(list({3, 9}), 5), 1));
}

TEST(Sampler, UsesMemoryForTheSampleAndNotForTheGraph) {
  const nn::NeighbourSampler sampler(star(1000000), {5, 5});
  sampler.sample(list({1}), 0);  // A COO graph works out its row offsets once.
  EXPECT_LT(peak_bytes({}, [&] { sampler.sample(list({0}), 0); }), 4096U);
}

TEST(Sampler, PassesGradientsToEdgeWeightsAndTakesNoSeeds) {
  const Tensor graph = parameter(star(6));
  const nn::NeighbourSampler sampler(graph, {2});
  Tape tape;
  const Tensor gradient = tape.gradients(sum(sampler.sample(list({0}), 0).blocks[0]), {graph})[0];
  EXPECT_EQ(sum(gradient).item<double>(), 6);
  EXPECT_EQ(sampler.sample(list({}), 0).blocks[0].shape(), Shape({0, 0}));
}

TEST(Sampler, NamesBadInput) {
  const Tensor graph = star(4);
  EXPECT_ERROR(nn::NeighbourSampler(to_dense(graph), {1}), "NeighbourSampler", "square sparse");
  EXPECT_ERROR(nn::NeighbourSampler(slice(graph, 0, 0, 2), {1}), "square sparse");
  EXPECT_ERROR(nn::NeighbourSampler(graph, {}), "fan-outs are []");
  EXPECT_ERROR(nn::NeighbourSampler(graph, {2, -2}), "fan-outs are [2, -2]");
  const nn::NeighbourSampler sampler(graph, {1});
  EXPECT_ERROR(sampler.sample(list({5}), 0), "seed 5 is out of range for 5 nodes");
  EXPECT_ERROR(sampler.sample(list({-1}), 0), "seed -1 is out of range");
  EXPECT_ERROR(sampler.sample(list({1, 2, 1}), 0), "seed 1 is listed twice");
  EXPECT_ERROR(sampler.sample(ones({2}), 0), "i32 or i64");
}

TULLE_DEVICE_SUITE(Batches);

// The leaves are alike, so every draw must give the whole graph's result, and its gradients.
TEST_P(Batches, ADrawnNeighbourStandsForThoseLeftOut) {
  const Tensor x =
      here(concat({randn({1, 5}, DType::f64), broadcast_to(randn({1, 5}, DType::f64), {12, 5})}));
  const auto check = [&](const Model& model) {
    model.move_to(device());
    const auto hub = [&](const Tensor& graph, const Tensor& rows) {
      Tape tape;
      const Tensor out = slice(model.layer(0, here(cast(graph, DType::f64)), rows * 0.1), 0, 0, 1);
      return concat({out, slice(tape.gradients(sum(out), {model.parameters[0]})[0], 0, 0, 1)});
    };
    for (const auto& [graph, scales] :
         {std::pair(star(12) * 0.5, true), {star(12), false}, {cast(star(12), DType::i32), true}}) {
      const auto [blocks, nodes] = nn::NeighbourSampler(graph, {3}, {scales}).sample(list({0}), 1);
      EXPECT_TRUE(near(hub(blocks[0], index_select(x, 0, here(nodes))), hub(graph, x), 1e-12));
      if (!scales) {
        EXPECT_EQ(numbers(blocks[0]), Doubles(3, 1));
      }
    }
  };
  for_each_model(check);
  for (const Reduce reduce : {Reduce::sum, Reduce::mean}) {
    const nn::SageConv sage(5, 8, {reduce});
    nn::cast_to(sage, DType::f64);
    check({[&](int64_t, const Tensor& graph, const Tensor& rows) { return sage(graph, rows); },
           nn::parameters(sage)});
  }
}

TEST(Sampler, GivesTheProductOfAWeightedGraphWithLoopsOnAverage) {
  constexpr int kTrials = 2000;
  const Tensor graph = nn::gcn_normalize(random_graph(20, 200));
  const Tensor x = rand({20, 1}, DType::f64) + 1;
  const nn::NeighbourSampler sampler(graph, {3});
  Tensor total = zeros_like(x);
  for (int seed = 0; seed < kTrials; ++seed)
    total += matmul(sampler.sample(arange(20), seed).blocks[0], x);
  EXPECT_TRUE(near(total / kTrials, matmul(graph, x), 0.08));
}

TEST_P(Batches, CoverEachSeedOnceWithItsFeaturesAndLabel) {
  const nn::NeighbourSampler sampler(random_graph(200, 1500), {3, 2});
  const Tensor seeds = arange(50) * 4;
  for (const Tensor& features : {randn({200, 7}), prune(randn({200, 7}), {.sparsity = 0.5})}) {
    const nn::NeighbourLoader loader(sampler, seeds, features, arange(200) * 3,
                                     {.batch_size = 16, .device = device()});
    EXPECT_EQ(loader.batch_count(), 4);
    Integers seen;
    for (const nn::Batch& batch : loader.epoch(0)) {
      const Tensor own = slice(batch.nodes, 0, 0, batch.blocks[1].size(0));
      EXPECT_EQ(integers(batch.labels), integers(own * 3));
      EXPECT_TRUE(near(batch.features, index_select(features, 0, batch.nodes), 0));
      for (const Tensor& x : {batch.features, batch.labels, batch.blocks[0], batch.blocks[1]}) {
        EXPECT_EQ(x.device(), device());
      }
      std::ranges::copy(integers(own), std::back_inserter(seen));
    }
    EXPECT_NE(seen, integers(seeds));
    std::ranges::sort(seen);
    EXPECT_EQ(seen, integers(seeds));
  }
}

TEST(Loader, DependsOnTheSeedAndTheEpochAlone) {
  const nn::NeighbourSampler sampler(random_graph(200, 1500), {3, 2});
  const auto batches = [&](int64_t epoch, nn::LoaderOptions options) {
    options.batch_size = 8;
    std::vector<Doubles> all;
    for (const nn::Batch& batch :
         nn::NeighbourLoader(sampler, arange(90), zeros({200, 1}), {}, options).epoch(epoch)) {
      all.push_back(contents(batch.blocks, batch.nodes));
    }
    return all;
  };
  const auto serial = batches(1, {.workers = 0});
  EXPECT_EQ(serial.size(), 12U);
  EXPECT_TRUE(batches(1, {.workers = 1}) == serial);
  EXPECT_TRUE(batches(1, {.workers = 5}) == serial);
  EXPECT_FALSE(batches(2, {}) == serial);
  EXPECT_FALSE(batches(1, {.seed = 1}) == serial);
  EXPECT_FALSE(batches(1, {.shuffle = false}) == batches(2, {.shuffle = false}));
}

TEST(Loader, WorksAheadByABoundedNumberAndCanBeLeft) {
  std::atomic<int> prepared = 0;
  std::promise<void> third;
  const nn::NodeFeatures counting([&](const Tensor& nodes) {
    if (++prepared == 3) third.set_value();
    return nodes;
  });
  const nn::NeighbourLoader loader({star(99), {1}}, arange(100), counting, {},
                                   {.batch_size = 1, .workers = 2});
  {
    nn::Epoch epoch = loader.epoch(0);
    epoch.next();
    EXPECT_EQ(third.get_future().wait_for(std::chrono::minutes(1)), std::future_status::ready);
    EXPECT_GT(epoch.times().sampling, 0);
  }
  EXPECT_EQ(prepared, 3);
}

TEST(Loader, NamesBadInputAndPassesOnAWorkersError) {
  const nn::NeighbourSampler sampler(star(4), {1});
  const Tensor x = zeros({5, 2});
  using nn::NeighbourLoader;
  EXPECT_ERROR(NeighbourLoader(sampler, list({0}), zeros({4, 2})), "5 nodes", "[4, 2]");
  EXPECT_ERROR(NeighbourLoader(sampler, list({0}), transpose(zeros({2, 5}))), "contiguous");
  EXPECT_ERROR(NeighbourLoader(sampler, list({0}), x, list({1})), "the labels are");
  EXPECT_ERROR(NeighbourLoader(sampler, list({3, 3}), x), "seed 3 is listed twice");
  EXPECT_ERROR(NeighbourLoader(sampler, list({0}), x, {}, {.batch_size = 0}), "batch_size is 0");
  EXPECT_ERROR(NeighbourLoader(sampler, list({0}), x, {}, {.workers = -1}), "workers is -1");
  EXPECT_ERROR(NeighbourLoader(sampler, list({0}), x, {}, {.part = 1}), "no part 1 among 1");
  EXPECT_ERROR(nn::NodeFeatures(x).of(list({5})), "node 5 is out of range");
  const nn::NodeFeatures too_few([](const Tensor&) { return zeros({0, 2}); });
  EXPECT_ERROR(NeighbourLoader(sampler, list({0}), too_few).epoch(0).next(), "a row for each");
}

TEST_P(Batches, ByLayerOrWithAllNeighboursMatchTheWholeGraph) {
  const Tensor graph = random_graph(150, 700);
  const Tensor x = randn({150, 5}, DType::f64);
  for_each_model([&](const Model& model) {
    const Tensor whole = model(graph, x);
    model.move_to(device());
    for (const std::string& folder : {std::string(), scratch_path("").string()}) {
      const nn::LayerwiseOptions options = {40, device(), folder};
      EXPECT_TRUE(near(nn::infer_by_layer(graph, x, 2, model.layer, options), whole, 1e-12));
    }
    EXPECT_TRUE(std::filesystem::is_empty(scratch_path("")));

    const Tensor seeds = list({149, 3, 77});
    const auto [blocks, nodes] = nn::NeighbourSampler(graph, {-1, -1}).sample(seeds, 0);
    const Tensor hidden = model.layer(0, here(blocks[0]), here(index_select(x, 0, nodes)));
    EXPECT_TRUE(
        near(model.layer(1, here(blocks[1]), hidden), index_select(whole, 0, seeds), 1e-12));
  });
}

TEST(Layerwise, HoldsOneBatchWhenItSpills) {
  const Tensor graph = to_csr(random_graph(20000, 100000));
  const Tensor x = randn({20000, 64}, DType::f64);
  const auto apply = [](int64_t, const Tensor& block, const Tensor& rows) {
    return matmul(block, rows);
  };
  const nn::LayerwiseOptions options = {.batch_entries = 500, .spill_folder = scratch_path("")};
  EXPECT_LT(peak_bytes({}, [&] { nn::infer_by_layer(graph, x, 3, apply, options); }),
            x.storage()->bytes() / 10);

  EXPECT_ERROR(nn::infer_by_layer(graph, x, 0, apply), "infer_by_layer", "at least 1");
  EXPECT_ERROR(nn::infer_by_layer(graph, ones({3, 2}), 1, apply), "20000 nodes");
  EXPECT_ERROR(nn::infer_by_layer(graph, x, 1, apply, {.spill_folder = scratch_path("nowhere")}),
               "nowhere: No such file");
  const auto sources = [](int64_t, const Tensor&, const Tensor& rows) { return rows; };
  EXPECT_ERROR(nn::infer_by_layer(graph, x, 1, sources, options), "layer 0 must give a dense row");
}

}  // namespace
}  // namespace tulle::test
