#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "tulle/autograd/hooks.h"

namespace tulle::detail {

/// The gradient of some places of a large tensor, such as the rows that one lookup read.
struct Patch {
  /// Patches of one kind and dimension are joined by the first one's `join`.
  enum class Kind : uint8_t { rows, list, elements, range, entries };
  Kind kind;
  int dim;
  Tensor values;
  /// Where they go: an index, or the start and the step of a range.
  Tensor index = {};
  std::array<int64_t, 2> range = {};
  /// The whole tensor's gradient, from the sum of these.
  std::function<Tensor(std::span<const Patch>)> join;
};

/// The sum of one tensor's gradients so far. Patches wait until they are worth a pass over the
/// whole tensor, so that many small ones cost their own size.
class GradientSum {
 public:
  /// For the backward function of an op on one tensor, in place of setting grads[0].
  static void add_patch(Grads grads, Patch patch);

  /// Takes in the patch that an op has just given, if any, for a tensor that stores `size` values.
  bool take_patch(int64_t size);
  void add(const Tensor& gradient);

  /// Undefined if there was no gradient.
  Tensor& total();

 private:
  void join_patches();

  Tensor total_;
  int64_t terms_ = 0;
  std::optional<DType> narrow_type_;  // Set while a sum of halves is held in f32.
  std::vector<Patch> given_;
  size_t taken_ = 0;
  int64_t taken_size_ = 0;
};

}  // namespace tulle::detail
