// Time and memory follow the job.

#include <functional>

#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

Tensor random_matrix(int64_t size, int64_t entries) {
  return to_csr(coo({size, size}, randint(0, size, {2, entries}), ones({entries})));
}

// With no trim, which would free the spares.
size_t live_bytes() { return memory_stats().live; }

TEST(PlanBytes, StayWithinAMultipleOfTheirPattern) {
  const size_t before = live_bytes();
  const Tensor a = random_matrix(2000, 60'000);
  const size_t own = live_bytes() - before;
  for (int64_t i = 0; i < 12; ++i) {
    const Tensor rows = slice(a, 0, i, 1900 + i);
    for (int64_t j = 0; j < 12; ++j) transpose(slice(rows, 1, j, 1900 + j));
  }
  EXPECT_LT(live_bytes() - before, 8 * own);
}

TEST(PlanBytes, GoWithTheirPartnerAtOnce) {
  const Tensor a = random_matrix(3000, 9000);
  matmul(a, identity(3000)) + identity(3000);  // Whatever `a` derives of itself.
  const size_t before = live_bytes();
  matmul(a, random_matrix(3000, 9000));
  a + random_matrix(3000, 30'000);
  concat({a, random_matrix(3000, 30'000)});
  EXPECT_EQ(live_bytes(), before);
}

TEST(PlanBytes, OfALargeProductAreKeptOnlyInALoopAndUntilATrim) {
  const Tensor column = to_csr(ones({1000, 1}));
  const Tensor row = to_csr(ones({1, 1000}));
  const size_t before = live_bytes();
  matmul(column, row);
  EXPECT_LT(live_bytes(), before + 100'000);
  const std::weak_ptr<const Pattern> second = matmul(column, row).pattern();
  EXPECT_EQ(matmul(column, row).pattern(), second.lock());
  EXPECT_FALSE(second.expired());
  trim_memory();
  EXPECT_LT(live_bytes(), before + 100'000);
}

TEST(HugeProduct, IsRefusedFromAnEstimate) {
  // Four blocks side by side, so that no one row of y shows the size.
  constexpr int64_t kSize = 1'500'000;
  const Tensor blocks = block_diag(Tensors(4, to_csr(ones({1, kSize / 4}))));
  EXPECT_ERROR(matmul(to_csr(ones({kSize, 4})), blocks), "out of memory", "about 2.2e+12 entries");
}

TULLE_DEVICE_SUITE(SmallGradients);

TEST_P(SmallGradients, CostTheirOwnSize) {
  constexpr int64_t kRows = 20'000;
  constexpr int64_t kUses = 200;
  const Tensor table = parameter(here(ones({kRows, 8})));
  const Tensor graph = parameter(here(identity(kRows * 8)));
  const auto rows = [&](int64_t i) { return here(tensor<int64_t>({2}, {i * 7, 3})); };
  const std::vector<std::pair<Tensor, std::function<Tensor(int64_t)>>> uses = {
      {table, [&](int64_t i) { return embedding(table, rows(i)); }},
      {table, [&](int64_t i) { return index_select(table, 0, rows(i)); }},
      {table,
       [&](int64_t i) { return gather(table, 0, broadcast_to(unsqueeze(rows(i), 1), {2, 8})); }},
      {table, [&](int64_t i) { return slice(table, 0, i, i + 4, 2); }},
      {graph, [&](int64_t i) { return index_select(graph, 0, rows(i)); }}};
  for (const auto& [whole, use] : uses) {
    Tape tape;
    Tensor loss = sum(whole);
    for (int64_t i = 0; i < kUses; ++i) loss += sum(use(i));
    const Profiler profiler(device());
    const Tensor gradient = tape.gradients(loss, {whole})[0];
    size_t allocated = 0;
    for (const OpProfile& op : profiler.ops()) allocated += op.self_bytes;
    EXPECT_LT(allocated, 10 * sizeof(float) * whole.nnz());
    EXPECT_EQ(sum(gradient).item<float>(), loss.item<float>());
  }
}

TEST_P(SmallGradients, HaveSecondDerivativesWhenJoined) {
  const Tensor places = here(tensor<int64_t>({2}, {3, 3}));
  const auto function = [&](const Tensors& x) {
    return slice(x[0], 0, 1, 3) * slice(x[0], 0, 2, 6, 2) * index_select(x[0], 0, places) *
           index_select(x[0], 0, places - 1);
  };
  const GradcheckResult result = gradcheck(function, {here(randn({24}, DType::f64))});
  EXPECT_TRUE(result) << result.failure;
}

}  // namespace
}  // namespace tulle::test
