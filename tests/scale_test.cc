// Inputs that are large enough for the parallel paths, or far too large to be dense.

#include <map>

#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

TULLE_DEVICE_SUITE(Scale);

Tensor random_sparse(const Shape& shape, int64_t entries, DType dtype = DType::f64) {
  Tensors lists;
  for (const int64_t size : shape) lists.push_back(randint(0, size, {1, entries}));
  return coo(shape, concat(lists), randn({entries}, dtype));
}

TEST_P(Scale, AVastEmptyTensorCostsItsEntries) {
  constexpr int64_t kSize = 2'000'000'000;
  constexpr int64_t kLast = kSize - 1;
  const size_t peak = peak_bytes(Device::cpu(), [&] {
    const Tensor a = parameter(here(coo<double>(
        {kSize, kSize, kSize}, {{kLast, 7, 7}, {kLast, 5, kLast}, {3, kLast, 4}}, {2, 3, 4})));
    EXPECT_EQ(integers(transpose(a, {2, 0, 1}).indices()),
              (Integers{3, 4, kLast, kLast, 7, 7, kLast, kLast, 5}));
    EXPECT_EQ((a + transpose(a)).nnz(), 6);
    EXPECT_EQ(numbers(softmax(a, 0)), Doubles(3, 1));
    EXPECT_EQ(numbers(slice(a, 0, 5, 10)), (Doubles{3, 4}));
    EXPECT_EQ(numbers(index_select(a, 1, here(tensor<int64_t>({1}, {kLast})))), (Doubles{4, 2}));
    EXPECT_EQ(numbers(prune(a, {.threshold = 2.5})), (Doubles{3, 4}));
    EXPECT_EQ(numbers(a * here(full({1}, 2, DType::f64))), (Doubles{6, 8, 4}));
    EXPECT_EQ(numbers(matmul(here(coo<double>({kSize, kSize}, {{1}, {5}}, {2})), a)), Doubles{6});
    EXPECT_EQ(numbers(here(coo<double>({1, kSize}, {{0}, {4}}, {2})) * a), Doubles{8});
    Tape tape;
    const Tensor product = matmul(a, a);
    EXPECT_EQ(integers(product.indices()), (Integers{7, 5, 4}));
    EXPECT_EQ(numbers(tape.gradients(sum(product) + max(a), {a})[0]), (Doubles{4, 4, 0}));
  });
  EXPECT_LT(peak, 1U << 20);
}

TEST_P(Scale, NoBackwardPassOutgrowsItsInputsOutputsAndPlans) {
  constexpr int64_t kSize = 1'000'000;
  const Tensor x = parameter(here(randn({kSize, 2})));
  const Tensor b = here(random_sparse({kSize, kSize}, kSize, DType::f32));
  const Tensor entries = here(random_sparse({kSize, kSize}, kSize, DType::f32));
  using Op = std::function<Tensor(const Tensor&)>;
  const std::map<std::string, Op> ops = {
      {"sparse x dense", [&](const Tensor& a) { return matmul(a, x); }},
      {"dense x sparse", [&](const Tensor& a) { return matmul(transpose(x), a); }},
      {"sparse x sparse", [&](const Tensor& a) { return matmul(a, b) + matmul(b, a); }},
      {"masked_matmul", [&](const Tensor& a) { return masked_matmul(x, transpose(x), a); }},
      {"addmm", [&](const Tensor& a) { return addmm(x, a, x, 2, 3); }},
      {"arithmetic", [&](const Tensor& a) { return sin(a) * (a - b) / slice(x, 1, 0, 1); }},
      {"reductions", [&](const Tensor& a) { return max(a, 0) + mean(a, 1) + norm(a); }},
      {"softmax", [&](const Tensor& a) { return softmax(a, 0); }},
      {"rearranging",
       [&](const Tensor& a) { return slice(concat({a, transpose(a)}), 0, 5, 2 * kSize, 2); }},
  };
  const Tensor a = parameter(entries);
  for (const auto& [name, op] : ops) {
    const auto backward_peak = [&] {
      Tape tape;
      const Tensor loss = sum(op(a));
      return peak_bytes(device(), [&] { tape.gradients(loss, {a, x}, {.allow_unused = true}); });
    };
    backward_peak();  // Builds the plans.
    const size_t peak = backward_peak();
    RecordProperty(name, static_cast<int>(peak));
    EXPECT_LT(peak, 12 * kSize * sizeof(float))
        << name;  // The inputs and gradients are 7 such arrays.
  }
}

