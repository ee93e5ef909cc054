// Runs alone, and on each rank of the jobs that jobs_test.cc starts. Every rank works out what one
// process would get, and holds its own part to that.

#include <mpi.h>
#include <sched.h>
#include <tulle/distributed/distributed.h>
#include <unistd.h>

#include <cstdlib>
#include <set>

#include "tests/scaling/graphs.h"
#include "tests/support/fixtures.h"
#include "tulle/nn/loader.h"

namespace tulle::test {
namespace {

using distributed::SplitGraph;
using distributed::World;

constexpr double kRounding = 1e-12;
constexpr int64_t kNodes = 60;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of names.
#define TEST_ON_RANKS(Suite, Name)      \
  void Suite##Name(const World& world); \
  TEST(Suite, Name) {                   \
    manual_seed(0);                     \
    distributed::run(Suite##Name);      \
  }                                     \
  void Suite##Name(const World& world)
// NOLINTEND(bugprone-macro-parentheses)

void expect_near(const Tensors& got, const Tensors& expected) {
  ASSERT_EQ(got.size(), expected.size());
  for (size_t i = 0; i < got.size(); ++i) EXPECT_TRUE(near(got[i], expected[i], kRounding)) << i;
}

Tensor scattered_owners(const World& world) {
  return Generator(3).randint(0, world.size(), {kNodes});
}

Tensor own_rows(const SplitGraph& split, const Tensor& x) {
  return index_select(x, 0, split.nodes());
}

TEST_ON_RANKS(Collectives, SumBroadcastAndGather) {
  const int ranks = world.size();
  for (const DType dtype : {DType::bf16, DType::f32, DType::c128, DType::i32, DType::i64}) {
    const Tensor x = transpose(cast(reshape(arange(6), {2, 3}), dtype));
    const Tensor own = x * (world.rank() + 1);
    EXPECT_TRUE(near(world.sum(own), x * (ranks * (ranks + 1) / 2.0), 0)) << describe(x);
    EXPECT_TRUE(near(world.broadcast(own, ranks - 1), x * ranks, 0));
    EXPECT_TRUE(near(own, x * (world.rank() + 1), 0));
  }
  Integers expected;
  for (int rank = 0; rank < ranks; ++rank) expected.insert(expected.end(), rank, rank);
  EXPECT_EQ(integers(world.gather(full({world.rank()}, world.rank()))), expected);
}

TEST_ON_RANKS(Collectives, ThrowOnEveryRankWhenOutOfStep) {
  EXPECT_ERROR(world.broadcast(ones({1}), world.size()), "the root is");
  EXPECT_ERROR(world.sum(identity(2)), "dense");
  EXPECT_ERROR(world.gather(ones({})), "a scalar has no rows");
  EXPECT_ERROR(distributed::run([](const World&) {}), "running already");
  EXPECT_ERROR(distributed::mean_over_ranks(world, ones({}), 0), "no rank has an example");
  if (world.size() == 1) return;
  const bool is_first = world.rank() == 0;
  EXPECT_ERROR(world.sum(ones({is_first ? 2 : 3})), "out of step", "[2], and rank 1 at", "[3]");
  EXPECT_ERROR(is_first ? world.sum(ones({2})) : world.gather(ones({2})), "a sum", "a gather");
  EXPECT_ERROR(distributed::sum_gradients(world, Tensors(is_first ? 1 : 2, ones({2}))),
               "sum_gradients", "out of step");
  EXPECT_ERROR(SplitGraph(world, identity(4), full({4}, is_first ? 0 : 1, DType::i64)),
               "out of step", "a partition of 4 nodes");
}

TEST(Collectives, ThrowOnceRunHasReturned) {
  std::function<void()> later;
  distributed::run([&](const World& world) { later = [world] { world.sum(ones({1})); }; });
  EXPECT_ERROR(later(), "only inside distributed::run");
}

TEST_ON_RANKS(DataParallel, ParametersTakeTheRootsValuesAndPatterns) {
  const auto values_on = [](int rank) {
    Generator generator(rank);
    const Tensor dense = generator.randn({4, 5});
    return Tensors{dense, prune(dense, {.sparsity = 0.3 + 0.1 * rank}), identity(3) * rank};
  };
  Tensors parameters = values_on(world.rank());
  for (Tensor& x : parameters) x = parameter(x);
  distributed::broadcast_parameters(world, parameters, world.size() - 1);
  const Tensors expected = values_on(world.size() - 1);
  expect_near(parameters, expected);
  EXPECT_TRUE(same_entries(*parameters[1].pattern(), *expected[1].pattern()));
  EXPECT_EQ(parameters[1].layout(), Layout::csr);
}

TEST_ON_RANKS(DataParallel, GradientsOfEveryFormAreSummed) {
  const Tensor mask = to_csr(random_graph(6, 12));
  const auto gradients_on = [&](int rank) {
    Generator generator(rank);
    const auto random = [&](const Shape& shape) { return generator.randn(shape, DType::f64); };
    const auto rows = [&](int64_t count) {
      const Tensor places = generator.randint(0, 9, {1, count});
      return coo({9, 2}, places, random({count, 2}));
    };
    return Tensors{transpose(random({3, 4})),
                   random({}),
                   mask.with_values(random({mask.nnz()})),
                   full({5}, rank, DType::f16),
                   rows(2 * rank),
                   rank == 1 ? random({9, 2}) : rows(3),
                   random({40})};
  };
  Tensors expected = gradients_on(0);
  for (int rank = 1; rank < world.size(); ++rank) {
    std::ranges::transform(expected, gradients_on(rank), expected.begin(), add);
  }
  for (const int64_t bucket_bytes : {1, 200, 1 << 20}) {
    const Tensors sums =
        distributed::sum_gradients(world, gradients_on(world.rank()), {bucket_bytes});
    expect_near(sums, expected);
    EXPECT_EQ(sums[2].pattern(), mask.pattern());
    EXPECT_EQ(sums[4].sparse_dim(), 1);
    EXPECT_EQ(sums[4].nnz(), expected[4].nnz());
    EXPECT_EQ(sums[5].is_sparse(), world.size() == 1);
  }
}

TEST_ON_RANKS(DataParallel, AnEmbeddingTablesGradientStaysSparse) {
  const nn::Embedding table(1000, 4);
  nn::cast_to(table, DType::f64);
  const auto gradient_for = [&](const Tensor& ids) {
    Tape tape;
    return tape.gradients(sum(sin(table(ids))), nn::parameters(table));
  };
  const Tensor ids = randint(0, 12, {world.size(), 5});
  const Tensors sums = distributed::sum_gradients(
      world, gradient_for(slice(ids, 0, world.rank(), world.rank() + 1)));
  const Tensors expected = gradient_for(ids);
  expect_near(sums, expected);
  EXPECT_TRUE(same_entries(*sums[0].pattern(), *expected[0].pattern()));
}

TEST_ON_RANKS(DataParallel, SampledBatchesMatchOneProcess) {
  const nn::NeighbourSampler sampler(random_graph(kNodes, 400), {3, 2});
  const Tensor x = randn({kNodes, 5}, DType::f64);
  const Tensor labels = randint(0, 3, {kNodes});
  // The last batch has one seed, which leaves the other ranks none.
  const nn::NeighbourLoader whole(sampler, arange(21), x, labels, {.batch_size = 10});
  const nn::NeighbourLoader shared(sampler, arange(21), x, labels,
                                   {.batch_size = 10, .part = world.rank(), .parts = world.size()});
  for_each_model([&](const Model& model) {
    const auto loss_of = [&](const nn::Batch& batch) {
      const Tensor hidden = model.layer(0, batch.blocks[0], batch.features);
      return cross_entropy(model.layer(1, batch.blocks[1], hidden), batch.labels);
    };
    nn::Epoch parts = shared.epoch(0);
    nn::Epoch::Iterator part = parts.begin();
    for (const nn::Batch& batch : whole.epoch(0)) {
      Tape tape;
      const Tensor expected = loss_of(batch);
      const Tensors gradients = tape.gradients(expected, model.parameters);
      Tape own;
      const Tensor loss =
          distributed::mean_over_ranks(world, loss_of(*part), (*part).labels.numel());
      EXPECT_TRUE(near(loss, expected, kRounding));
      expect_near(distributed::sum_gradients(world, own.gradients(loss, model.parameters)),
                  gradients);
      ++part;
    }
  });
}

void expect_training_matches(const World& world, const Tensor& graph, const Tensor& owners) {
  const SplitGraph split(world, graph, owners);
  const Tensor x = parameter(randn({kNodes, 5}, DType::f64));
  const Tensor labels = randint(0, 3, {kNodes});
  for_each_model([&](const Model& model) {
    Tensors inputs = model.parameters;
    inputs.push_back(x);
    Tape tape;
    const Tensor logits = model(graph, x);
    const Tensor expected = cross_entropy(logits, labels);
    const Tensors gradients = tape.gradients(expected, inputs);

    Tape own;
    const Tensor own_logits = model(split.graph(), own_rows(split, x));
    const Tensor loss = distributed::mean_over_ranks(
        world, cross_entropy(own_logits, own_rows(split, labels)), split.nodes().numel());
    expect_near(distributed::sum_gradients(world, own.gradients(loss, inputs)), gradients);
    expect_near({loss, own_logits}, {expected, own_rows(split, logits)});
  });
}

TEST_ON_RANKS(Split, LossesAndGradientsMatchOneProcess) {
  const Tensor graph = random_graph(kNodes, 300);
  expect_training_matches(world, graph, distributed::partition(world, graph));
  expect_training_matches(world, graph, scattered_owners(world));
}

TEST_ON_RANKS(Split, RanksWithNoNodesOrNoHaloTakePart) {
  const Tensor graph = random_graph(kNodes, 300);
  expect_training_matches(world, graph, full({kNodes}, world.size() - 1, DType::i64));
  // Edges lead only to later nodes, so rank 0 sends rows and gets none.
  const Tensor nodes = arange(kNodes);
  const Tensor onward = cast(unsqueeze(nodes, 1) > nodes, DType::f64);
  const Tensor ranges = cast(cast(nodes * world.size(), DType::f64) / kNodes, DType::i64);
  expect_training_matches(world, prune(graph * onward, {.threshold = 0}), ranges);
}

TEST_ON_RANKS(Split, SendsOnlyTheRowsThatNeighboursNeed) {
  const Tensor graph = random_graph(kNodes, 100);
  const Integers owners = integers(scattered_owners(world));
  const Tensor nodes = distributed::own_nodes(world, scattered_owners(world));
  const SplitGraph split(world, index_select(graph, 0, nodes), scattered_owners(world));
  const Integers ends = integers(graph.indices());
  std::set<std::pair<int64_t, int64_t>> needed;  // A rank, and one of this rank's nodes.
  for (int64_t i = 0; i < graph.nnz(); ++i) {
    const int64_t source = ends[graph.nnz() + i];
    if (owners[source] == world.rank() && owners[ends[i]] != world.rank())
      needed.emplace(owners[ends[i]], source);
  }
  const Tensor x = randn({kNodes, 7}, DType::f64);
  const int64_t before = world.traffic().sent;
  expect_near({matmul(split.graph(), own_rows(split, x))}, {own_rows(split, matmul(graph, x))});
  EXPECT_EQ(world.traffic().sent - before, std::ssize(needed) * 7 * 8);
}

TEST_ON_RANKS(Split, EdgeWeightsAndSecondDerivativesMatch) {
  const Tensor graph = parameter(to_csr(random_graph(kNodes, 300)));
  const Tensor x = parameter(randn({kNodes, 2}, DType::f64));
  const auto curvature = [&](const std::function<Tensor()>& product) {
    Tape tape;
    const Tensor slope = tape.gradients(sum(sin(product())), {x}, {.differentiable = true})[0];
    return tape.gradients(sum(square(slope)), {x, graph});
  };
  const Tensors got = curvature([&] {
    const SplitGraph split(world, graph, scattered_owners(world));
    return matmul(split.graph(), own_rows(split, x));
  });
  expect_near(distributed::sum_gradients(world, got), curvature([&] { return matmul(graph, x); }));
}

TEST_ON_RANKS(Split, TransposesNormalisesAndDropsOutAsOneProcessDoes) {
  const Tensor graph = random_graph(kNodes, 300);
  const SplitGraph split(world, graph, scattered_owners(world));
  for (const int64_t width : {3, 70, 128}) {
    const Tensor x = randn({kNodes, width}, DType::f64);
    const Tensor own = own_rows(split, x);
    Generator generator(5);
    expect_near({split.transposed_matmul(split.graph(), own),
                 matmul(distributed::gcn_normalize(split.graph()), own),
                 matmul(square(split.graph()) * 2, own),
                 distributed::node_dropout(own, split.nodes(), 0.3, Mode::train, generator)},
                {own_rows(split, matmul(transpose(graph), x)),
                 own_rows(split, matmul(nn::gcn_normalize(graph), x)),
                 own_rows(split, matmul(square(graph) * 2, x)),
                 own_rows(split, Generator(5).dropout(x, 0.3, Mode::train))});
  }
}

TEST_ON_RANKS(Split, NamesBadInput) {
  const Tensor graph = random_graph(kNodes, 300);
  const Tensor owners = scattered_owners(world);
  EXPECT_ERROR(SplitGraph(world, graph, owners + world.size()), "node 0 is given to rank");
  EXPECT_ERROR(SplitGraph(world, identity(5), owners), "a column for each of the 60 nodes");
  const SplitGraph split(world, graph, owners);
  EXPECT_ERROR(matmul(split.graph(), ones({kNodes + 1, 2}, DType::f64)), "this process's nodes");
  EXPECT_ERROR(split.transposed_matmul(split.graph(), ones({kNodes + 1, 2})), "a row for each");
  EXPECT_ERROR(split.transposed_matmul(graph, ones({kNodes, 2})), "graph()'s pattern");
  EXPECT_ERROR(nn::NeighbourSampler(split.graph(), {1}), "a split graph cannot be sampled");
  EXPECT_ERROR(distributed::sum_gradients(world, {split.graph()}), "belongs to one rank");
  EXPECT_ERROR(distributed::node_dropout(ones({2, 2}), arange(3), 0.5, Mode::train), "a row for");
  EXPECT_ERROR(distributed::node_dropout(ones({2, 2}), arange(2), 2, Mode::train), "p is 2");
  EXPECT_ERROR(slice(split.graph(), 1, 0, 0), "before splitting");
  EXPECT_ERROR(nn::gcn_normalize(split.graph()), "gcn_normalize");
}

TEST(Partition, FindsCommunitiesWhateverTheEdgesDirection) {
  const Tensor community = ones_like(random_graph(50, 400));
  const Tensor bridges = coo<double>({200, 200}, {{0, 50, 100}, {50, 100, 150}}, {1, 1, 1});
  const Tensor owners =
      distributed::partition(block_diag(Tensors(4, community)) + bridges, /*parts=*/4);
  const Tensor by_community = reshape(owners, {4, 50});
  EXPECT_EQ(integers(min(by_community, 1)), integers(max(by_community, 1)));
  EXPECT_TRUE(std::ranges::is_permutation(integers(min(by_community, 1)), Integers{0, 1, 2, 3}));

  EXPECT_EQ(integers(distributed::partition(identity(2), 4)), Integers({0, 1}));
  EXPECT_EQ(max(distributed::partition(identity(40), 2)).item<int64_t>(), 1);
  EXPECT_ERROR(distributed::partition(community, 0), "at least 1 part");
  EXPECT_ERROR(distributed::partition(ones({3, 3}), 2), "square sparse");
}

// These end the job, so jobs_test.cc runs each by itself. Rank 1 goes wrong while the rest wait.
void go_wrong(const std::function<void()>& fault, const distributed::RunOptions& options = {}) {
  const auto body = [&](const World& world) {
    world.agree("the start");
    if (world.rank() == 1) return fault();
    world.sum(ones({3}));
  };
  distributed::run(body, options);
}

TEST(DISABLED_Fault, HasTooLowAThreadLevel) {
  setenv("OMPI_MCA_memory", "^patcher", /*overwrite=*/0);  // It crashes under the sanitizers.
  MPI_Init(nullptr, nullptr);
  EXPECT_ERROR(distributed::run([](const World&) {}), "MPI_THREAD_FUNNELED");
  MPI_Finalize();
}

TEST(DISABLED_Bound, GetsACpuForEachThread) {
  const auto cpus = [] {
    cpu_set_t own;
    sched_getaffinity(0, sizeof(own), &own);
    return CPU_COUNT(&own);
  };
  const int before = cpus();
  distributed::run([&](const World&) {
    EXPECT_EQ(num_threads(), 2);
    parallel_for(2, 1, [&](int64_t, int64_t) { EXPECT_GE(cpus(), 2); });
  });
  EXPECT_EQ(cpus(), before);
}

TEST_ON_RANKS(World, ACollectiveHasItsOwnMemoryAndRefusesAGradient) {
  const Tensor w = parameter(ones({1}));
  Tape tape;
  for (const Tensor& result : {world.sum(w), world.broadcast(w), world.gather(w)}) {
    EXPECT_NE(result.data<float>(), w.data<float>());
    EXPECT_ERROR(tape.gradients(sum(w) + sum(result), {w}, {.keep = true}), "has no gradient");
  }
}

TEST(DISABLED_Fault, Throws) {
  go_wrong([] { matmul(ones({2, 3}), ones({4, 5})); });
}

TEST(DISABLED_Fault, Returns) {
  go_wrong([] {});
}

TEST(DISABLED_Fault, Exits) {
  go_wrong([] { std::exit(0); });
}

TEST(DISABLED_Fault, FallsSilent) {
  distributed::run([](const World&) {});  // Starting up may take longer than the timeout.
  go_wrong([] { pause(); }, {.timeout = std::chrono::seconds(1)});
}

}  // namespace
}  // namespace tulle::test
