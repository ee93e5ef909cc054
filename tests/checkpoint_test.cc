#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <thread>
#include <tuple>
#include <utility>

#include "tests/checkpoint_format_1.h"
#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

TULLE_DEVICE_SUITE(Checkpoints);

struct Net {
  nn::Embedding table{9, 6};
  nn::SparseLinear hidden{6, 5, 0.5};
  nn::BatchNorm norm{5};
  std::optional<nn::Linear> head = nn::Linear(5, 2);
  TULLE_MODULE(table, hidden, norm, head)
};

// It uses each thing that a checkpoint must keep.
struct Trainer {
  Trainer(Device device, DType dtype) : device(device) {
    nn::cast_to(net.to(device), dtype);
    adam.set_schedule(optim::cosine_decay(20));
  }

  void step() {
    const Tensor ids = batches.randint(0, 9, {4}, device);
    Tape tape;
    const Tensor hidden =
        dropout(net.norm(net.hidden(net.table(ids)), Mode::train), 0.25, Mode::train);
    const Tensors g =
        tape.gradients(sum(square(net.head ? (*net.head)(hidden) : hidden)), nn::parameters(net));
    sgd.step({g[0]});
    adam.step({g.begin() + 1, g.end()});
    sgd.set_lr(sgd.lr() * 0.9);
    nn::prune_and_regrow(net.hidden.weight, 0.2);
  }

  io::Training training() { return {{&sgd, &adam}, {&batches}}; }

  Doubles everything() const {
    Tensors parts;
    for (const auto& [name, tensor] : nn::state(net))
      parts.push_back(reshape(cast(to_dense(tensor), DType::f32), {-1}));
    return numbers(concat(parts));
  }

  Device device;
  Net net;
  Generator batches{3};
  optim::Sgd sgd{nn::parameters(net.table), {.lr = 0.01, .momentum = 0.9}};
  optim::AdamW adam{nn::parameters(net.hidden, net.norm, net.head), {.lr = 0.01}};
};

TEST_P(Checkpoints, AResumedRunEndsOnTheSameBits) {
  const auto path = scratch_path("run.safetensors");
  for (const DType dtype : {DType::f32, DType::bf16}) {
    Trainer whole(device(), dtype);
    for (int step = 0; step < 12; ++step) {
      if (step == 5) io::save_checkpoint(path, whole.net, whole.training(), {{"step", "5"}});
      whole.step();
    }
    Trainer resumed(device(), dtype);
    resumed.step();
    EXPECT_EQ(io::resume_from_checkpoint(path, resumed.net, resumed.training()),
              (io::Metadata{{"step", "5"}}));
    for (int step = 5; step < 12; ++step) resumed.step();
    EXPECT_EQ(resumed.everything(), whole.everything());
  }
}

TEST(Checkpoint, AMismatchNamesTheTensorAndChangesNothing) {
  const auto path = scratch_path("run.safetensors");
  Trainer saved({}, DType::f32);
  saved.step();
  io::save_checkpoint(path, saved.net, saved.training());
  Trainer other({}, DType::f32);
  const Doubles before = other.everything();
  const uint64_t draws = default_generator().draws();
  optim::Adam wrong(nn::parameters(other.net.table));
  EXPECT_ERROR(
      io::resume_from_checkpoint(path, other.net, {{&wrong, &other.adam}, {&other.batches}}),
      "run.safetensors: ", "\"table.weight\"", "another kind");
  EXPECT_ERROR(io::resume_from_checkpoint(path, other.net, {{&other.sgd}, {&other.batches}}),
               "nothing takes \"tulle.optimizer.1");
  EXPECT_EQ(other.everything(), before);
  EXPECT_EQ(default_generator().draws(), draws);

  EXPECT_ERROR(io::load_checkpoint(path, Net{.head = nn::Linear(5, 3)}),
               "\"head.weight\" is dense f32 [5, 3]", "[5, 2]");
  EXPECT_ERROR(io::load_checkpoint(path, Net{.head = {}}), "the model has no \"head.bias\"");
  EXPECT_ERROR(io::save_checkpoint(path, other.net.norm, other.training()), "is not in the model");
  EXPECT_ERROR(io::save_checkpoint(path, other.net, {}, {{"tulle.x", ""}}), "reserved");
  io::write_safetensors(path, {}, {{"tulle.checkpoint", "2"}});
  EXPECT_ERROR(io::read_checkpoint_metadata(path), "format \"2\"");
  io::write_safetensors(path, {});
  EXPECT_ERROR(io::load_checkpoint(path, other.net), "not a Tulle checkpoint");
}

