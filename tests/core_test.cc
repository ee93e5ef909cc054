#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <format>
#include <sstream>
#include <thread>

#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

Tensor random_matrix(int64_t size, int64_t entries, Generator& generator) {
  return to_csr(
      coo({size, size}, generator.randint(0, size, {2, entries}), generator.randn({entries})));
}

TEST(Builders, SortAndSumWhatTheyAreGiven) {
  const Tensor b = coo<double>({2, 3}, {{1, 0, 0, 1}, {1, 2, 0, 1}}, {3, 2, 1, 4});
  EXPECT_EQ(integers(b.indices()), (Integers{0, 0, 1, 0, 2, 1}));
  EXPECT_EQ(numbers(b.values()), (Doubles{1, 2, 7}));
  EXPECT_EQ(b.sparse_dim(), 2);
  EXPECT_EQ(to_csr(b).pattern(), b.pattern());
}

TEST(Builders, KeepTheTypeOfTheIndices) {
  const Tensor a = csr({1, 3}, tensor<int32_t>({2}, {0, 1}), tensor<int32_t>({1}, {2}), ones({1}));
  for (const Tensor& x : {a, sin(a), transpose(a), a + a, matmul(a, transpose(a))}) {
    EXPECT_EQ(x.crows().dtype(), DType::i32);
    EXPECT_EQ(x.cols().dtype(), DType::i32);
  }
  EXPECT_EQ(to_coo(cast_indices(a, DType::i64)).indices().dtype(), DType::i64);
}

TEST(Views, ShareMemory) {
  const Tensor x = randn({4, 6});
  for (const Tensor& view : {transpose(x), slice(x, 1, 1, 5, 2), broadcast_to(x, {3, 4, 6}),
                             reshape(x, {2, 12}), reshape(transpose(x), {2, 3, 1, 4}), detach(x)}) {
    EXPECT_EQ(view.storage(), x.storage());
  }
  EXPECT_NE(clone(x).storage(), x.storage());
  EXPECT_NE(parameter(x).storage(), x.storage());
}

TEST(Plans, AreKeptAndReuseAnOperandsPattern) {
  Generator generator(1);
  const Tensor a = random_matrix(30, 60, generator);
  const Tensor b = random_matrix(30, 60, generator);
  for (const auto& op :
       std::vector<std::function<Tensor()>>{[&] { return transpose(a); }, [&] { return a + b; },
                                            [&] { return transpose(matmul(a, b)) * a; }}) {
    const std::weak_ptr<const Pattern> earlier = op().pattern();
    EXPECT_EQ(op().pattern(), earlier.lock());
  }
  const Tensor both = a + b;
  EXPECT_EQ((both + a).pattern(), both.pattern());
  EXPECT_EQ((both * a).pattern(), a.pattern());
  EXPECT_EQ(matmul(identity(30), a).pattern(), a.pattern());
  const Tensor symmetric = a + transpose(a);
  EXPECT_EQ(transpose(symmetric).pattern(), symmetric.pattern());
}

TEST(Plans, NeitherCycleNorChainNorPileUp) {
  Generator generator(2);
  const size_t before = memory_stats().live;
  {
    const Tensor root = random_matrix(100, 2000, generator);
    const Tensor fixed = random_matrix(100, 2000, generator);
    Tensor x = root;
    size_t settled = 0;
    for (int step = 0; step < 300; ++step) {
      x = transpose(x);
      const Tensor passing = fixed + random_matrix(100, 100, generator) +
                             slice(concat({fixed, fixed}), 0, step % 100, step % 100 + 100);
      if (step == 50) settled = memory_stats().live - before;
    }
    EXPECT_LT(memory_stats().live - before, settled * 3 / 2);
    EXPECT_LE(fixed.pattern()->plans().size(), detail::PlanCache::kMostKeyedPlans);
  }
  EXPECT_EQ(memory_stats().live, before);
}

TEST(Plans, AreBuiltSafelyByManyThreads) {
  Generator generator(3);
  const Tensor a = random_matrix(200, 3000, generator);
  const Tensor b = random_matrix(200, 3000, generator);
  const Tensor w = parameter(generator.randn({200, 8}));
  const auto gradient = [&] {
    Tape tape;
    return numbers(
        tape.gradients(sum(square(matmul(softmax(matmul(a, b) + transpose(a)), w))), {w})[0]);
  };
  std::vector<Doubles> results(16);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (Doubles& result : results) threads.emplace_back([&] { result = gradient(); });
  }
  for (const Doubles& result : results) EXPECT_EQ(result, gradient());
}

TEST(Allocator, ReusesBlocksWithinACapAndCanBeTrimmed) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "the cache is bypassed under the sanitizers";
#endif
  trim_memory();
  const float* block = empty({1000}).data<float>();
  EXPECT_EQ(empty({1000}).data<float>(), block);
  for (int64_t size = 1 << 20; size < 1 << 24; size += size / 8) {
    empty({size});
    EXPECT_LE(memory_stats().cached, std::max<size_t>(64 << 20, 2 * memory_stats().peak));
  }
  trim_memory();
  EXPECT_EQ(memory_stats().cached, 0U);
}

