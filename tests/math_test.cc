// The elementwise functions against <cmath>, over the whole range of each type.

#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "tests/support/fixtures.h"
#include "tulle/backends/random.h"

namespace tulle::test {
namespace {

TULLE_DEVICE_SUITE(Math);

using Wide = long double;

struct Function {
  std::string name;
  std::function<Tensor(const Tensor&)> run;
  Wide (*exact)(Wide);
  /// An error this small is fine whatever the value, for a formula that cancels in a tail.
  bool is_exact_near_zero = true;
};

#define FROM_CMATH(name) {#name, name, [](Wide x) { return std::name(x); }}

Wide exact_softplus(Wide x) {
  return x > 0 ? x + std::log1p(std::exp(-x)) : std::log1p(std::exp(x));
}

std::vector<Function> functions() {
  return {FROM_CMATH(sin),
          FROM_CMATH(cos),
          FROM_CMATH(tan),
          FROM_CMATH(asin),
          FROM_CMATH(acos),
          FROM_CMATH(atan),
          FROM_CMATH(sinh),
          FROM_CMATH(cosh),
          FROM_CMATH(tanh),
          FROM_CMATH(asinh),
          FROM_CMATH(acosh),
          FROM_CMATH(atanh),
          FROM_CMATH(exp),
          FROM_CMATH(expm1),
          FROM_CMATH(log),
          FROM_CMATH(log1p),
          FROM_CMATH(sqrt),
          FROM_CMATH(erf),
          FROM_CMATH(abs),
          {"pow 2.5", [](const Tensor& x) { return pow(x, 2.5); },
           [](Wide x) { return std::pow(x, 2.5L); }},
          {"pow -3", [](const Tensor& x) { return pow(x, -3); },
           [](Wide x) { return std::pow(x, -3.0L); }},
          {"relu", relu, [](Wide x) { return x < 0 ? 0 : x; }},
          {"sigmoid", sigmoid, [](Wide x) { return 1 / (1 + std::exp(-x)); }},
          {"softplus", softplus, exact_softplus},
          {"log_sigmoid", log_sigmoid, [](Wide x) { return -exact_softplus(-x); }},
          {"elu", [](const Tensor& x) { return elu(x); },
           [](Wide x) { return x > 0 ? x : std::expm1(x); }},
          {"gelu", gelu,
           [](Wide x) { return x < -100 ? 0 : x * std::erfc(-x / std::sqrt(2.0L)) / 2; }, false}};
}

// Special values, every binade, and a dense sweep over where functions turn and overflow.
template <class T>
std::vector<T> arguments() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values = {0,
                           1,
                           Limits::denorm_min(),
                           Limits::min(),
                           Limits::max(),
                           Limits::infinity(),
                           Limits::quiet_NaN()};
  std::mt19937 random(1);
  std::uniform_real_distribution<T> mantissa(1, 2);
  for (int exponent = Limits::min_exponent - Limits::digits; exponent < Limits::max_exponent;
       ++exponent) {
    for (int i = 0; i < 4; ++i) values.push_back(std::ldexp(mantissa(random), exponent));
  }
  for (int i = 1; i < 7600; ++i) values.push_back(static_cast<T>(i * 0.0997));
  for (size_t i = values.size(); i-- > 0;) values.push_back(-values[i]);
  return values;
}

template <class T>
void check_whole_range(Device device) {
  using Limits = std::numeric_limits<T>;
  const std::vector<T> in = arguments<T>();
  for (const Function& function : functions()) {
    const std::vector<T> out =
        function.run(tensor<T>({std::ssize(in)}, in).to(device)).template to_vector<T>();
    int failures = 0;
    for (size_t i = 0; i < in.size() && failures < 3; ++i) {
      const T expected = static_cast<T>(function.exact(in[i]));
      const T allowed = 6 * Limits::epsilon() *
                            std::max<T>(std::abs(expected), function.is_exact_near_zero ? 0 : 1) +
                        Limits::min();
      const bool agrees = std::isfinite(expected)
                              ? std::abs(out[i] - expected) <= allowed
                              : out[i] == expected || (std::isnan(out[i]) && std::isnan(expected));
      EXPECT_TRUE(agrees) << function.name << "(" << in[i] << ") is " << out[i] << ", not "
                          << expected;
      failures += agrees ? 0 : 1;
    }
  }
}

TEST_P(Math, F32HoldsOverItsWholeRange) { check_whole_range<float>(device()); }
TEST_P(Math, F64HoldsOverItsWholeRange) { check_whole_range<double>(device()); }

// Every value, and the floats at and around each midpoint between two.
template <class Half>
void check_conversions(Device device, const std::function<float(uint16_t)>& exact) {
  std::vector<Half> all(1 << 16);
  for (size_t bits = 0; bits < all.size(); ++bits) all[bits].bits = static_cast<uint16_t>(bits);
  const auto widened =
      cast(tensor<Half>({1 << 16}, all).to(device), DType::f32).template to_vector<float>();
  std::vector<float> floats;
  std::vector<uint16_t> nearest;
  for (size_t i = 0; i < all.size(); ++i) {
    const uint16_t bits = all[i].bits;
    const float value = exact(bits);
    ASSERT_TRUE(std::isnan(value) ? std::isnan(widened[i]) : widened[i] == value && all[i] == value)
        << bits;
    if (!std::isfinite(value)) continue;
    const double step =
        std::isinf(exact(bits + 1)) ? value - exact(bits - 1) : exact(bits + 1) - value;
    const auto middle = static_cast<float>(value + step / 2);
    floats.insert(floats.end(), {value, std::nextafter(middle, value), middle,
                                 std::nextafter(middle, 2 * middle)});
    nearest.insert(nearest.end(), {bits, bits, static_cast<uint16_t>(bits + bits % 2),
                                   static_cast<uint16_t>(bits + 1)});
  }
  floats.push_back(std::numeric_limits<float>::quiet_NaN());
  const auto narrowed = cast(tensor<float>({std::ssize(floats)}, floats).to(device), kDTypeOf<Half>)
                            .template to_vector<Half>();
  for (size_t i = 0; i < nearest.size(); ++i) {
    ASSERT_EQ(narrowed[i].bits, nearest[i]) << floats[i];
    ASSERT_EQ(Half(floats[i]).bits, nearest[i]) << floats[i];
  }
  EXPECT_TRUE(std::isnan(static_cast<float>(narrowed.back())));
}

TEST_P(Math, HalvesRoundToNearestEven) {
  check_conversions<BFloat16>(
      device(), [](uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); });
  check_conversions<Float16>(
      device(), [](uint16_t bits) { return static_cast<float>(std::bit_cast<_Float16>(bits)); });
}

