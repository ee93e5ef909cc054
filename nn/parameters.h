#pragma once

#include <optional>
#include <ranges>
#include <string>
#include <variant>
#include <vector>

#include "tulle/ops/named_tensors.h"

// What can be done with any model: a parameter, a range, variant, optional or pointer of models, or
// a struct that lists its own:
//
//   struct Net {
//     nn::GcnConv first, second;
//     TULLE_MODULE(first, second)
//   };
//
// Copies of a model share its parameters, and a parameter that appears twice counts once.
namespace tulle::nn {

/// A tensor that is moved, saved and restored with its model, and is not trained.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(const Tensor& x);

  /// A constant, which shares the buffer's memory.
  Tensor value() const;
  /// Writes in place, for all the model's copies.
  void set(const Tensor& x) const;
  /// What `assign` and an archive know it by.
  const Tensor& slot() const { return slot_; }

 private:
  Tensor slot_;
};

namespace detail {

/// What a model's `members` is given. It adds each tensor that it meets to a list.
struct Collector {
  NamedTensors& found;
  bool takes_buffers;
  std::string name = {};

  template <class Member>
  void operator()(std::string_view part, const Member& member) const {
    Collector{found, takes_buffers, name + (name.empty() ? "" : ".") + std::string(part)}.collect(
        member);
  }

  /// `names` is a list with commas.
  template <class... Members>
  void each(std::string_view names, const Members&... members) const {
    ((*this)(take_name(names), members), ...);
  }

  template <class Model>
  void collect(const Model& model) const {
    if constexpr (std::is_same_v<Model, Tensor>) {
      add(model);
    } else if constexpr (std::is_same_v<Model, Buffer>) {
      if (takes_buffers) add(model.slot());
    } else if constexpr (requires { model.members(*this); }) {
      model.members(*this);
    } else if constexpr (std::ranges::range<Model>) {
      for (size_t i = 0; const auto& element : model) (*this)(std::to_string(i++), element);
    } else if constexpr (requires { std::variant_size<Model>::value; }) {
      std::visit([&](const auto& chosen) { collect(chosen); }, model);
    } else {
      static_assert(requires { *model; }, "a struct of layers needs TULLE_MODULE(its members)");
      if (model) collect(*model);
    }
  }

  void add(const Tensor& x) const;
  static std::string_view take_name(std::string_view& names);
};

/// Keeps the first name of a tensor that has several.
NamedTensors without_repeats(const NamedTensors& named);

template <class... Models>
NamedTensors collected(bool takes_buffers, const Models&... models) {
  NamedTensors found;
  (Collector{found, takes_buffers}.collect(models), ...);
  return without_repeats(found);
}

std::vector<Tensor> without_names(const NamedTensors& named);
NamedTensors copy(const NamedTensors& state);
/// A copy of the snapshot's value for each of the state's tensors, in its type and on its device.
std::vector<Tensor> fitted_values(const NamedTensors& state, const NamedTensors& snapshot);
void restore(const NamedTensors& state, const NamedTensors& snapshot);
void copy_values(const NamedTensors& from, const NamedTensors& to);
/// Those of the state that are not `trained` get the compute type of `dtype`.
void convert(const NamedTensors& state, std::optional<Device> device, std::optional<DType> dtype,
             const NamedTensors& trained = {});

}  // namespace detail

/// What an optimiser trains.
template <class... Models>
std::vector<Tensor> parameters(const Models&... models) {
  return detail::without_names(detail::collected(false, models...));
}

/// The same, with names such as "layers.0.weight".
template <class Model>
NamedTensors named_parameters(const Model& model) {
  return detail::collected(false, model);
}

/// The parameters and the buffers.
template <class Model>
NamedTensors state(const Model& model) {
  return detail::collected(true, model);
}

/// Moves a model, for all its copies. An optimiser's state follows.
template <class Model>
void move_to(const Model& model, Device device) {
  detail::convert(state(model), device, std::nullopt);
}

/// Casts a model, for all its copies. An optimiser's state follows. Buffers stay in f32 beside half
/// parameters, since a half would round their updates away.
template <class Model>
void cast_to(const Model& model, DType dtype) {
  detail::convert(state(model), std::nullopt, dtype, named_parameters(model));
}

/// Writes one model's values over another's, in place, which a captured step need not be recorded
/// again for. The two must agree in all but their values.
template <class Model>
void copy_values(const Model& from, const Model& to) {
  detail::copy_values(state(from), state(to));
}

/// A real copy of a model's state, which training does not change.
template <class Model>
NamedTensors snapshot(const Model& model) {
  return detail::copy(state(model));
}

/// Gives a model a snapshot's values, and its patterns. Types and devices stay as they are. On a
/// mismatch it names the tensor, and changes nothing.
template <class Model>
void restore(const Model& model, const NamedTensors& snapshot) {
  detail::restore(state(model), snapshot);
}

}  // namespace tulle::nn

/// Makes a struct a model with these members, and gives it `to(device)`, which is nn::move_to.
#define TULLE_MODULE(...)                                                     \
  void members(const ::tulle::nn::detail::Collector& tulle_collector) const { \
    tulle_collector.each(#__VA_ARGS__, __VA_ARGS__);                          \
  }                                                                           \
  auto to(::tulle::Device tulle_device) const {                               \
    ::tulle::nn::move_to(*this, tulle_device);                                \
    return *this;                                                             \
  }
