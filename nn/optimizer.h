#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "tulle/core/arguments.h"
#include "tulle/core/tensor.h"

namespace tulle::optim {

/// The factor on the learning rate for a step. The first step is 0.
using Schedule = std::function<double(int64_t step)>;

/// What Sgd, Adam and AdamW share. Parameters may be sparse or complex, and those of a half type
/// get f32 master weights. The state follows a parameter that is moved, cast or given another
/// pattern.
class Optimizer {
 public:
  /// What is kept for one parameter. A tensor that the rule has no use for is undefined.
  struct State {
    int64_t steps = 0;
    Tensor mean = {};
    Tensor variance = {};
    Tensor master = {};
  };

  /// A copy would update the same moments.
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;
  Optimizer(Optimizer&&) = default;
  Optimizer& operator=(Optimizer&&) = default;

  /// Those of all the groups, each once.
  const std::vector<Tensor>& parameters() const;

  /// Updates the parameters in place, given a gradient for each of parameters(). If one does not
  /// fit, none is changed. A row-sparse gradient, as of an Embedding, changes its own rows alone.
  void step(const std::vector<Tensor>& gradients);

  /// Groups are numbered from 0, in the order that they were added.
  size_t group_count() const;
  /// Before the schedule's factor.
  double lr(size_t group = 0) const;
  /// Of every group, or of one.
  void set_lr(double lr, std::optional<size_t> group = {});
  /// It follows the count of steps, so it carries on from a checkpoint, and in a captured step.
  void set_schedule(Schedule schedule);

  /// For checkpoints: the state of parameters()[index]. `check_state` throws if one does not fit,
  /// and `set_state` keeps the tensors that it is given.
  const State& state(size_t index) const;
  void check_state(size_t index, const State& state, std::string_view name) const;
  void set_state(size_t index, State state);

 protected:
  struct Group {
    tulle::detail::UpdateRule rule;
    double lr;
    double beta1;
    double beta2;
    double eps;
    double penalty;
    double decay;  ///< AdamW's.
  };

  Optimizer();
  ~Optimizer() = default;
  void add(const std::vector<Tensor>& parameters, const Group& group);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;  // A captured step reads it too.
};

}  // namespace tulle::optim
