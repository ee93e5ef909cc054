#include "tulle/ops/profiler.h"

#include <fmt/format.h>

#include <chrono>
#include <nlohmann/json.hpp>
#include <thread>

#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

OpProfile profile_of(const Profiler& profiler, const std::string& name) {
  const std::vector<OpProfile> ops = profiler.ops();
  const auto found = std::ranges::find(ops, name, &OpProfile::name);
  return found == ops.end() ? OpProfile() : *found;
}

nlohmann::json trace_of(const Profiler& profiler) {
  profiler.write_chrome_trace(scratch_path("trace.json"));
  return nlohmann::json::parse(read_file(scratch_path("trace.json")));
}

TULLE_DEVICE_SUITE(Profiling);

TEST_P(Profiling, CountsCallsAndBytesForwardAndBackward) {
  const Tensor graph = identity(100, DType::f32, device());
  const Tensor w = parameter(here(randn({100, 64})));
  const Profiler profiler(device());
  for (int step = 0; step < 3; ++step) {
    Tape tape;
    tape.gradients(sum(sin(matmul(graph, w))), {w});
  }
  std::thread([&] { sin(w); }).join();
  for (const char* name : {"matmul", "sin", "sin backward", "matmul backward", "gradients"}) {
    EXPECT_EQ(profile_of(profiler, name).calls, 3) << name;
  }
  constexpr size_t kBytes = sizeof(float) * 100 * 64;
  EXPECT_EQ(profile_of(profiler, "sin").self_bytes, 3 * kBytes);
  EXPECT_EQ(profile_of(profiler, "gradients").self_bytes, 0);
  EXPECT_GE(profile_of(profiler, "gradients").total_bytes, 6 * kBytes);
  EXPECT_GE(profiler.peak_bytes(), 3 * kBytes);
  EXPECT_NE(fmt::format("{}", profiler).find("\nmatmul backward "), std::string::npos);
}

TEST_P(Profiling, SeesInsideACapturedStep) {
  const Tensor x = here(randn({8}));
  CapturedStep step(device(), [&] { return sin(x); });
  for (int i = 0; i < 3; ++i) step();
  const Profiler profiler(device());
  for (int i = 0; i < 4; ++i) step();
  EXPECT_EQ(profile_of(profiler, "sin").calls, 4);
}

// A GPU reports a bad label only to one who waits for it, so this also shows that it waits.
TEST_P(Profiling, PassesOnADevicesError) {
  const Tensor logits = here(randn({1, 2}));
  const Tensor labels = here(tensor<int64_t>({1}, {5}));
  const Profiler profiler(device());
  EXPECT_ERROR(sin(cross_entropy(logits, labels)), "label 5");
  EXPECT_EQ(profile_of(profiler, "cross_entropy").calls, 1);
  EXPECT_NO_THROW(sin(logits));
}

TEST(Profiler, SplitsTimeBetweenAnOpAndWhatItCalls) {
  const auto pause = [](int ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); };
  const Profiler profiler(Device::cpu());
  {
    const Call outer("outer");
    pause(5);
    const Call again("outer");
    const Call inner("inner");
    pause(20);
  }
  const OpProfile outer = profile_of(profiler, "outer");
  const OpProfile inner = profile_of(profiler, "inner");
  EXPECT_EQ(outer.calls, 1);
  EXPECT_GE(outer.self_seconds, 0.005);
  EXPECT_GE(inner.self_seconds, 0.020);
  EXPECT_NEAR(outer.total_seconds, outer.self_seconds + inner.total_seconds, 1e-9);

  const nlohmann::json events = trace_of(profiler)["traceEvents"];
  ASSERT_EQ(events.size(), 3);
  EXPECT_EQ(events[2]["name"], "inner");
  EXPECT_EQ(events[2]["ph"], "X");
  EXPECT_NEAR(events[2]["dur"].get<double>(), inner.total_seconds * 1e6, 1e-3);
  EXPECT_GE(events[2]["ts"].get<double>(), events[0]["ts"].get<double>() + 5000);
}

TEST(Profiler, BoundsItsTraceAndKeepsNamesAsText) {
  constexpr std::string_view kName = "a \"b\" \\\n";
  const Profiler profiler(Device::cpu(), {.most_events = 2});
  for (int i = 0; i < 5; ++i) const Call call(kName);
  const nlohmann::json trace = trace_of(profiler);
  ASSERT_EQ(trace["traceEvents"].size(), 2);
  EXPECT_EQ(trace["traceEvents"][0]["name"].get<std::string>(), kName);
  EXPECT_EQ(trace["otherData"]["dropped_events"], 3);
  EXPECT_EQ(profiler.ops().at(0).calls, 5);
}

TEST(Profiler, RefusesMistakes) {
  EXPECT_ERROR(Profiler(Device::cuda(99)), "Profiler", "cuda:99");
  const Profiler profiler(Device::cpu());
  EXPECT_TRUE(trace_of(profiler)["traceEvents"].empty());
  EXPECT_ERROR(Profiler(Device::cpu()), "already has one");
  EXPECT_ERROR(profiler.write_chrome_trace(scratch_path("absent") / "trace.json"),
               "trace.json: cannot be written: No such file");
}

}  // namespace
}  // namespace tulle::test
