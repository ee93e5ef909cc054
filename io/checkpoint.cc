#include "tulle/io/checkpoint.h"

#include <algorithm>
#include <map>

#include "tulle/core/check.h"
#include "tulle/io/internal/errors.h"
#include "tulle/ops/create.h"

namespace tulle::io {
namespace {

using internal::refuse;
using optim::Optimizer;
using Path = std::filesystem::path;

constexpr std::string_view kReserved = "tulle.";
constexpr const char* kVersionKey = "tulle.checkpoint";
constexpr const char* kVersion = "1";

constexpr std::array<std::pair<std::string_view, Tensor Optimizer::State::*>, 3> kMoments = {
    {{"mean", &Optimizer::State::mean},
     {"variance", &Optimizer::State::variance},
     {"master", &Optimizer::State::master}}};

std::string optimizer_key(size_t index, std::string_view part) {
  return fmt::format("tulle.optimizer.{}.{}", index, part);
}
std::string random_key(size_t index) { return fmt::format("tulle.random.{}", index); }

std::vector<Generator*> generators_of(const Training& training) {
  require(std::ranges::count(training.optimizers, nullptr) +
                  std::ranges::count(training.generators, nullptr) ==
              0,
          "an optimiser or a generator is null");
  std::vector<Generator*> all = {&default_generator()};
  all.insert(all.end(), training.generators.begin(), training.generators.end());
  return all;
}

// State is filed under its parameter's name, so the order of the parameters may change.
std::vector<std::string> names_of(const Optimizer& optimizer, const NamedTensors& state) {
  std::map<uint64_t, std::string> by_id;
  for (const auto& [name, tensor] : state) by_id[tensor.id()] = name;
  std::vector<std::string> names;
  for (const Tensor& x : optimizer.parameters()) {
    if (!by_id.contains(x.id()))
      fail("the optimiser's parameter {} ({}) is not in the model", names.size(), describe(x));
    names.push_back(by_id[x.id()]);
  }
  return names;
}

Metadata user_metadata(const Path& path, Metadata metadata) {
  const auto version = metadata.find(kVersionKey);
  if (version == metadata.end())
    refuse("{}: this is not a Tulle checkpoint; read_safetensors gives its tensors", path.string());
  if (version->second != kVersion) {
    refuse("{}: the checkpoint has format {:?}, and this Tulle reads up to {}", path.string(),
           version->second, kVersion);
  }
  std::erase_if(metadata, [](const auto& item) { return item.first.starts_with(kReserved); });
  return metadata;
}

// Checks the file's training state, and gives the steps that put it in place, which cannot fail.
std::vector<std::function<void()>> plan_resumption(std::map<std::string, Tensor> saved,
                                                   const NamedTensors& state,
                                                   const Training& training) {
  const auto take = [&](const std::string& key) {
    const auto found = saved.extract(key);
    return found ? found.mapped() : Tensor();
  };
  const auto take_numbers = [&](const std::string& key, size_t count, DType dtype) {
    Tensor x = take(key);
    require(x.defined(), "there is no {:?}; it was saved with other optimisers or generators", key);
    require(!x.is_sparse() && x.dtype() == dtype && std::cmp_equal(x.numel(), count),
            "{:?} is {}, and should hold {} of {}", key, describe(x), count, dtype);
    return x;
  };
  std::vector<std::function<void()>> steps;
  for (size_t i = 0; Generator* generator : generators_of(training)) {
    const auto numbers = take_numbers(random_key(i++), 2, DType::i64).to_vector<int64_t>();
    steps.emplace_back([=] { generator->reset(numbers[0], numbers[1]); });
  }
  for (size_t index = 0; index < training.optimizers.size(); ++index) {
    Optimizer* optimizer = training.optimizers[index];
    const auto rates =
        take_numbers(optimizer_key(index, "lr"), optimizer->group_count(), DType::f64)
            .to_vector<double>();
    for (size_t group = 0; group < rates.size(); ++group) {
      require(rates[group] >= 0, "a learning rate is {}", rates[group]);
      steps.emplace_back([=, lr = rates[group]] { optimizer->set_lr(lr, group); });
    }
    for (size_t i = 0; const std::string& name : names_of(*optimizer, state)) {
      Optimizer::State kept = {
          take_numbers(optimizer_key(index, "steps." + name), 1, DType::i64).item<int64_t>()};
      for (const auto& [part, member] : kMoments)
        kept.*member = take(optimizer_key(index, fmt::format("{}.{}", part, name)));
      optimizer->check_state(i, kept, name);
      steps.emplace_back([=, place = i++] { optimizer->set_state(place, kept); });
    }
  }
  if (!saved.empty())
    fail("nothing takes {:?}; it was saved with other optimisers or generators",
         saved.begin()->first);
  return steps;
}

}  // namespace

void detail::save_checkpoint(const Path& path, const NamedTensors& state, const Training& training,
                             const Metadata& metadata) {
  const Call call("save_checkpoint");
  const auto check_name = [](const std::string& name) {
    require(!name.starts_with(kReserved), "the name {:?} is reserved", name);
  };
  for (const auto& [key, text] : metadata) check_name(key);
  for (const auto& [name, tensor] : state) check_name(name);
  NamedTensors tensors = state;
  for (size_t i = 0; const Generator* generator : generators_of(training)) {
    tensors.push_back(
        {random_key(i++), tensor<int64_t>({2}, {static_cast<int64_t>(generator->seed()),
                                                static_cast<int64_t>(generator->draws())})});
  }
  for (size_t index = 0; index < training.optimizers.size(); ++index) {
    const Optimizer& optimizer = *training.optimizers[index];
    std::vector<double> rates(optimizer.group_count());
    for (size_t group = 0; group < rates.size(); ++group) rates[group] = optimizer.lr(group);
    tensors.push_back({optimizer_key(index, "lr"), tensor({std::ssize(rates)}, rates)});
    for (size_t i = 0; const std::string& name : names_of(optimizer, state)) {
      const Optimizer::State& kept = optimizer.state(i++);
      tensors.push_back({optimizer_key(index, "steps." + name), tensor<int64_t>({}, {kept.steps})});
      for (const auto& [part, member] : kMoments) {
        if ((kept.*member).defined())
          tensors.push_back({optimizer_key(index, fmt::format("{}.{}", part, name)), kept.*member});
      }
    }
  }
  Metadata all = metadata;
  all[kVersionKey] = kVersion;
  write_safetensors(path, tensors, all);
}

Metadata detail::load_checkpoint(const Path& path, const NamedTensors& state,
                                 const Training* training) {
  const Safetensors file = read_safetensors(path);
  Metadata metadata = user_metadata(path, file.metadata);
  NamedTensors of_model;
  std::map<std::string, Tensor> of_training;
  for (const NamedTensor& item : file.tensors) {
    if (item.name.starts_with(kReserved)) {
      of_training[item.name] = item.tensor;
    } else {
      of_model.push_back(item);
    }
  }
  internal::within(path.string(), [&] {
    // A model that does not fit is the likelier mistake, so it is named first.
    const std::vector<Tensor> values = nn::detail::fitted_values(state, of_model);
    const auto steps = training ? plan_resumption(std::move(of_training), state, *training)
                                : std::vector<std::function<void()>>();
    for (size_t i = 0; i < state.size(); ++i) state[i].tensor.rebind(values[i]);
    for (const auto& step : steps) step();
  });
  return metadata;
}

Metadata read_checkpoint_metadata(const Path& path) {
  return user_metadata(path, read_safetensors_metadata(path));
}

}  // namespace tulle::io