TEST_P(Scale, ASharedOperandIsNeverCopiedForEachUse) {
  const Tensor x = parameter(here(randn({1000, 64})));
  const Tensor columns = here(randn({500, 64, 1}));
  const Tensor mask = here(coo<float>({500, 1000, 1000}, {{7}, {8}, {9}}, {1}));
  const Tensor rows = here(randint(0, 1000, {100'000}));
  const Tensor row = here(ones({1, 5000}));
  const Tensor diagonal = here(identity(5000));
  const size_t peak = peak_bytes(device(), [&] {
    EXPECT_EQ(numbers(diagonal * to_csr(row) * broadcast_to(row, {5000, 5000})), Doubles(5000, 1));
    Tape tape;
    tape.gradients(sum(masked_matmul(x, transpose(x), mask)) + sum(matmul(x, columns)), {x});
    Tape pairs;
    const Tensor g = pairs.gradients(sum(pair_dot(x, x, rows, rows)), {x})[0];
    EXPECT_TRUE(
        near(g, x * unsqueeze(index_add(here(zeros({1000})), 0, rows, here(full({100'000}, 2))), 1),
             0.01));
  });
  EXPECT_LT(peak, (device().is_cpu() ? 12U : 44U) << 20);  // cuBLAS takes 32 MiB when it starts.
}

// The table has checked one thread against the reference.
TEST(Threads, AgreeWithOneThread) {
  manual_seed(5);
  const Tensor x = randn({700, 150}, DType::f64);
  const Tensor tall = randn({9000, 40}, DType::f64);
  const Tensor places = randint(0, 700, {9000});
  const auto results = [&](int threads) {
    set_num_threads(threads);
    manual_seed(6);
    const Tensor a = random_sparse({700, 700}, 150'000);
    const Tensor b = to_csr(random_sparse({700, 700}, 9000));
    const Tensor sparse = parameter(a);
    const Tensor w = parameter(x);
    Tape tape;
    Tensors out = {a + b,
                   a * b,
                   matmul(sparse, b),
                   matmul(sparse, w),
                   masked_matmul(w, transpose(w), a),
                   transpose(random_sparse({50, 60, 70}, 100'000), {2, 0, 1}),
                   reshape(a, {70, 7000}),
                   index_select(sparse, 1, slice(places, 0, 0, 300)),
                   softmax(sparse, 0),
                   max(sparse, 1),
                   prune(a, {.sparsity = 0.9}),
                   to_csr(relu(x)),
                   matmul(transpose(tall), tall),
                   matmul(w, transpose(w)),
                   matmul(slice(w, 0, 0, 20), transpose(w)),
                   sum(tall, 0),
                   sum(tall),
                   dot(reshape(tall, {-1}), reshape(tall, {-1})),
                   tall * slice(tall, 1, 3, 4) + mean(tall, 0),
                   clone(transpose(tall)),
                   index_select(w, 0, places),
                   dropout(tall, 0.3, Mode::train),
                   cast(top_k(x, 5), DType::f64),
                   cross_entropy(w, randint(0, 150, {700}))};
    Tensor loss = zeros({}, DType::f64);
    for (const Tensor& result : out) loss += mean(square(result));
    for (const Tensor& g : tape.gradients(loss, {sparse, w})) out.push_back(g);
    set_num_threads(0);
    return out;
  };
  const Tensors expected = results(1);
  const Tensors got = results(3);
  const Tensors again = results(3);
  for (size_t i = 0; i < got.size(); ++i) {
    EXPECT_TRUE(near(got[i], expected[i], 1e-12 * (1 + max(abs(expected[i])).item<double>())))
        << "result " << i;
    EXPECT_EQ(got[i].nnz(), expected[i].nnz()) << "result " << i;
    EXPECT_EQ(numbers(got[i]), numbers(again[i])) << "result " << i;
  }
}

TEST(LargeProduct, StreamsAndPrefetchesToTheSameResult) {
  constexpr int64_t kRows = 80'000;
  const Tensor order = randperm(kRows);
  const Tensor shuffle =
      coo({kRows, kRows}, reshape(concat({arange(kRows), order}), {2, kRows}), full({kRows}, 2));
  const Tensor x = randn({kRows, 64});
  EXPECT_EQ(max(abs(matmul(shuffle, x) - index_select(x, 0, order) * 2)).item<double>(), 0);
}

TEST(LargeProduct, SamplesByRowsToTheSameResult) {
  constexpr int64_t kColumns = 40'000;
  const Tensor mask =
      to_csr(concat({random_sparse({50, kColumns}, 400), random_sparse({3, kColumns}, 900)}));
  const Tensor at = to_coo(mask).indices();
  for (const auto& [dtype, tolerance] : {std::pair(DType::f32, 1e-4), {DType::f64, 1e-12}}) {
    for (const int64_t width : {16, 21, 64, 100}) {
      const Tensor x = randn({53, width}, dtype);
      const Tensor y = randn({kColumns, width}, dtype);
      const Tensor start = randn({mask.nnz()}, dtype);
      const Tensor c = mask.with_values(clone(start));
      SparseBlas<Backend::cpu>::Sddmm(false, true, 2, x, y, 0.5, c);
      const Tensor dots =
          pair_dot(x, y, squeeze(slice(at, 0, 0, 1), 0), squeeze(slice(at, 0, 1, 2), 0));
      EXPECT_TRUE(near(c.values(), 2 * dots + 0.5 * start, tolerance)) << "width " << width;
    }
  }
}

TEST_P(Scale, LongSumsKeepTheirDigits) {
  const Tensor tenths = broadcast_to(here(full({1}, 0.1)), {3'000'000});
  EXPECT_NEAR(mean(tenths).item<double>(), 0.1, 2e-6);
  const Tensor row = to_csr(reshape(tenths, {1, -1}));
  EXPECT_NEAR(mean(row, 1).item<double>(), 0.1, 2e-6);
  EXPECT_NEAR(dot(tenths, tenths).item<double>(), 30'000, 1);
}

}  // namespace
}  // namespace tulle::test
