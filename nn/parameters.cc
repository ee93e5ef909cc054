#include "tulle/nn/parameters.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_set>

#include "tulle/core/check.h"
#include "tulle/core/lineage.h"
#include "tulle/core/pattern.h"
#include "tulle/nn/overflow.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/internal/updates.h"

namespace tulle::nn {

using namespace tulle::internal;

Buffer::Buffer(const Tensor& x) : slot_(parameter(x)) {}

Tensor Buffer::value() const { return detach(slot_); }

void Buffer::set(const Tensor& x) const {
  const Call call("Buffer::set", {{"buffer", slot_}, {"x", x}});
  require(!x.is_sparse() && !slot_.is_sparse() && x.shape() == slot_.shape(),
          "a dense tensor of the buffer's shape is needed");
  updates::overwrite(slot_, x);
}

}  // namespace tulle::nn

namespace tulle::nn::detail {

std::string_view Collector::take_name(std::string_view& names) {
  names.remove_prefix(names.find_first_not_of(", "));
  const std::string_view first = names.substr(0, names.find_first_of(", "));
  names.remove_prefix(first.size());
  return first;
}

void Collector::add(const Tensor& x) const {
  if (!x.defined()) return;  // Such as the bias of a layer that has none.
  const Call call("parameters", {{"x", x}});
  require(x.is_parameter(), "\"{}\" is not a parameter; make it with parameter(x)", name);
  x.lineage()->offer_name(name);
  found.push_back({name, x});
}

NamedTensors without_repeats(const NamedTensors& named) {
  std::unordered_set<uint64_t> seen;
  NamedTensors distinct;
  for (const NamedTensor& item : named) {
    if (seen.insert(item.tensor.id()).second) distinct.push_back(item);
  }
  return distinct;
}

std::vector<Tensor> without_names(const NamedTensors& named) {
  return named | std::views::transform(&NamedTensor::tensor) | std::ranges::to<std::vector>();
}

NamedTensors copy(const NamedTensors& state) {
  NamedTensors copies;
  for (const auto& [name, tensor] : state) copies.push_back({name, clone(detach(tensor))});
  return copies;
}

std::vector<Tensor> fitted_values(const NamedTensors& state, const NamedTensors& snapshot) {
  std::map<std::string_view, Tensor> unused;
  for (const auto& [name, tensor] : snapshot) unused[name] = tensor;
  std::vector<Tensor> values;
  for (const auto& [name, tensor] : state) {
    const auto saved = unused.extract(name);
    require(!saved.empty(), "there is no saved value for \"{}\"", name);
    const Tensor& value = saved.mapped();
    require(value.shape() == tensor.shape() && value.layout() == tensor.layout() &&
                value.sparse_dim() == tensor.sparse_dim() &&
                is_complex(value.dtype()) == is_complex(tensor.dtype()),
            "\"{}\" is {}, and its saved value is {}", name, describe(tensor), describe(value));
    values.push_back(clone(cast_in_range(value, tensor.dtype(), name).to(tensor.device())));
  }
  if (!unused.empty()) fail("the model has no \"{}\"", unused.begin()->first);
  return values;
}

void restore(const NamedTensors& state, const NamedTensors& snapshot) {
  const Call call("restore");
  const std::vector<Tensor> values = fitted_values(state, snapshot);
  for (size_t i = 0; i < values.size(); ++i) state[i].tensor.rebind(values[i]);
}

void copy_values(const NamedTensors& from, const NamedTensors& to) {
  const Call call("copy_values");
  require(std::ranges::equal(from, to, {}, &NamedTensor::name, &NamedTensor::name),
          "the models have different members");
  for (size_t i = 0; i < to.size(); ++i) {
    const Tensor& source = from[i].tensor;
    const Tensor& target = to[i].tensor;
    require(describe(source) == describe(target), "{:?} is {} in one model, and {} in the other",
            to[i].name, describe(source), describe(target));
    require(!source.is_sparse() || same_entries(*source.pattern(), *target.pattern()),
            "the patterns of {:?} differ; use snapshot and restore", to[i].name);
  }
  for (const auto& [source, target] : std::views::zip(from, to)) {
    if (source.tensor.storage() != target.tensor.storage())
      updates::overwrite(target.tensor, source.tensor);
  }
}

void convert(const NamedTensors& state, std::optional<Device> device, std::optional<DType> dtype,
             const NamedTensors& trained) {
  const Call call(device ? "move_to" : "cast_to");
  require(!dtype || is_inexact(*dtype), "a model needs a float or complex type");
  std::unordered_set<uint64_t> is_trained;
  for (const auto& [name, slot] : trained) is_trained.insert(slot.id());
  std::vector<Tensor> values;  // All are made first, so that a failure changes nothing.
  for (const auto& [name, slot] : state) {
    DType wanted = slot.dtype();
    if (dtype) wanted = is_trained.contains(slot.id()) ? *dtype : compute_type(*dtype);
    values.push_back(cast(detach(slot), wanted).to(device.value_or(slot.device())));
  }
  for (const auto& [slot, value] : std::views::zip(state, values)) {
    if (value.storage() != slot.tensor.storage()) slot.tensor.rebind(value);
  }
}

}  // namespace tulle::nn::detail