TEST_P(Math, NanAndInfinityPassThroughReductions) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  for (const int64_t place : {0, 17, 99}) {
    const Tensor x =
        where(here(arange(100)) == static_cast<double>(place), std::nan(""), here(randn({100})));
    for (const Tensor& result :
         {max(x), min(x), sum(x), logsumexp(x), max(maximum(x, zeros_like(x)))}) {
      EXPECT_TRUE(std::isnan(result.item<double>()));
    }
    EXPECT_EQ(argmax(x).item<int64_t>(), place);
  }
  const Tensor masked = here(tensor<double>({3}, {-kInfinity, 1e4, 1e4}));
  EXPECT_EQ(numbers(softmax(masked)), (Doubles{0, 0.5, 0.5}));
  EXPECT_EQ(logsumexp(slice(masked, 0, 0, 1)).item<double>(), -kInfinity);
  for (const double value : {std::nan(""), 0x1p31, -1e30})
    EXPECT_ERROR(cast(here(tensor<double>({2}, {1, value})), DType::i32), "does not fit in i32");
  EXPECT_EQ(integers(cast(here(tensor<double>({2}, {0x1p31 - 0.5, -0x1p31})), DType::i32)),
            (Integers{2147483647, -2147483648}));
}

TEST_P(Math, TiesShareTheGradientAndZeroHasAFiniteOne) {
  const Tensor x = parameter(here(tensor<double>({4}, {3, 1, 3, 0})));
  const auto gradient = [&](const std::function<Tensor()>& loss) {
    Tape tape;
    return numbers(tape.gradients(loss(), {x})[0]);
  };
  EXPECT_EQ(gradient([&] { return max(x); }), (Doubles{0.5, 0, 0.5, 0}));
  EXPECT_EQ(gradient([&] { return sum(max(to_csr(reshape(x, {1, 4})), 1)); }),
            (Doubles{0.5, 0, 0.5, 0}));
  EXPECT_EQ(gradient([&] { return sum(maximum(x, ones_like(x))); }), (Doubles{1, 0.5, 1, 0}));
  EXPECT_EQ(gradient([&] { return norm(x * 0) + sum(pow(x, 0)) + sum(abs(x)); }),
            (Doubles{1, 1, 1, 0}));
}

