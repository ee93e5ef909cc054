// A gradient is the true one, or an error.

#include <vector>

#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

TULLE_DEVICE_SUITE(Saved);
TULLE_DEVICE_SUITE(Tied);

Tensor list(const Integers& values) { return tensor<int64_t>({std::ssize(values)}, values); }

TEST_P(Saved, IdsThatAreFedAgainThrow) {
  const Tensor table = parameter(here(ones({100, 2})));
  const Tensor ids = here(list({5, 7}));
  Tape tape;
  const Tensor first = sum(embedding(table, ids));
  feed(ids, list({1, 2}));
  const Tensor loss = first + sum(embedding(table, ids));
  EXPECT_ERROR(tape.gradients(loss, {table}), "a value that embedding read has changed");
}

TEST_P(Saved, LabelsThatAreFedAgainThrow) {
  const Tensor logits = parameter(here(zeros({2, 3})));
  const Tensor labels = here(list({2, 1}));
  Tape tape;
  const Tensor loss = cross_entropy(logits, labels);
  feed(labels, list({0, 0}));
  EXPECT_ERROR(tape.gradients(loss, {logits}), "cross_entropy read has changed");
}

TEST_P(Saved, WhatWasWrittenBeforeItsOpIsFine) {
  const Tensor table = parameter(here(ones({100, 1})));
  const Tensor ids = here(list({0}));
  const Tensor seed = here(zeros({}));
  Tape tape;
  const Tensor first = sum(index_select(table, 0, here(list({3}))));
  feed(ids, list({4}));
  const Tensor loss = first + sum(index_select(table, 0, ids));
  feed(seed, full({}, 2));
  const Tensor gradient = tape.gradients(loss, {table}, {.seed = seed})[0];
  EXPECT_EQ(numbers(slice(gradient, 0, 2, 6)), (Doubles{0, 2, 2, 0}));
}

TEST_P(Saved, AUsersBackwardIsCheckedForWhateverItHolds) {
  const Tensor x = parameter(here(ones({2})));
  const auto gate = std::make_shared<Tensor>(here(ones({2})));
  Tape tape;
  const Tensor out = detach(x) * *gate;
  record(out, {x}, [gate](const Tensor& dout, Grads grads) { *grads[0] = dout * *gate; });
  feed(*gate, zeros({2}));
  EXPECT_ERROR(tape.gradients(sum(out), {x}), "has changed");
}

TEST_P(Saved, AResultThatWasWrittenOverLeadsNowhere) {
  const Tensor x = parameter(here(ones({2})));
  Tape tape;
  const Tensor doubled = x * 2;
  feed(doubled, zeros({2}));
  EXPECT_ERROR(tape.gradients(sum(doubled), {x}), "has changed");
}

TEST(Unwatched, BorrowedValuesAreSavedAsTheyWere) {
  const Tensor w = parameter(ones({3}));
  std::vector<float> factors = {1, 2, 3};
  std::vector<int64_t> places = {0, 0};
  Tape tape;
  Tensor loss = zeros({});
  for (int round = 0; round < 2; ++round) {
    loss += sum(w * io::borrow(factors)) + sum(index_select(w, 0, io::borrow(places)));
    factors = {10, 20, 30};
    places = {2, 1};
  }
  factors = {-1, -1, -1};
  EXPECT_EQ(numbers(tape.gradients(loss, {w})[0]), (Doubles{13, 23, 34}));
}

TEST(Unwatched, AKeptPointerReachesNeitherASavedValueNorAKeptTranspose) {
  const Tensor a = csr<float>({2, 3}, {0, 2, 3}, {0, 2, 1}, {1, 2, 3});
  auto* values = a.mutable_data<float>();
  const Tensor x = parameter(ones({3, 1}));
  for (const float first : {1.0F, 7.0F}) {
    values[0] = first;
    Tape tape;
    const Tensor loss = sum(matmul(a, x));
    values[0] = -100;
    EXPECT_EQ(numbers(tape.gradients(loss, {x})[0]), (Doubles{first, 3, 2}));
  }
}