TEST(Printing, TheStandardLibraryGivesWhatFmtDoes) {
  const Tensor x = identity(2);
  EXPECT_EQ(std::format("{}", x), fmt::format("{}", x));
  EXPECT_EQ(std::format("{:>4} {} {} {}", x.dtype(), x.layout(), Device::cuda(1), Backend::cpu),
            " f32 csr cuda:1 cpu");
  const Profiler profiler(Device::cpu());
  EXPECT_EQ(std::format("{}", profiler), fmt::format("{}", profiler));
}

TEST(ParallelFor, CoversTheRangeOnceAndRethrows) {
  set_num_threads(3);
  std::vector<std::atomic<int>> visits(100'003);
  parallel_for(std::ssize(visits), 100, [&](int64_t begin, int64_t end) {
    EXPECT_EQ(num_threads(), 1);
    for (int64_t i = begin; i < end; ++i) ++visits[i];
  });
  EXPECT_TRUE(std::ranges::all_of(visits, [](const auto& count) { return count == 1; }));
  const auto throw_at_the_end = [](int64_t, int64_t end) {
    if (end == 1000) throw Error("from a worker");
  };
  EXPECT_ERROR(parallel_for(1000, 1, throw_at_the_end), "from a worker");
  set_num_threads(0);
}

TEST(ParallelFor, HonoursALimitOfOneThreadAlone) {
  const int usual = num_threads();
  std::thread([] {
    set_num_threads(1);
    const auto caller = std::this_thread::get_id();
    parallel_for(1 << 20, 1,
                 [&](int64_t, int64_t) { EXPECT_EQ(std::this_thread::get_id(), caller); });
  }).join();
  matmul(ones({300, 300}), ones({300, 300}));
  EXPECT_EQ(num_threads(), usual);
}

TEST(ParallelFor, RunsSeriallyAfterAFork) {
  const auto total = [] { return sum(matmul(ones({300, 300}), ones({300, 300}))).item<double>(); };
  ASSERT_EQ(total(), 27e6);
  const pid_t child = fork();
  if (child == 0) _exit(num_threads() == 1 && total() == 27e6 ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

constinit const Op<int(const Tensor&)> kWhich("which");

TEST(Registry, TriesTheExactKeyThenAnyLayoutThenListsWhatThereIs) {
  const auto gives = []<int number>() {
    return +[](CpuContext&, const Tensor&) { return number; };
  };
  register_kernel(kWhich, "Exact", Layouts{Layout::csr}, {DType::f32}, gives.operator()<1>());
  register_kernel(kWhich, "Any", kAnyLayout, kWideFloatTypes, gives.operator()<2>());
  EXPECT_EQ(dispatch(kWhich, identity(2)), 1);
  EXPECT_EQ(dispatch(kWhich, identity(2, DType::f64)), 2);
  EXPECT_EQ(dispatch(kWhich, ones({2})), 2);
  EXPECT_ERROR(dispatch(kWhich, arange(2)), "no kernel for cpu dense i64",
               "cpu any (f32, f64); cpu csr,dense (f32)");
  EXPECT_ERROR(register_kernel(kWhich, "Again", kAnyLayout, {DType::f64}, gives.operator()<3>()),
               "already has the kernel Any");
  static constinit const Op<void(const Tensor&)> kImpostor("which");
  EXPECT_ERROR(dispatch(kImpostor, ones({2})), "another signature");
}

TEST(Registry, HasTheNamedGradientKernels) {
  const std::vector<KernelInfo> kernels = registered_kernels();
  for (const std::string name :
       {"CsrDenseMatmulGrad", "CooDenseMatmulGrad", "CsrCsrMatmulGrad", "CooCooMatmulGrad",
        "CsrMaskedMatmulGrad", "CsrDenseAddmmGrad", "DotGrad"}) {
    EXPECT_NE(std::ranges::find(kernels, name, &KernelInfo::name), kernels.end()) << name;
  }
}

TEST(Printing, ShowsTheDescriptionAndTheValues) {
  EXPECT_EQ(fmt::format("{}", tensor<float>({2, 2}, {1, 2.5, -3, 1e-7})),
            "dense f32 [2, 2]\n[[1, 2.5],\n [-3, 1e-07]]");
  EXPECT_EQ(fmt::format("{}", arange(1000)), "dense i64 [1000] [0, 1, 2, ..., 997, 998, 999]");
  EXPECT_EQ(fmt::format("{}", tensor<std::complex<float>>({}, {{1, -2}})), "dense c64 [] 1-2i");
  EXPECT_EQ((std::ostringstream() << (identity(2) > 0)).str(),
            "csr bool [2, 2], 2 entries\n(0, 0) true\n(1, 1) true");
  EXPECT_EQ(fmt::format("{}", Tensor()), "undefined");
}

TEST(Devices, AreParsedFromTheirNames) {
  EXPECT_EQ(Device::parse("cpu"), Device::cpu());
  EXPECT_EQ(Device::parse("cuda"), Device::cuda(0));
  EXPECT_EQ(Device::parse("cuda:3"), Device::cuda(3));
  for (const std::string name : {"gpu", "cuda:", "cuda:-1", "cuda:1x"})
    EXPECT_ERROR(Device::parse(name), "unknown device");
  EXPECT_ERROR(ones({1}).to(Device::cuda(99)), "cuda:99 cannot be used");
}

}  // namespace
}  // namespace tulle::test