TEST(Checkpoint, OtherSettingsAreRefusedUnlessAllowed) {
  const auto path = scratch_path("run.safetensors");
  const Tensors model = {parameter(ones({2})), parameter(ones({2}))};
  const auto resume = [&](optim::Optimizer&& other, bool allows = false) {
    io::resume_from_checkpoint(path, model,
                               {.optimizers = {&other}, .allow_other_settings = allows});
  };
  const auto save = [&](optim::Optimizer&& optimizer) {
    optimizer.step({ones({2}), ones({2})});
    io::save_checkpoint(path, model, {{&optimizer}});
  };
  save(optim::Adam(model, {.weight_decay = 0.01}));
  EXPECT_ERROR(resume(optim::AdamW(model)), "\"0\" was saved with \"Adam(", "now has \"AdamW(");
  EXPECT_ERROR(resume(optim::Adam(model, {.eps = 0.5, .weight_decay = 0.01})), "eps = 0.5");
  EXPECT_ERROR(resume(optim::Adam(model)), "weight_decay = 0)");
  EXPECT_NO_THROW(resume(optim::Adam(model), /*allows=*/true));
  save(optim::Sgd(model, {.momentum = 0.5}));
  EXPECT_ERROR(resume(optim::Sgd(model, {.momentum = 0.5, .nesterov = true})), "nesterov");
  EXPECT_ERROR(resume(optim::Sgd(model, {.momentum = 0.5, .used_rows_only = true})), "used_rows");

  const auto in_groups = [&](size_t first) {
    optim::Sgd sgd({model[first]}, {.lr = 1});
    sgd.add_group({model[1 - first]}, {.lr = 2});
    return sgd;
  };
  save(in_groups(0));
  EXPECT_ERROR(resume(in_groups(1)), "in group 1", "in group 0");
}

TEST(Checkpoint, AnotherScheduleIsRefused) {
  const auto path = scratch_path("run.safetensors");
  const Tensors model = {parameter(zeros({})), parameter(zeros({}))};
  const auto run = [&](const optim::Schedule& saved, const optim::Schedule& resumed) {
    optim::Sgd first({model[0]}, {.lr = 1});
    first.set_schedule(saved);
    for (int i = 0; i < 3; ++i) first.step({ones({})});
    first.add_group({model[1]}, {.lr = 1});
    io::save_checkpoint(path, model, {{&first}});
    optim::Sgd second({model[0]});
    second.add_group({model[1]}, {});
    second.set_schedule(resumed);
    io::resume_from_checkpoint(path, model, {{&second}});
    return second;
  };
  const auto table = [](const Doubles& factors) {
    return [=](int64_t step) { return factors.at(step); };
  };
  EXPECT_ERROR(run(optim::step_decay(9, 0.5), {}), "step_decay(9, 0.5)", "no schedule");
  EXPECT_ERROR(run({}, table({1, 1, 1})), "no schedule", "a function");
  EXPECT_ERROR(
      run(optim::warm_up(5, optim::cosine_decay(7)), optim::warm_up(5, optim::cosine_decay(8))),
      "warm_up(5, cosine_decay(8, 0))");
  EXPECT_ERROR(run(table({1, 2, 3}), table({1, 5, 3})), "other factors for the 3 steps");
  run(table({1, 2, 3}), table({1, 2, 3, 4})).step({ones({}), ones({})});
  EXPECT_EQ(model[1].item<double>(), -4);
}

TEST(Checkpoint, KeepsALossScaler) {
  const auto path = scratch_path("run.safetensors");
  const Tensor model = parameter(ones({1}));
  optim::LossScaler saved;
  saved.set_state({64, 7});
  io::save_checkpoint(path, model, {.scalers = {&saved}});
  optim::LossScaler resumed({.growth_interval = 3});
  EXPECT_ERROR(io::resume_from_checkpoint(path, model, {}), "nothing takes \"tulle.scaler.0");
  EXPECT_ERROR(io::resume_from_checkpoint(path, model, {.scalers = {&resumed}}), "interval = 3");
  resumed = optim::LossScaler();
  io::resume_from_checkpoint(path, model, {.scalers = {&resumed}});
  EXPECT_EQ(resumed.state().factor, 64);
  EXPECT_EQ(resumed.state().good_steps, 7);
}

TEST_P(Checkpoints, AnOverflowThrowsAndChangesNothing) {
  const auto path = scratch_path("run.safetensors");
  const auto model_of = [&](double value, DType dtype) {
    return Tensors{parameter(here(full({2}, value > 1 ? 3 : 1, dtype))),
                   parameter(here(identity(2, dtype) * -value))};
  };
  for (const auto& [value, wide, narrow] : {std::tuple(7e4, DType::f64, DType::f16),
                                            {1e39, DType::f64, DType::bf16},
                                            {1e39, DType::c128, DType::c64}}) {
    const Tensors large = model_of(value, wide);
    const Tensors small = model_of(1, narrow);
    io::save_checkpoint(path, large);
    EXPECT_ERROR(io::load_checkpoint(path, small), "\"1\" holds a value that would overflow");
    EXPECT_ERROR(nn::restore(small, nn::snapshot(large)), "would overflow");
    EXPECT_EQ(sum(small[0] == 1).item<int>(), 2);
  }

  const Tensor weight = parameter(here(ones({1}, DType::f64)));
  optim::Adam adam({weight});
  adam.step({full_like(weight, 1e25)});
  io::save_checkpoint(path, weight, {{&adam}});
  nn::cast_to(weight, DType::f32);
  EXPECT_ERROR(io::resume_from_checkpoint(path, weight, {{&adam}}), "would overflow f32");
}

