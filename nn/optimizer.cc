#include "tulle/nn/optimizer.h"

#include <cmath>
#include <unordered_map>

#include "tulle/autograd/tape.h"
#include "tulle/core/check.h"
#include "tulle/core/pattern.h"
#include "tulle/ops/compare.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/create.h"
#include "tulle/ops/indexing.h"
#include "tulle/ops/internal/updates.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/sparse.h"

namespace tulle::optim {

using namespace tulle::internal;

namespace {

bool has_mean(UpdateRule rule) { return rule != UpdateRule::plain; }
bool has_variance(UpdateRule rule) { return rule == UpdateRule::adam; }

bool is_row_sparse(const Tensor& gradient, const Tensor& weight) {
  return !weight.is_sparse() && gradient.sparse_dim() == 1;
}

void check_gradient(size_t index, const Tensor& weight, const Tensor& gradient) {
  const bool fits =
      gradient.defined() && gradient.shape() == weight.shape() &&
      gradient.dtype() == weight.dtype() && gradient.device() == weight.device() &&
      (gradient.sparse_dim() == weight.sparse_dim() || is_row_sparse(gradient, weight));
  if (!fits)
    fail("parameter {} is {}, and its gradient is {}", index, describe(weight), describe(gradient));
  require(!weight.is_sparse() || same_entries(*weight.pattern(), *gradient.pattern()),
          "the gradient of parameter {} is not on its pattern", index);
}

// State for `weight`, which may have been moved, cast or given another pattern since the last step.
Tensor fitted(const Tensor& state, const Tensor& weight) {
  const DType dtype = compute_type(weight.dtype());
  if (!state.defined())
    return weight.with_stored_values(zeros(weight.stored_values().shape(), dtype, weight.device()));
  const Tensor moved = cast(state, dtype).to(weight.device());
  if (!weight.is_sparse()) return to_dense(moved);
  return moved.is_sparse() && moved.pattern() == weight.pattern() ? moved : mask_as(moved, weight);
}

// The values of a parameter, and of its state, that one gradient touches: all, or some rows.
class Touched {
 public:
  Touched(const Tensor& gradient, const Tensor& weight) {
    if (is_row_sparse(gradient, weight)) rows_ = cast(squeeze(gradient.indices(), 0), DType::i64);
  }

  Tensor of(const Tensor& x) const {
    if (!x.defined()) return x;
    return rows_.defined() ? index_select(x, 0, rows_) : x.stored_values();
  }

  void write_back(const Tensor& x, const Tensor& values) const {
    if (!x.defined() || x.storage() == values.storage()) return;
    rows_.defined() ? updates::overwrite_rows(x, rows_, values) : updates::overwrite(x, values);
  }

 private:
  Tensor rows_;
};

// Where the f32 copy of a half weight no longer rounds to it, the weight was set by hand.
Tensor with_master_precision(const Tensor& weight, const Tensor& master) {
  return master.defined()
             ? where(cast(master, weight.dtype()) == weight, master, cast(weight, DType::f32))
             : weight;
}

}  // namespace

struct Optimizer::Shared {
  // Counts a step of one parameter, and gives its numbers.
  OptimizerStep advance(size_t index) {
    const Group& group = groups[group_of[index]];
    const double lr = group.lr * (schedule ? schedule(states[index].steps) : 1);
    require(lr >= 0, "the schedule gives a learning rate of {} for step {}", lr,
            states[index].steps);
    const auto steps = static_cast<double>(++states[index].steps);
    const bool is_adam = group.rule == UpdateRule::adam;
    return {.rule = group.rule,
            .step_size = is_adam ? lr / (1 - std::pow(group.beta1, steps)) : lr,
            .deviation_scale = 1 / std::sqrt(1 - std::pow(group.beta2, steps)),
            .beta1 = group.beta1,
            .beta2 = group.beta2,
            .eps = group.eps,
            .penalty = group.penalty,
            .shrink = 1 - lr * group.decay};
  }

  UpdateRule rule_of(size_t index) const { return groups[group_of[index]].rule; }

  std::vector<Group> groups;
  Schedule schedule;
  // One of each for a parameter.
  std::vector<Tensor> parameters;
  std::vector<size_t> group_of;
  std::vector<State> states;
};

Optimizer::Optimizer() : shared_(std::make_shared<Shared>()) {}

const std::vector<Tensor>& Optimizer::parameters() const { return shared_->parameters; }

void Optimizer::add(const std::vector<Tensor>& parameters, const Group& group) {
  Capture::forbid("set up an optimiser");
  require(group.lr >= 0 && group.eps >= 0 && group.penalty >= 0 && group.decay >= 0,
          "lr, eps and weight_decay are {}, {} and {}; none may be negative", group.lr, group.eps,
          group.penalty + group.decay);
  std::vector<Tensor> all = shared_->parameters;
  std::unordered_map<uint64_t, size_t> places;
  for (const Tensor& x : all) places.emplace(x.id(), places.size());
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Tensor& x = parameters[i];
    require(x.is_parameter(), "tensor {} is not a parameter; make it with parameter(x)", i);
    const auto [place, is_new] = places.emplace(x.id(), all.size());
    require(place->second >= shared_->parameters.size(), "parameter {} is already in another group",
            i);
    if (is_new) all.push_back(x);
  }
  shared_->group_of.resize(all.size(), shared_->groups.size());
  shared_->states.resize(all.size());
  shared_->parameters = std::move(all);
  shared_->groups.push_back(group);
  Capture::next_generation();
}

