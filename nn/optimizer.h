#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tulle/core/arguments.h"
#include "tulle/core/tensor.h"

namespace tulle::detail {
struct OptimizerAccess;
}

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

  /// Updates the parameters in place, given a gradient for each of parameters(). That of a half
  /// parameter may be f32. A row-sparse one, as of an Embedding, acts as its dense form would,
  /// unless the group has `used_rows_only`. A step that throws changes nothing.
  void step(const std::vector<Tensor>& gradients);

  /// Groups are numbered from 0, in the order that they were added.
  size_t group_count() const;
  /// Before the schedule's factor.
  double lr(size_t group = 0) const;
  /// Of every group, or of one.
  void set_lr(double lr, std::optional<size_t> group = {});
  /// It follows the optimiser's count of steps, so a later group joins it where it is, and it
  /// carries on from a checkpoint, and in a captured step.
  void set_schedule(Schedule schedule);

  /// A copy of the state of parameters()[index].
  State state(size_t index) const;
  /// Throws if a state does not fit that parameter, or would overflow its type.
  void check_state(size_t index, const State& state, std::string_view name) const;
  /// Keeps a copy. Putting every parameter's state back puts the schedule back too.
  void set_state(size_t index, const State& state);

 protected:
  struct Group {
    std::string settings;  ///< The optimiser's name and all its options but lr, for checkpoints.
    tulle::detail::UpdateRule rule;
    double lr;
    double beta1 = 0;
    double beta2 = 0;
    double eps = 0;
    double penalty = 0;
    double decay = 0;  ///< AdamW's.
    bool used_rows_only = false;
  };

  Optimizer();
  ~Optimizer() = default;
  void add(const std::vector<Tensor>& parameters, Group group);

 private:
  friend struct tulle::detail::OptimizerAccess;
  struct Shared;
  std::shared_ptr<Shared> shared_;  // A captured step reads it too.
};

}  // namespace tulle::optim
