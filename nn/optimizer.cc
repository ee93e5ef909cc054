#include "tulle/nn/optimizer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <unordered_set>
#include <utility>

#include "tulle/autograd/tape.h"
#include "tulle/core/capture.h"
#include "tulle/core/check.h"
#include "tulle/core/pattern.h"
#include "tulle/nn/optimizer_access.h"
#include "tulle/nn/overflow.h"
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

bool is_rate(double x) { return x >= 0 && std::isfinite(x); }

bool is_row_sparse(const Tensor& gradient, const Tensor& weight) {
  return !weight.is_sparse() && gradient.sparse_dim() == 1;
}

void check_gradient(size_t index, const Tensor& weight, const Tensor& gradient) {
  const bool fits =
      gradient.defined() && gradient.shape() == weight.shape() &&
      (gradient.dtype() == weight.dtype() || gradient.dtype() == compute_type(weight.dtype())) &&
      gradient.device() == weight.device() &&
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
  const Tensor moved =
      (state.dtype() == dtype ? state : cast_in_range(state, dtype, "the optimiser's state"))
          .to(weight.device());
  if (!weight.is_sparse()) return to_dense(moved);
  return moved.is_sparse() && moved.pattern() == weight.pattern() ? moved : mask_as(moved, weight);
}

Optimizer::State fitted(const Optimizer::State& state, const Tensor& weight, UpdateRule rule) {
  return {state.steps, has_mean(rule) ? fitted(state.mean, weight) : Tensor(),
          has_variance(rule) ? fitted(state.variance, weight) : Tensor(),
          is_half(weight.dtype()) ? fitted(state.master, weight) : Tensor()};
}