// Another run: a process that does `first` at once, and `last` when it is told to finish.
class OtherRun {
 public:
  using Part = std::function<bool()>;

  OtherRun(const Part& first, const Part& last) : pid_(fork()) {
    if (pid_ != 0) {
      waitpid(pid_, nullptr, WUNTRACED);
      return;
    }
    try {
      const bool held = first();
      std::raise(SIGSTOP);
      std::_Exit(held && last() ? 0 : 1);
    } catch (const Error&) {
      std::_Exit(1);
    }
  }

  /// Whether both parts held.
  bool finish() const {
    int status = -1;
    kill(pid_, SIGCONT);
    waitpid(pid_, &status, 0);
    return status == 0;
  }

 private:
  pid_t pid_;
};

class TwoRuns : public testing::Test {
 protected:
  std::filesystem::path path = scratch_path("run.safetensors");
  Tensor model = parameter(ones({2}));
  OtherRun::Part waits = [] { return true; };
  OtherRun::Part saves = [this] {
    // A file's time lags the clock by up to a tick.
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    io::save_checkpoint(path, model);
    return true;
  };
  OtherRun::Part loads = [this] { return io::load_checkpoint(path, model).empty(); };
  OtherRun::Part is_late = [this] {
    return static_cast<bool>(throws(saves, {"another run has saved"}));
  };
};

TEST_F(TwoRuns, TheSecondIsRefusedWhileTheFirstLives) {
  const OtherRun first(saves, saves);
  const auto link = scratch_path("link");
  std::filesystem::create_symlink("run.safetensors", link);
  EXPECT_ERROR(io::save_checkpoint(path, model), "another run is using");
  EXPECT_ERROR(io::claim_checkpoint(link), "another run is using");
  EXPECT_NO_THROW(io::load_checkpoint(path, model));
  EXPECT_NO_THROW(io::save_checkpoint(scratch_path("beside.safetensors"), model));
  EXPECT_TRUE(first.finish());
}

TEST_F(TwoRuns, ASaveThatThisRunHasNotSeenIsKept) {
  const OtherRun slow(waits, is_late);
  EXPECT_TRUE(OtherRun(saves, waits).finish());
  EXPECT_TRUE(slow.finish());

  const OtherRun resumed(loads, is_late);
  EXPECT_TRUE(OtherRun(loads, saves).finish());
  EXPECT_TRUE(resumed.finish());

  EXPECT_TRUE(is_late());
  EXPECT_TRUE(loads() && saves());
}

TEST_F(TwoRuns, OneProgramMayRunAgainAndRotateItsFiles) {
  EXPECT_TRUE(OtherRun(saves, saves).finish());
  EXPECT_TRUE(OtherRun(saves, saves).finish());
  std::filesystem::remove(path);
  for (int i = 0; i < 2; ++i) {
    saves();
    io::save_checkpoint(scratch_path("next"), model);
    std::filesystem::rename(scratch_path("next"), path);
  }
}

TEST(Checkpoint, ASaveThatRunsOutOfRoomOrIsKilledLeavesTheLastOne) {
  const auto path = scratch_path("model.safetensors");
  const nn::Linear model(100, 100);
  io::save_checkpoint(path, model, {}, {{"step", "1"}});
  const std::string good = read_file(path);
  const auto save_within_4_kib = [&](void (*on_full)(int)) {
    std::signal(SIGXFSZ, on_full);
    const rlimit limit = {4096, 4096};
    setrlimit(RLIMIT_FSIZE, &limit);
    std::_Exit(throws([&] { io::save_checkpoint(path, model); }, {"cannot be written"}) ? 0 : 1);
  };
  EXPECT_EXIT(save_within_4_kib(SIG_IGN), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(save_within_4_kib([](int) { std::raise(SIGKILL); }), testing::KilledBySignal(SIGKILL),
              "");
  EXPECT_EQ(read_file(path), good);
}

TEST(Checkpoint, Format1StillOpensWhole) {
  const auto path = write_file("old.safetensors", checkpoint_format_1());
  const Tensors model = {parameter(zeros({2}, DType::bf16)), parameter(identity(2))};
  optim::Adam adam(model);
  EXPECT_EQ(io::resume_from_checkpoint(path, model, {{&adam}}), (io::Metadata{{"note", "kept"}}));
  EXPECT_EQ(numbers(model[0]), (Doubles{0.5, 1.5}));
  EXPECT_TRUE(near(model[1], tensor<float>({2, 2}, {0, 2.5, 0, 0}), 0));
  EXPECT_EQ(adam.lr(), 0.5);
  EXPECT_EQ(adam.state(1).steps, 1);
  EXPECT_EQ(numbers(adam.state(0).master), (Doubles{0x1.fffffcp-2, 1.5}));
  EXPECT_EQ(numbers(adam.state(1).mean), Doubles{2});
  EXPECT_EQ(numbers(adam.state(1).variance), Doubles{8});
  EXPECT_EQ(std::pair(default_generator().seed(), default_generator().draws()),
            (std::pair<uint64_t, uint64_t>(7, 3)));
}

}  // namespace
}  // namespace tulle::test
