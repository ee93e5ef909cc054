#include "tulle/io/internal/training_state.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <ranges>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tulle/core/check.h"
#include "tulle/nn/optimizer_access.h"
#include "tulle/nn/schedule_name.h"
#include "tulle/ops/create.h"

namespace tulle::io::internal {
namespace {

using optim::Optimizer;
using tulle::detail::OptimizerAccess;

constexpr std::array<std::pair<std::string_view, Tensor Optimizer::State::*>, 3> kMoments = {
    {{"mean", &Optimizer::State::mean},
     {"variance", &Optimizer::State::variance},
     {"master", &Optimizer::State::master}}};

constexpr std::string_view kOtherParts =
    "it was saved with other optimisers, generators or loss scalers";

std::string optimizer_key(int64_t index, std::string_view part) {
  return fmt::format("tulle.optimizer.{}.{}", index, part);
}
std::string parameter_key(int64_t index, std::string_view part, std::string_view name) {
  return optimizer_key(index, fmt::format("{}.{}", part, name));
}
std::string random_key(int64_t index) { return fmt::format("tulle.random.{}", index); }
std::string scaler_key(int64_t index) { return fmt::format("tulle.scaler.{}", index); }

void check_pointers(const Training& training) {
  require(!std::ranges::contains(training.optimizers, nullptr) &&
              !std::ranges::contains(training.generators, nullptr) &&
              !std::ranges::contains(training.scalers, nullptr),
          "an optimiser, a generator or a loss scaler is null");
}

std::vector<Generator*> generators_of(const Training& training) {
  std::vector<Generator*> all = {&default_generator()};
  all.append_range(training.generators);
  return all;
}

// State is filed under its parameter's name, so the order of the parameters may change.
class ParameterNames {
 public:
  explicit ParameterNames(const NamedTensors& model) {
    for (const auto& [name, tensor] : model) by_id_[tensor.id()] = name;
  }

  std::vector<std::string_view> of(const Optimizer& optimizer) const {
    std::vector<std::string_view> names;
    for (const Tensor& x : optimizer.parameters()) {
      if (!by_id_.contains(x.id()))
        fail("the optimiser's parameter {} ({}) is not in the model", names.size(), describe(x));
      names.push_back(by_id_.at(x.id()));
    }
    return names;
  }

 private:
  std::unordered_map<uint64_t, std::string_view> by_id_;
};

// A user's function is known by what it gives. It may be defined for no step beyond those taken,
// and may count its calls, so a copy is asked for a spread of those.
std::string past_factors(const Optimizer& optimizer, int64_t steps) {
  const optim::Schedule schedule = OptimizerAccess::schedule(optimizer);
  std::string text;
  for (int64_t step = steps - 1; schedule && step >= 0; step -= step / 8 + 1)
    text += fmt::format("{}{}:{:.7g}", text.empty() ? "" : " ", step, schedule(step));
  return text;
}

std::string scaler_settings(const optim::LossScaler& scaler) {
  return fmt::format("LossScaler(growth_interval = {})", scaler.options().growth_interval);
}

// Takes the parts of a saved state one by one, and notes how to put each in place.
class Resumption {
 public:
  Resumption(const Safetensors& saved, bool checks_settings)
      : metadata_(saved.metadata), checks_settings_(checks_settings) {
    for (const auto& [name, tensor] : saved.tensors) left_[name] = tensor;
  }

  void add(int64_t index, Generator* generator) {
    const auto numbers = take_numbers(random_key(index), 2, DType::i64).to_vector<int64_t>();
    actions_.emplace_back([=] { generator->reset(numbers[0], numbers[1]); });
  }

  void add(int64_t index, optim::LossScaler* scaler) {
    const auto numbers = take_numbers(scaler_key(index), 2, DType::f64).to_vector<double>();
    require(numbers[1] >= 0 && numbers[1] < 0x1p53, "a loss scaler's count is {}", numbers[1]);
    check_setting(scaler_key(index), "the loss", scaler_settings(*scaler));
    optim::LossScaler resumed = *scaler;
    resumed.set_state({numbers[0], static_cast<int64_t>(numbers[1])});
    actions_.emplace_back([=] { *scaler = resumed; });
  }

  void add(int64_t index, Optimizer* optimizer, const std::vector<std::string_view>& names) {
    const auto rates =
        take_numbers(optimizer_key(index, "lr"), optimizer->group_count(), DType::f64)
            .to_vector<double>();
    for (const auto [group, lr] : std::views::enumerate(rates)) {
      require(lr >= 0 && std::isfinite(lr), "a learning rate is {}", lr);
      actions_.emplace_back([=] { optimizer->set_lr(lr, group); });
    }
    // A file need not have the optimiser's own count, and its oldest parameter took every step.
    const std::string count_key = optimizer_key(index, "count");
    int64_t steps = left_.contains(count_key) ? take_count(count_key) : 0;
    for (const auto [i, name] : std::views::enumerate(names)) {
      Optimizer::State state = {take_count(parameter_key(index, "steps", name))};
      for (const auto& [part, member] : kMoments)
        state.*member = take(parameter_key(index, part, name));
      optimizer->check_state(i, state, name);
      check_setting(parameter_key(index, "settings", name), fmt::format("{:?}", name),
                    OptimizerAccess::settings(*optimizer, i));
      steps = std::max(steps, state.steps);
      actions_.emplace_back([=] { OptimizerAccess::adopt(*optimizer, i, state); });
    }
    check_schedule(index, *optimizer, steps);
    actions_.emplace_back([=] { OptimizerAccess::set_steps(*optimizer, steps); });
  }

