#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include "tulle/core/tensor.h"

// How an op tells the tapes about itself.
namespace tulle {

namespace detail {
class GradientSum;
}

/// Where a backward function puts the gradients of its op's inputs.
class Grads {
 public:
  Grads(std::span<Tensor* const> slots, bool differentiable, detail::GradientSum* first_sum)
      : slots_(slots), differentiable_(differentiable), first_sum_(first_sum) {}

  /// The place for one input's gradient, or null if nobody asked for it.
  Tensor* operator[](size_t input) const { return slots_[input]; }

  /// Whether this backward pass is being recorded. If so, it must be composed of recorded ops; if
  /// not, it may call a fused kernel.
  bool differentiable() const { return differentiable_; }

 private:
  friend class detail::GradientSum;

  std::span<Tensor* const> slots_;
  bool differentiable_;
  detail::GradientSum* first_sum_;
};

/// Turns the gradient of an op's result into those of its inputs. Each has its input's shape, type,
/// device and pattern.
using Backward = std::function<void(const Tensor& dout, Grads grads)>;

namespace detail {

/// The operands of one op.
using Inputs = std::span<const std::reference_wrapper<const Tensor>>;

/// Whether one of this thread's tapes follows one of the inputs.
bool is_followed(Inputs inputs);

/// Adds an op to each of those tapes. Ops call tulle::record, which asks first.
void add_to_tapes(const Tensor& out, Inputs inputs, Backward backward);

/// Shows a result or a gradient to this thread's inspector, if it has one.
void inspect(const Tensor& x);

/// Looks at each tensor that is made, as the NaN check does.
using Inspector = void (*)(const Tensor&);

}  // namespace detail

/// Whether a gradient may be asked for `x`. If not, an op need not save what only that would read.
inline bool needs_gradient(const Tensor& x) {
  const std::reference_wrapper<const Tensor> input = x;
  return detail::is_followed({&input, 1});
}

/// Records that `out`, a new tensor, came from `inputs`. `backward` holds what it needs by value,
/// and throws if it reads a tensor that has been written since. If `out` came from recorded ops,
/// this replaces their gradient.
template <class Function>
void record(const Tensor& out, std::initializer_list<std::reference_wrapper<const Tensor>> inputs,
            Function&& backward) {
  const detail::Inputs list(inputs.begin(), inputs.size());
  detail::inspect(out);
  if (detail::is_followed(list)) detail::add_to_tapes(out, list, std::forward<Function>(backward));
}

/// For an op with any number of inputs.
template <class Function>
void record_many(const Tensor& out, const std::vector<Tensor>& inputs, Function&& backward) {
  const std::vector<std::reference_wrapper<const Tensor>> list(inputs.begin(), inputs.end());
  detail::inspect(out);
  if (detail::is_followed(list)) detail::add_to_tapes(out, list, std::forward<Function>(backward));
}

}  // namespace tulle
