// Memory that ops write over, and results that they keep: neither may ever show.

#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

TULLE_DEVICE_SUITE(Reuse);

TEST_P(Reuse, AChainOfTemporariesNeedsOneTensor) {
  const Tensor x = here(randn({500, 200}));
  const size_t bytes = x.numel() * sizeof(float);
  EXPECT_LT(peak_bytes(device(), [&] { return exp(tanh(relu(x * 2))); }), 1.2 * bytes);
}

TEST_P(Reuse, SparesWhatAnotherHandleOrViewCanSee) {
  const Tensor x = here(randn({6, 4}));
  const Doubles doubled = numbers(x * 2);
  Tensor copy;
  Tensor view;
  const auto shared = [&] { return copy = x * 2; };
  const auto viewed = [&] {
    Tensor whole = x * 2;
    view = reshape(whole, {-1});
    return whole;
  };
  for (const auto op : {relu, exp, neg}) {
    op(shared());
    op(viewed());
    EXPECT_EQ(numbers(copy), doubled);
    EXPECT_EQ(numbers(view), doubled);
  }
}

TEST(BorrowedMemory, IsNeverWrittenOver) {
  const std::vector<float> values = {-1, 2};
  EXPECT_EQ(numbers(relu(io::borrow(values))), (Doubles{0, 2}));
  EXPECT_EQ(values[0], -1);
}

TEST_P(Reuse, SparesTheSeedAndAGradientThatTwoInputsShare) {
  const Tensor x = parameter(here(tensor<double>({2}, {-1, 2})));
  const Tensor seed = here(tensor<double>({2}, {3, 5}));
  Tape tape;
  const Tensor hidden = relu(x);
  const Tensor out = relu(hidden + square(x));
  const Tensors gradients = tape.gradients(out, {x, hidden}, {.seed = seed});
  EXPECT_EQ(numbers(seed), (Doubles{3, 5}));
  EXPECT_EQ(numbers(gradients[0]), (Doubles{-6, 25}));
  EXPECT_EQ(numbers(gradients[1]), (Doubles{3, 5}));
}

TEST_P(Reuse, ReluAndDropoutSaveABitForEachElement) {
  const Tensor x = parameter(here(randn({500, 200})));
  const size_t bytes = x.numel() * sizeof(float);
  const auto step = [&] {
    Tape tape;
    const Tensor loss = sum(dropout(relu(x), 0.5, Mode::train));
    tape.gradients(loss, {x});
  };
  EXPECT_LT(peak_bytes(device(), step), 2.2 * bytes);
}

// The gradient of a · x in x, which is where the kept transpose is read.
void expect_right_transpose(const Tensor& a) {
  const Tensor x = parameter(randn({a.size(1), 3}, a.dtype()));
  const Tensor seed = randn({a.size(0), 3}, a.dtype());
  const Tensor expected = matmul(transpose(to_dense(a)), seed);
  for (int use = 0; use < 2; ++use) {
    Tape tape;
    EXPECT_TRUE(near(tape.gradients(matmul(a, x), {x}, {.seed = seed})[0], expected, 1e-12));
  }
}

TEST(KeptTranspose, TellsSymmetricValuesFromASymmetricPattern) {
  const auto matrix = [](double mirror) {
    return csr<double>({3, 3}, {0, 2, 3, 4}, {0, 2, 1, 0}, {1, 2, 3, mirror});
  };
  expect_right_transpose(matrix(2));
  expect_right_transpose(matrix(7));
  expect_right_transpose(csr<double>({3, 3}, {0, 1, 2, 3}, {1, 2, 0}, {1, 1, 1}));
}

TEST(KeptTranspose, FollowsValuesThatChangeOrMoveToAnotherPattern) {
  const Tensor a = csr<double>({2, 2}, {0, 2, 3}, {0, 1, 0}, {1, 2, 2});
  expect_right_transpose(a);
  a.mutable_data<double>()[1] = 9;
  expect_right_transpose(a);
  dispatch(detail::kCopy, randn({3}, DType::f64), a.values());
  expect_right_transpose(a);
  SparseBlas<Backend::cpu>::Sddmm(false, false, 1, randn({2, 2}, DType::f64),
                                  randn({2, 2}, DType::f64), 0, a);
  expect_right_transpose(a);
  expect_right_transpose(
      csr<double>({2, 2}, {0, 1, 3}, {1, 0, 1}, {0, 0, 0}).with_values(a.values()));
  expect_right_transpose(a);

  std::vector<double> borrowed = {1, 2, 3};
  const Tensor b = a.with_values(io::borrow(borrowed));
  expect_right_transpose(b);
  borrowed[2] = -4;
  expect_right_transpose(b);
}

}  // namespace
}  // namespace tulle::test