void Optimizer::step(const std::vector<Tensor>& gradients) {
  const Call call("step");
  const std::vector<Tensor>& weights = shared_->parameters;
  require(gradients.size() == weights.size(), "there are {} parameters, and {} gradients",
          weights.size(), gradients.size());
  for (size_t i = 0; i < weights.size(); ++i) check_gradient(i, weights[i], gradients[i]);

  const NoTape not_part_of_the_model;
  std::vector<Touched> touched;
  std::vector<Update> all;
  for (size_t i = 0; i < weights.size(); ++i) {
    const Tensor& weight = weights[i];
    State& state = shared_->states[i];
    if (has_mean(shared_->rule_of(i))) state.mean = fitted(state.mean, weight);
    if (has_variance(shared_->rule_of(i))) state.variance = fitted(state.variance, weight);
    state.master = is_half(weight.dtype()) ? fitted(state.master, weight) : Tensor();
    const Touched& part = touched.emplace_back(gradients[i], weight);
    all.push_back({with_master_precision(part.of(weight), part.of(state.master)),
                   part.of(state.mean),
                   part.of(state.variance),
                   cast(gradients[i].stored_values(), compute_type(weight.dtype())),
                   {}});
  }
  for (size_t i = 0; i < all.size(); ++i) {
    all[i].step = Capture::fresh([shared = shared_, i] { return shared->advance(i); });
  }
  updates::step(all);
  for (size_t i = 0; i < all.size(); ++i) {
    const State& state = shared_->states[i];
    touched[i].write_back(weights[i], all[i].weight);
    touched[i].write_back(state.master, all[i].weight);
    touched[i].write_back(state.mean, all[i].mean);
    touched[i].write_back(state.variance, all[i].variance);
  }
}

size_t Optimizer::group_count() const { return shared_->groups.size(); }

double Optimizer::lr(size_t group) const {
  const Call call("lr");
  require(group < group_count(), "there are only {} groups", group_count());
  return shared_->groups[group].lr;
}

void Optimizer::set_lr(double lr, std::optional<size_t> group) {
  const Call call("set_lr");
  Capture::forbid("set a learning rate");
  require(lr >= 0, "lr is {}; it must not be negative", lr);
  require(group.value_or(0) < group_count(), "there are only {} groups", group_count());
  for (size_t i = 0; i < group_count(); ++i) {
    if (group.value_or(i) == i) shared_->groups[i].lr = lr;
  }
}

void Optimizer::set_schedule(Schedule schedule) {
  const Call call("set_schedule");
  Capture::forbid("set a learning rate");
  shared_->schedule = std::move(schedule);
}

const Optimizer::State& Optimizer::state(size_t index) const {
  require(index < parameters().size(), "the optimiser has only {} parameters", parameters().size());
  return shared_->states[index];
}

void Optimizer::check_state(size_t index, const State& state, std::string_view name) const {
  require(index < parameters().size(), "the optimiser has only {} parameters", parameters().size());
  const Tensor& weight = parameters()[index];
  const UpdateRule rule = shared_->rule_of(index);
  require(state.steps == 0 || (state.steps > 0 && state.mean.defined() == has_mean(rule) &&
                               state.variance.defined() == has_variance(rule)),
          "the state of {:?} is that of another kind of optimiser", name);
  for (const Tensor& part : {state.mean, state.variance, state.master}) {
    const bool fits = !part.defined() ||
                      (part.shape() == weight.shape() && part.sparse_dim() == weight.sparse_dim() &&
                       is_complex(part.dtype()) == is_complex(weight.dtype()));
    if (!fits)
      fail("{:?} is {}, and its optimiser state is {}", name, describe(weight), describe(part));
  }
}

void Optimizer::set_state(size_t index, State state) {
  const Call call("set_state");
  Capture::forbid("set up an optimiser");
  check_state(index, state, fmt::format("parameter {}", index));
  for (Tensor* part : {&state.mean, &state.variance, &state.master}) {
    if (part->defined()) *part = detach(contiguous(*part));
  }
  shared_->states[index] = std::move(state);
  Capture::next_generation();
}

}  // namespace tulle::optim