  std::function<void()> finish() {
    if (!left_.empty()) fail("nothing takes {:?}; {}", left_.begin()->first, kOtherParts);
    return [actions = std::move(actions_)] {
      for (const auto& action : actions) action();
    };
  }

 private:
  Tensor take(const std::string& key) {
    const auto found = left_.extract(key);
    return found ? found.mapped() : Tensor();
  }

  Tensor take_numbers(const std::string& key, size_t count, DType dtype) {
    Tensor x = take(key);
    require(x.defined(), "there is no {:?}; {}", key, kOtherParts);
    require(!x.is_sparse() && x.dtype() == dtype && std::cmp_equal(x.numel(), count),
            "{:?} is {}, and should hold {} of {}", key, describe(x), count, dtype);
    return x;
  }

  int64_t take_count(const std::string& key) {
    const auto count = take_numbers(key, 1, DType::i64).item<int64_t>();
    require(count >= 0 && count < int64_t{1} << 62, "{:?} is {}", key, count);
    return count;
  }

  // A file need not record its settings.
  bool checks(const std::string& key) const { return checks_settings_ && metadata_.contains(key); }

  void check_setting(const std::string& key, std::string_view what, std::string_view now) const {
    if (!checks(key) || metadata_.at(key) == now) return;
    fail(
        "{} was saved with {:?}, and now has {:?}; build it as before, or set "
        "allow_other_settings",
        what, metadata_.at(key), now);
  }

  void check_schedule(int64_t index, const Optimizer& optimizer, int64_t steps) const {
    check_setting(optimizer_key(index, "schedule"),
                  fmt::format("the schedule of optimiser {}", index),
                  tulle::internal::schedule_name(OptimizerAccess::schedule(optimizer)));
    const std::string key = optimizer_key(index, "factors");
    require(!checks(key) || metadata_.at(key) == past_factors(optimizer, steps),
            "the schedule of optimiser {} gave other factors for the {} steps so far; set it as "
            "before, or set allow_other_settings",
            index, steps);
  }

  const Metadata& metadata_;
  bool checks_settings_;
  std::map<std::string, Tensor> left_;
  std::vector<std::function<void()>> actions_;
};

void add_optimizer(Safetensors& saved, int64_t index, const Optimizer& optimizer,
                   const std::vector<std::string_view>& names) {
  std::vector<double> rates(optimizer.group_count());
  for (const auto [group, lr] : std::views::enumerate(rates)) lr = optimizer.lr(group);
  saved.tensors.push_back({optimizer_key(index, "lr"), tensor({std::ssize(rates)}, rates)});
  const int64_t steps = OptimizerAccess::steps(optimizer);
  saved.tensors.push_back({optimizer_key(index, "count"), tensor<int64_t>({}, {steps})});
  saved.metadata[optimizer_key(index, "schedule")] =
      tulle::internal::schedule_name(OptimizerAccess::schedule(optimizer));
  saved.metadata[optimizer_key(index, "factors")] = past_factors(optimizer, steps);
  for (const auto [i, name] : std::views::enumerate(names)) {
    const Optimizer::State& state = OptimizerAccess::state(optimizer, i);
    saved.metadata[parameter_key(index, "settings", name)] =
        OptimizerAccess::settings(optimizer, i);
    saved.tensors.push_back(
        {parameter_key(index, "steps", name), tensor<int64_t>({}, {state.steps})});
    for (const auto& [part, member] : kMoments) {
      if ((state.*member).defined())
        saved.tensors.push_back({parameter_key(index, part, name), state.*member});
    }
  }
}

}  // namespace

Safetensors training_state(const NamedTensors& model, const Training& training) {
  check_pointers(training);
  Safetensors saved;
  for (const auto [i, generator] : std::views::enumerate(generators_of(training))) {
    saved.tensors.push_back(
        {random_key(i), tensor<int64_t>({2}, {static_cast<int64_t>(generator->seed()),
                                              static_cast<int64_t>(generator->draws())})});
  }
  const ParameterNames names(model);
  for (const auto [i, optimizer] : std::views::enumerate(training.optimizers))
    add_optimizer(saved, i, *optimizer, names.of(*optimizer));
  for (const auto [i, scaler] : std::views::enumerate(training.scalers)) {
    const auto [factor, good_steps] = scaler->state();
    saved.tensors.push_back(
        {scaler_key(i), tensor<double>({2}, {factor, static_cast<double>(good_steps)})});
    saved.metadata[scaler_key(i)] = scaler_settings(*scaler);
  }
  return saved;
}

std::function<void()> plan_resumption(const Safetensors& saved, const NamedTensors& model,
                                      const Training& training) {
  check_pointers(training);
  Resumption resumption(saved, !training.allow_other_settings);
  for (const auto [i, generator] : std::views::enumerate(generators_of(training)))
    resumption.add(i, generator);
  const ParameterNames names(model);
  for (const auto [i, optimizer] : std::views::enumerate(training.optimizers))
    resumption.add(i, optimizer, names.of(*optimizer));
  for (const auto [i, scaler] : std::views::enumerate(training.scalers)) resumption.add(i, scaler);
  return resumption.finish();
}

}  // namespace tulle::io::internal
