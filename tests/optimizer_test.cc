#include <array>
#include <cmath>
#include <ctime>
#include <utility>

#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

TULLE_DEVICE_SUITE(Optimizers);

TEST_P(Optimizers, AStepOnTheUsedRowsCostsThoseAlone) {
  for (const DType dtype : {DType::f32, DType::bf16}) {
    const Tensor table = parameter(ones({20'000, 8}, dtype, device()));
    optim::AdamW adam({table}, {.lr = 0.25, .weight_decay = 1, .used_rows_only = true});
    const auto step = [&] {
      Tape tape;
      adam.step(tape.gradients(sum(embedding(table, here(tensor<int64_t>({2}, {7, 7})))), {table}));
    };
    step();
    EXPECT_LT(peak_bytes(device(), step), 50'000U);
    EXPECT_EQ(sum(table != 1).item<int>(), 8);
    EXPECT_TRUE(near(slice(table, 0, 7, 8), full({1, 8}, 0.125), 1e-6));
  }
}

template <class Optimizer, class Options>
void expect_dense_result(Device device, const Options& options) {
  for (const DType dtype : {DType::f32, DType::bf16}) {
    const Tensor start = cast(randn({5, 3}), dtype).to(device);
    const Tensors tables = {parameter(start), parameter(start)};
    Optimizer optimizer(tables, options);
    for (const int64_t row : {3, 0, 0, 4}) {
      const Tensor g = coo({5, 3}, full({1, 1}, static_cast<double>(row), DType::i64),
                           cast(randn({1, 3}), dtype))
                           .to(device);
      optimizer.step({g, to_dense(g)});
    }
    EXPECT_EQ(numbers(tables[0]), numbers(tables[1]));
    EXPECT_NE(numbers(tables[0]), numbers(start));
  }
}

TEST_P(Optimizers, ARowSparseGradientActsAsItsDenseForm) {
  for (const optim::SgdOptions& options : {optim::SgdOptions{.lr = 0.1},
                                           {.lr = 0.1, .momentum = 0.7},
                                           {.lr = 0.1, .momentum = 0.7, .nesterov = true},
                                           {.lr = 0.1, .weight_decay = 0.3}})
    expect_dense_result<optim::Sgd>(device(), options);
  expect_dense_result<optim::Adam>(device(), optim::AdamOptions{.lr = 0.1});
  expect_dense_result<optim::AdamW>(device(), optim::AdamWOptions{.lr = 0.1});
}

TEST(Sgd, PassesOverUnusedRowsWhereThatIsExactOrAskedFor) {
  const Tensor g = coo({50'000, 1}, tensor<int64_t>({1, 1}, {9}), ones({1, 1}));
  for (const optim::SgdOptions& options :
       {optim::SgdOptions{}, {.momentum = 0.5, .weight_decay = 1, .used_rows_only = true}}) {
    const Tensor table = parameter(ones({50'000, 1}));
    optim::Sgd sgd({table}, options);
    sgd.step({g});
    EXPECT_LT(peak_bytes({}, [&] { sgd.step({g}); }), 50'000U);
    EXPECT_EQ(sum(table != 1).item<int>(), 1);
  }
}

TEST_P(Optimizers, ALateGroupJoinsTheScheduleAndStartsItsOwnMoments) {
  const Tensors weights = {parameter(here(zeros({}))), parameter(here(zeros({})))};
  const Tensor one = here(ones({}));
  optim::Adam adam({weights[0]}, {.lr = 1});
  adam.set_schedule(optim::linear_decay(8));
  for (int i = 0; i < 6; ++i) adam.step({one});
  adam.add_group({weights[1]}, {.lr = 2});
  adam.step({one, one});
  EXPECT_NEAR(weights[1].item<double>(), -2 * 0.25, 1e-6);
  adam.set_state(0, {});  // Forgetting one parameter's moments leaves the schedule where it is.
  adam.step({one, one});
  EXPECT_NEAR(weights[1].item<double>(), -2 * (0.25 + 0.125), 1e-6);
}

TEST_P(Optimizers, ASavedStateRollsBackAnyNumberOfTimes) {
  const Tensors model = {parameter(here(ones({2}, DType::bf16))), parameter(here(identity(2)))};
  optim::Adam adam(model, {.lr = 0.125});
  adam.set_schedule(optim::step_decay(1, 0.5));
  const auto step = [&](double g) {
    adam.step({full_like(model[0], g), full_like(model[1], g)});
    return std::pair(numbers(adam.state(0).master), numbers(model[1]));
  };
  step(1);
  const NamedTensors weights = nn::snapshot(model);
  const std::array states = {adam.state(0), adam.state(1)};
  const auto expected = step(3);
  for (int i = 0; i < 2; ++i) {
    step(-100);
    nn::restore(model, weights);
    adam.set_state(0, states[0]);
    adam.set_state(1, states[1]);
    EXPECT_EQ(step(3), expected);
  }
}

TEST_P(Optimizers, AStepThatThrowsChangesNothing) {
  const Tensors weights = {parameter(here(ones({2}))), parameter(here(ones({2}, DType::f64)))};
  optim::Adam adam(weights);
  const auto step = [&](double g) { adam.step({ones_like(weights[0]), full_like(weights[1], g)}); };
  adam.set_schedule([](int64_t) { return -1; });
  EXPECT_ERROR(step(1), "a factor of -1 for step 0");
  EXPECT_FALSE(adam.state(0).mean.defined());
  adam.set_schedule({});
  step(1e30);
  const Doubles before = numbers(weights[0]);
  nn::cast_to(weights[1], DType::f32);
  EXPECT_ERROR(step(1), "would overflow f32");
  EXPECT_ERROR(adam.set_state(0, adam.state(1)), "parameter 0", "would overflow f32");
  EXPECT_EQ(numbers(weights[0]), before);
  EXPECT_EQ(adam.state(0).steps, 1);
}

TEST_P(Optimizers, AGradientMayBeAParameterOfTheSameStep) {
  const Tensors weights = {parameter(here(full({}, 8))), parameter(here(full({}, 2)))};
  optim::Sgd(weights, {.lr = 0.5}).step({weights[1], weights[0]});
  EXPECT_EQ(weights[0].item<double>(), 7);
  EXPECT_EQ(weights[1].item<double>(), -2);
}

TEST_P(Optimizers, AdamTakesAGradientWhoseSquareOverflows) {
  const Tensor weight = parameter(here(zeros({})));
  optim::Adam({weight}, {.lr = 0.5}).step({full_like(weight, 2e20)});
  EXPECT_NEAR(weight.item<double>(), -0.5, 1e-6);
}

TEST(Groups, CostTheirOwnSize) {
  Tensors weights;
  for (int i = 0; i < 30'000; ++i) weights.push_back(parameter(zeros({})));
  const std::clock_t start = std::clock();
  optim::Sgd sgd({});
  for (const Tensor& weight : weights) {
    sgd.add_group({weight}, {});
    sgd.set_lr(0.5, sgd.group_count() - 1);
  }
  EXPECT_LT(std::clock() - start, 3 * CLOCKS_PER_SEC);  // Going over the others takes a minute.
}

TEST_P(Optimizers, LossScalingKeepsGradientsThatF16WouldLose) {
  const Tensor weight = parameter(ones({2}, DType::f16, device()));
  const auto loss = [&] { return sum(cast(weight, DType::f32)) * 0x1p-30; };
  optim::Sgd sgd({weight}, {.lr = 0x1p28});
  optim::LossScaler scaler;
  Tape tape;
  EXPECT_EQ(numbers(tape.gradients(loss(), {weight}, {.keep = true})[0]), (Doubles{0, 0}));
  sgd.step(scaler.unscale(tape.gradients(scaler.scale(loss()), {weight})).value_or(Tensors()));
  EXPECT_EQ(numbers(weight), (Doubles{0.75, 0.75}));
}

TEST_P(Optimizers, TheLossFactorFallsOnOverflowAndThenGrows) {
  optim::LossScaler scaler({.initial_factor = 8, .growth_interval = 2});
  const auto accepts = [&](double g) {
    return scaler.unscale({here(ones({2})), here(cast(identity(2) * g, DType::f16))}).has_value();
  };
  for (const auto& [g, factor] :
       {std::pair(1.0, 8.0), {1e6, 4}, {1, 4}, {1, 8}, {NAN, 4}, {-1e6, 2}}) {
    EXPECT_EQ(accepts(g), g == 1);
    EXPECT_EQ(scaler.state().factor, factor);
  }
  scaler.set_state({0x1p-24});
  EXPECT_ERROR(accepts(NAN), "not finite even at");
  EXPECT_ERROR(optim::LossScaler({.initial_factor = 0}), "the factor is 0");
  if (device().is_cpu()) return;
  const Tensor loss = here(ones({}));
  CapturedStep step(device(), [&] { return scaler.scale(loss); });
  step();
  EXPECT_ERROR(step(), "a captured step cannot use a LossScaler");
}

TEST_P(Optimizers, ASchedulePacesACapturedStep) {
  const Tensor weight = parameter(zeros({}, DType::f64, device()));
  optim::Sgd sgd({weight}, {.lr = 1});
  sgd.set_schedule(optim::warm_up(2, optim::step_decay(2, 0.5)));
  CapturedStep step(device(), [&] {
    sgd.step({-ones_like(weight)});
    return detach(weight);
  });
  for (const double expected : {0.5, 1.5, 2.5, 3.5, 4.0, 4.5, 4.75})
    EXPECT_EQ(step().item<double>(), expected);
}

TEST(Schedules, FallToTheirFloor) {
  EXPECT_NEAR(optim::cosine_decay(3, 0.2)(1), 0.8, 1e-15);
  EXPECT_EQ(optim::cosine_decay(3, 0.2)(9), 0.2);
  EXPECT_EQ(optim::linear_decay(4)(1), 0.75);
  EXPECT_ERROR(optim::linear_decay(0), "at least 1");
}

TEST_P(Optimizers, AGroupAddedLaterJoinsACapturedStep) {
  for (const int before : {1, 3}) {
    const Tensors weights = {parameter(here(zeros({}))), parameter(here(zeros({})))};
    optim::Sgd sgd({weights[0]}, {.lr = 1});
    CapturedStep step(device(), [&] {
      sgd.step(Tensors(sgd.parameters().size(), here(-ones_like(weights[0]))));
      return Tensor();
    });
    for (int i = 0; i < before; ++i) step();
    sgd.add_group({weights[1]}, {.lr = 1, .momentum = 0.5});
    for (int i = 0; i < 3; ++i) step();
    EXPECT_EQ(weights[1].item<double>(), 1 + 1.5 + 1.75);
  }
}

TEST_P(Optimizers, ClippingScalesAllLayoutsByOneFactor) {
  const Tensors gradients = {here(tensor<double>({2}, {3, 0})), here(identity(1) * -4)};
  EXPECT_EQ(optim::total_norm(gradients).item<double>(), 5);
  const Tensors clipped = optim::clip_norm(gradients, 1);
  EXPECT_TRUE(near(clipped[0], gradients[0] / 5, 1e-6));
  EXPECT_TRUE(near(clipped[1], gradients[1] / 5, 1e-6));
  EXPECT_EQ(numbers(optim::clip_norm(gradients, 6)[0]), (Doubles{3, 0}));
  EXPECT_EQ(numbers(optim::clip_value(gradients, 2)[1]), Doubles{-2});
}

TEST_P(Optimizers, RegrowingKeepsTheStateOfTheEntriesThatStay) {
  const Tensor weight =
      parameter(here(csr<double>({2, 3}, {0, 2, 4}, {0, 1, 0, 2}, {10, 0.5, -20, 30})));
  optim::Sgd sgd({weight}, {.lr = 1, .momentum = 0.5});
  sgd.step({ones_like(weight)});
  nn::prune_and_regrow(weight, 0.25, {.scores = here(tensor<double>({2, 3}, {9, 9, 1, 9, -2, 9}))});
  EXPECT_EQ(integers(weight.cols()), (Integers{0, 0, 1, 2}));
  sgd.step({ones_like(weight)});
  EXPECT_EQ(numbers(weight), (Doubles{7.5, -22.5, -1, 27.5}));
  nn::prune_and_regrow(weight, 1);
  EXPECT_EQ(numbers(weight), (Doubles{0, 0, -22.5, 27.5}));
}

TEST(Regrowing, KeepsTheCountOfAHugeMatrix) {
  const Tensor weight = parameter(
      coo<float>({1'000'000'000, 1'000'000'000}, {{0, 1, 2, 3}, {0, 1, 2, 3}}, {1, 2, 3, 4}));
  nn::prune_and_regrow(weight, 0.25);
  EXPECT_EQ(weight.nnz(), 4);
  EXPECT_EQ(sum(weight).item<float>(), 9);
}

TEST(LongRuns, HoldTheirMemoryFlat) {
  const nn::GatConv layer(2, 2);
  const nn::SparseLinear head(2, 4, 0.5);
  const nn::Embedding table(8, 2);
  const Tensor fixed = identity(8);
  optim::Adam adam(nn::parameters(layer, head, table));
  for (const bool changes : {false, true}) {
    size_t early = 0;
    for (int step = 0; step < 10'000; ++step) {
      if (changes) nn::prune_and_regrow(head.weight, 0.25);
      Tape tape;
      const Tensor graph = changes ? fixed + coo({8, 8}, randint(0, 8, {2, 6}), ones({6})) : fixed;
      adam.step(tape.gradients(sum(square(head(layer(graph, table(randint(0, 8, {8})))))),
                               adam.parameters()));
      if (step < 500) early = std::max(early, memory_stats().live);
    }
    EXPECT_LE(memory_stats().live, early + 1024);
  }
}

}  // namespace
}  // namespace tulle::test