TEST(Unwatched, AWeightHasSecondDerivativesAndIsCopiedOnce) {
  const Tensor w = parameter(empty({10'000}, DType::f64));
  std::fill_n(w.mutable_data<double>(), w.numel(), 2);
  Tape tape;
  Tensor loss = zeros({}, DType::f64);
  const auto forward = [&] {
    for (int i = 0; i < 50; ++i) loss += dot(w, w);
  };
  EXPECT_LT(peak_bytes({}, forward), 2 * sizeof(double) * w.numel());
  const Tensor slope = tape.gradients(loss, {w}, {.differentiable = true})[0];
  EXPECT_EQ(max(tape.gradients(sum(slope), {w})[0]).item<double>(), 100);
}

TEST_P(Tied, AViewMadeBeforeTheTapeCounts) {
  const Tensor w = parameter(here(ones({2, 3})));
  const Tensor column = broadcast_to(unsqueeze(slice(transpose(w), 0, 2, 3), 0), {4, 1, 2});
  const Tensor flat = reshape(w, {6});
  for (int step = 0; step < 2; ++step) {
    Tape tape;
    EXPECT_EQ(numbers(tape.gradients(sum(column) + sum(flat), {w})[0]),
              (Doubles{1, 1, 5, 1, 1, 5}));
  }
}

TEST_P(Tied, SoDoValuesAndPatterns) {
  const Tensor a = parameter(here(identity(2)));
  const Tensor weights = parameter(here(ones({2})));
  const Tensor values = to_coo(a).values();
  const Tensor graph = a.with_values(weights);
  Tape tape;
  const Tensors gradients = tape.gradients(sum(values * 3) + sum(graph * 5), {a, weights});
  EXPECT_EQ(numbers(gradients[0]), (Doubles{3, 3}));
  EXPECT_EQ(numbers(gradients[1]), (Doubles{5, 5}));
}

TEST_P(Tied, DetachingAndNoTapeStillMakeConstants) {
  const Tensor w = parameter(here(ones({1, 1})));
  const auto view_under_no_tape = [&] {
    const NoTape no_tape;
    return transpose(w);
  };
  const Tensor tied = view_under_no_tape();  // It suspends no tape, so it cuts nothing.
  const Tensor detached = transpose(detach(w));
  Tape tape;
  const Tensor loss = sum(w + 2 * tied + 4 * view_under_no_tape() + 8 * detached);
  EXPECT_EQ(tape.gradients(loss, {w})[0].item<float>(), 3);
}

TEST_P(Tied, AViewFollowsNewValuesAndTypes) {
  const Tensors model = {parameter(here(ones({1, 2})))};
  const Tensor tied = transpose(model[0]);
  const Tensor before = detach(model[0]);
  nn::restore(model, {{"0", tensor<float>({1, 2}, {4, 5})}});
  EXPECT_EQ(numbers(tied), (Doubles{4, 5}));
  EXPECT_EQ(numbers(before), (Doubles{1, 1}));
  nn::cast_to(model, DType::f64);
  Tape tape;
  EXPECT_EQ(numbers(tape.gradients(sum(square(tied)), model)[0]), (Doubles{8, 10}));
}

TEST_P(Tied, AViewRefusesANewPattern) {
  const Tensor a = parameter(here(identity(2)));
  const Tensor values = a.values();
  assign(a, to_csr(here(ones({2, 2}))));
  const Tape tape;
  EXPECT_ERROR(sum(values), "gave this view of a parameter before");
}

TEST(Views, AChainOfThemMayBeLong) {
  constexpr int64_t kLength = 100'000;
  const Tensor w = parameter(ones({1, 2}));
  Tensor view = w;
  for (int64_t i = 0; i < kLength; ++i) view = transpose(view);
  Tape tape;
  EXPECT_EQ(numbers(tape.gradients(sum(view), {w})[0]), (Doubles{1, 1}));
}

TEST_P(Tied, ManyGradientsOfAHalfWeightAreSummedInF32) {
  for (const int64_t size : {1, 10'000}) {
    const Tensor w = parameter(here(ones({size}, DType::bf16)));
    Tape tape;
    Tensor loss = here(zeros({}));
    for (int i = 0; i < 512; ++i) loss += cast(sum(slice(w, 0, 0, 1)), DType::f32);
    EXPECT_EQ(max(tape.gradients(loss, {w})[0]).item<float>(), 512);
  }
}

TEST(Unreached, AParameterIsNamedAsInItsModel) {
  struct Pair {
    nn::Linear used{2, 2}, spare{2, 2};
  };
  const Pair pair;
  const std::vector<nn::Linear> model = {pair.used, pair.spare};
  const Tensors parameters = nn::parameters(model);
  nn::parameters(pair.spare);
  Tape tape;
  EXPECT_ERROR(tape.gradients(sum(pair.used(ones({1, 2}))), parameters), "\"1.weight\"");
}

}  // namespace
}  // namespace tulle::test