TEST_P(Math, IntermediatesDoNotOverflowWhereTheResultFits) {
  const auto half = [&](const Shape& shape, double value) {
    return full(shape, value, DType::f16, device());
  };
  const Tensor row = half({1, 1000}, 10);
  for (const Tensor& x : {row, to_csr(row)}) {
    for (const Tensor& y : {transpose(row), to_csr(transpose(row))}) {
      EXPECT_EQ(numbers(addmm(half({1, 1}, 0), x, y, 1, 0.001)), Doubles{100});
    }
  }
  const Tensor x = parameter(half({}, 300));
  Tape tape;
  EXPECT_NEAR(tape.gradients(asinh(x), {x}, {.differentiable = true})[0].item<double>(), 1 / 300.0,
              1e-5);
  EXPECT_TRUE((half({}, 0) < 1e-8 && half({}, 0.1) == 0.1).item<bool>());
  EXPECT_NEAR(norm(here(tensor<float>({2}, {100, 200})), 20).item<double>(), 200, 1e-3);

  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Tensor z = here(tensor<std::complex<double>>({}, {{kInfinity, 1}}));
  EXPECT_EQ((z * 4 / 2 + 1).item<std::complex<double>>(), std::complex(kInfinity, 2.0));
  const Integers largest = {std::numeric_limits<int64_t>::max()};
  EXPECT_EQ(integers(clamp(here(tensor<int64_t>({1}, largest)), 0, kInfinity)), largest);
  EXPECT_EQ(softmax(zeros({int64_t{1} << 45, 0}, DType::f32, device())).numel(), 0);
}

// The known answers that the generator's authors publish with it, in Random123.
TEST(Philox, GivesThePublishedWords) {
  using Words = std::array<uint32_t, 4>;
  EXPECT_EQ(internal::random::philox<uint32_t>({0, 0, 0, 0}, 0),
            (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(internal::random::philox<uint32_t>({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
                                               0x299f31d0a4093822),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST_P(Math, RandomNumbersHaveTheirDistributions) {
  constexpr int64_t kCount = 100'000;
  for (const DType dtype : {DType::bf16, DType::f32, DType::c128}) {
    const Tensor normal = cast(randn({kCount}, dtype, device()), DType::c128);
    EXPECT_NEAR(abs(mean(normal)).item<double>(), 0, 0.015);
    EXPECT_NEAR(mean(square(abs(normal))).item<double>(), 1, 0.02);
    const Tensor uniform = cast(rand({kCount}, dtype, device()), DType::f64);
    EXPECT_NEAR(mean(uniform).item<double>(), 0.5, 0.006);
    EXPECT_LT(max(uniform).item<double>(), 1);
  }
  EXPECT_NEAR(
      mean(cast(dropout(here(ones({kCount})), 0.3, Mode::train) == 0, DType::f64)).item<double>(),
      0.3, 0.006);
  Integers order = integers(randperm(1000, device()));
  EXPECT_FALSE(std::ranges::is_sorted(order));
  std::ranges::sort(order);
  EXPECT_EQ(order, integers(arange(1000)));

  const uint64_t draws = default_generator().draws();
  const Tensor x = here(ones({4}));
  EXPECT_EQ(dropout(x, 0.5, Mode::infer).id(), x.id());
  EXPECT_EQ(default_generator().draws(), draws);
}

}  // namespace
}  // namespace tulle::test
