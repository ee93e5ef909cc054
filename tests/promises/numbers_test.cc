// An f32 result is near the f64 one, and whole numbers are exact.

#include <cmath>
#include <limits>

#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

TULLE_DEVICE_SUITE(Numbers);

constexpr float kInfinity = std::numeric_limits<float>::infinity();

TEST_P(Numbers, NormalisingIgnoresAShiftAndAScale) {
  const Tensor signs = here(tensor<float>({4, 1}, {-1, 1, 1, -1}));
  const auto layer = nn::LayerNorm(4, /*eps=*/0).to(device());
  const auto batch = nn::BatchNorm(1, {.eps = 0}).to(device());
  for (const Tensor& x : {signs + 8'000'001, signs * 3e30, signs * 3e-30}) {
    EXPECT_TRUE(near(transpose(layer(transpose(x))), signs, 1e-6)) << x;
    EXPECT_TRUE(near(batch(x, Mode::train), signs, 1e-6)) << x;
  }
  const Tensor constant = here(full({777, 777}, 98765.43));
  EXPECT_EQ(norm(standardize(constant)).item<float>(), 0);
  EXPECT_EQ(norm(nn::BatchNorm(777).to(device())(constant, Mode::train)).item<float>(), 0);
}

TEST_P(Numbers, NormsAndClippingHoldAtBothEndsOfTheRange) {
  for (const double unit : {1e-35, 1e-20, 1e25, 2.7e37}) {
    const Tensor g = here(tensor<float>({2}, {5, 12})) * unit;
    const double limit = std::min(unit, 1e-9);
    EXPECT_TRUE(near(cast(optim::clip_norm({g}, limit)[0], DType::f64) / limit,
                     tensor<double>({2}, {5.0 / 13, 12.0 / 13}), 1e-6))
        << unit;
    EXPECT_NEAR(optim::total_norm({g}).item<double>() / unit, 13, 1e-5);
  }
  const Tensor small = here(full({1}, 1e-9));
  EXPECT_EQ(numbers(optim::clip_norm({small}, 1e-8)[0]), numbers(small));
}

TEST_P(Numbers, AMeanFitsWhereItsSumDoesNot) {
  for (const int64_t count : {8, 700, 100'000}) {
    EXPECT_NEAR(mean(here(full({count}, 3e38))).item<double>() / 3e38, 1, 1e-5);
    const Tensor errors = here(full({count}, 1e19));
    EXPECT_NEAR(mean_squared_error(errors, zeros_like(errors)).item<double>() / 1e38, 1, 1e-5);
  }
}

TEST_P(Numbers, AHubsSumsDoNotDrift) {
  constexpr int64_t kCount = 60'000;
  const Tensor hub = here(to_csr(ones({1, kCount})));
  const Tensor x = here(full({kCount, 20}, 0.7));
  const Tensor heads = hub.with_values(here(ones({kCount, 2})));
  const Tensor nowhere = here(zeros({kCount}, DType::i64));
  for (const Tensor& total :
       {matmul(hub, x), matmul(to_dense(hub), x), spmm(heads, reshape(x, {kCount, 2, 10})),
        matmul(hub, to_csr(slice(x, 1, 0, 1))), index_add(here(zeros({1, 20})), 0, nowhere, x)}) {
    EXPECT_NEAR(max(total).item<double>() / kCount, 0.7, 3e-5);
  }
}

TEST_P(Numbers, LossesTakeInfiniteLogits) {
  const Tensor logits = parameter(here(tensor<float>({2}, {kInfinity, -kInfinity})));
  const Tensor right = here(tensor<float>({2}, {1, 0}));
  Tape tape;
  const Tensor loss = binary_cross_entropy_with_logits(logits, right);
  EXPECT_EQ(loss.item<double>(), 0);
  EXPECT_EQ(numbers(tape.gradients(loss, {logits})[0]), (Doubles{0, 0}));
  EXPECT_EQ(binary_cross_entropy_with_logits(logits, 1 - right).item<double>(), kInfinity);
  EXPECT_NEAR(
      binary_cross_entropy_with_logits(here(full({1}, -30)), here(zeros({1}))).item<double>() /
          std::exp(-30),
      1, 1e-5);

  const auto of_class = [&](int64_t label) {
    return cross_entropy(reshape(logits, {1, 2}), here(full({1}, label, DType::i64)))
        .item<double>();
  };
  EXPECT_EQ(of_class(0), 0);
  EXPECT_EQ(of_class(1), kInfinity);
}

TEST_P(Numbers, ATargetOutsideZeroToOneThrows) {
  for (const double target : {-1, 2}) {
    EXPECT_ERROR(binary_cross_entropy_with_logits(
                     here(zeros({2})), here(tensor<float>({2}, {1, static_cast<float>(target)})))
                     .item<float>(),
                 target < 0 ? "-1" : "2");
  }
}

TEST_P(Numbers, LongIntegersKeepEveryDigit) {
  constexpr int64_t kId = (int64_t{1} << 60) + 3;
  const Tensor ids = here(tensor<int64_t>({3}, {kId - 1, kId, kId + 1}));
  EXPECT_EQ(integers(ids == kId), (Integers{0, 1, 0}));
  EXPECT_EQ(integers(kId < ids), (Integers{0, 0, 1}));
  EXPECT_EQ(integers(ids - kId), (Integers{-1, 0, 1}));
  EXPECT_EQ(integers((kId - ids) * kId), (Integers{kId, 0, -kId}));
  EXPECT_EQ(integers(clamp(ids, kId, kInfinity)), (Integers{kId, kId, kId + 1}));
  EXPECT_EQ(integers(where(ids > kId, -kId, ids)), (Integers{kId - 1, kId, -kId}));
  EXPECT_ERROR(cast(ids, DType::i32), "does not fit in i32");
  EXPECT_ERROR((-ids).to_vector<int32_t>(), "does not fit in i32");
}

}  // namespace
}  // namespace tulle::test