Optimizer::State copied(Optimizer::State state) {
  for (Tensor* part : {&state.mean, &state.variance, &state.master}) {
    if (part->defined()) *part = clone(detach(*part));
  }
  return state;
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
  struct Member {
    size_t group;
    State state = {};
    int64_t missed = 0;  // The optimiser's steps that came before the first of this state.
  };

  // Worked out from the states, so that it goes back when they all do.
  int64_t steps() const {
    int64_t most = 0;
    for (const Member& member : members) most = std::max(most, member.missed + member.state.steps);
    return most;
  }

  void set_steps(int64_t steps) {
    for (Member& member : members) member.missed = steps - member.state.steps;
  }

  // Asks the schedule, which may throw, before any parameter's step is counted.
  double begin_step() {
    const int64_t step = steps();
    factor = schedule ? schedule(step) : 1;
    require(is_rate(factor), "the schedule gives a factor of {} for step {}", factor, step);
    set_steps(step);
    return factor;
  }

  // Counts a step of one parameter, and gives its numbers.
  OptimizerStep advance(size_t index) {
    const Group& group = group_of(index);
    const double lr = group.lr * factor;
    const auto steps = static_cast<double>(++members[index].state.steps);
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

  const Group& group_of(size_t index) const { return groups[members[index].group]; }

  // Momentum and weight decay move the rows that a row-sparse gradient leaves out.
  bool moves_unused_rows(size_t index) const {
    const Group& group = group_of(index);
    return !group.used_rows_only && (has_mean(group.rule) || group.penalty != 0);
  }

  void check_index(size_t index) const {
    require(index < members.size(), "the optimiser has only {} parameters", members.size());
  }

  std::vector<Group> groups;
  Schedule schedule;
  double factor = 1;  // The schedule's, for the step in progress.
  // One of each for a parameter.
  std::vector<Tensor> parameters;
  std::vector<Member> members;
  std::unordered_set<uint64_t> ids;
};

Optimizer::Optimizer() : shared_(std::make_shared<Shared>()) {}

const std::vector<Tensor>& Optimizer::parameters() const { return shared_->parameters; }

void Optimizer::add(const std::vector<Tensor>& parameters, Group group) {
  Capture::forbid("set up an optimiser");
  require(is_rate(group.lr) && is_rate(group.eps) && is_rate(group.penalty + group.decay),
          "lr, eps and weight_decay are {}, {} and {}; none may be negative or infinite", group.lr,
          group.eps, group.penalty + group.decay);
  for (const auto [i, x] : std::views::enumerate(parameters)) {
    require(x.is_parameter(), "tensor {} is not a parameter; make it with parameter(x)", i);
    require(!shared_->ids.contains(x.id()), "parameter {} is already in another group", i);
  }
  for (const Tensor& x : parameters) {
    if (!shared_->ids.insert(x.id()).second) continue;
    shared_->parameters.push_back(x);
    shared_->members.push_back({group_count()});
  }
  shared_->groups.push_back(std::move(group));
  Capture::next_generation();
}

void Optimizer::step(const std::vector<Tensor>& gradients) {
  const Call call("step");
  const std::vector<Tensor>& weights = shared_->parameters;
  require(gradients.size() == weights.size(), "there are {} parameters, and {} gradients",
          weights.size(), gradients.size());
  for (size_t i = 0; i < weights.size(); ++i) check_gradient(i, weights[i], gradients[i]);

  const NoTape not_part_of_the_model;
  const auto written = weights | std::views::transform([](auto& x) { return x.storage().get(); }) |
                       std::ranges::to<std::unordered_set<const Storage*>>();
  std::vector<State> states;
  std::vector<Touched> touched;
  std::vector<Update> all;
  for (size_t i = 0; i < weights.size(); ++i) {
    const Tensor& weight = weights[i];
    Tensor gradient = cast(gradients[i], compute_type(weight.dtype()));
    if (is_row_sparse(gradient, weight) && shared_->moves_unused_rows(i))
      gradient = to_dense(gradient);
    if (written.contains(gradient.storage().get())) gradient = clone(gradient);
    const State& state =
        states.emplace_back(fitted(shared_->members[i].state, weight, shared_->group_of(i).rule));
    const Touched& part = touched.emplace_back(gradient, weight);
    all.push_back({with_master_precision(part.of(weight), part.of(state.master)),
                   part.of(state.mean),
                   part.of(state.variance),
                   contiguous(gradient.stored_values()),
                   {}});
  }
  Capture::fresh([shared = shared_] { return shared->begin_step(); });

  // Nothing has changed up to here.
  for (size_t i = 0; i < all.size(); ++i) {
    shared_->members[i].state = states[i];
    all[i].step = Capture::fresh([shared = shared_, i] { return shared->advance(i); });
  }
  updates::step(all);
  for (const auto& [part, weight, state, update] : std::views::zip(touched, weights, states, all)) {
    part.write_back(weight, update.weight);
    part.write_back(state.master, update.weight);
    part.write_back(state.mean, update.mean);
    part.write_back(state.variance, update.variance);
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
  require(is_rate(lr), "lr is {}; it must not be negative or infinite", lr);
  require(group.value_or(0) < group_count(), "there are only {} groups", group_count());
  if (group) {
    shared_->groups[*group].lr = lr;
  } else {
    for (Group& each : shared_->groups) each.lr = lr;
  }
}

void Optimizer::set_schedule(Schedule schedule) {
  const Call call("set_schedule");
  Capture::forbid("set a learning rate");
  shared_->schedule = std::move(schedule);
}

Optimizer::State Optimizer::state(size_t index) const {
  const Call call("state");
  shared_->check_index(index);
  return copied(shared_->members[index].state);
}

void Optimizer::check_state(size_t index, const State& state, std::string_view name) const {
  shared_->check_index(index);
  const Tensor& weight = parameters()[index];
  const UpdateRule rule = shared_->group_of(index).rule;
  require(state.steps == 0 || (state.steps > 0 && state.mean.defined() == has_mean(rule) &&
                               state.variance.defined() == has_variance(rule)),
          "the state of {:?} is that of another kind of optimiser", name);
  for (const Tensor& part : {state.mean, state.variance, state.master}) {
    if (!part.defined()) continue;
    const bool fits = part.shape() == weight.shape() && part.sparse_dim() == weight.sparse_dim() &&
                      is_complex(part.dtype()) == is_complex(weight.dtype());
    if (!fits)
      fail("{:?} is {}, and its optimiser state is {}", name, describe(weight), describe(part));
    cast_in_range(part, compute_type(weight.dtype()), fmt::format("the state of {}", name));
  }
}

void Optimizer::set_state(size_t index, const State& state) {
  const Call call("set_state");
  Capture::forbid("set up an optimiser");
  check_state(index, state, fmt::format("parameter {}", index));
  OptimizerAccess::adopt(*this, index, copied(state));
}

}  // namespace tulle::optim

namespace tulle::detail {

const optim::Optimizer::State& OptimizerAccess::state(const Optimizer& optimizer, size_t index) {
  return optimizer.shared_->members[index].state;
}

std::string OptimizerAccess::settings(const Optimizer& optimizer, size_t index) {
  return fmt::format("{} in group {}", optimizer.shared_->group_of(index).settings,
                     optimizer.shared_->members[index].group);
}

const optim::Schedule& OptimizerAccess::schedule(const Optimizer& optimizer) {
  return optimizer.shared_->schedule;
}

int64_t OptimizerAccess::steps(const Optimizer& optimizer) { return optimizer.shared_->steps(); }

void OptimizerAccess::adopt(Optimizer& optimizer, size_t index, Optimizer::State state) {
  optimizer.shared_->members[index].state = std::move(state);
  internal::Capture::next_generation();
}

void OptimizerAccess::set_steps(Optimizer& optimizer, int64_t steps) {
  optimizer.shared_->set_steps(steps);
}

}  // namespace tulle::detail
