#pragma once

#include <vector>

#include "tulle/autograd/recording.h"

namespace tulle::internal::autograd {

/// One walk backwards over a recording, which computes only the gradients that lead to the inputs.
class BackwardPass {
 public:
  BackwardPass(Recording& recording, const Tensor& loss, const std::vector<Tensor>& inputs);

  /// Whether the loss depends on an input.
  bool reaches(size_t input) const;

  /// Throws if an op on the way read a value that has been written since.
  void check_unchanged() const;

  /// The gradient of each input, undefined where the loss does not reach it. On a recording that
  /// has ended, it frees each op's saved tensors as it goes.
  std::vector<Tensor> run(const Tensor& seed, bool differentiable);

 private:
  struct Marks {
    bool is_input = false;
    bool comes_from_input = false;
    bool feeds_loss = false;
  };

  bool is_wanted(Slot slot) const { return slot != kConstant && marks_[slot].comes_from_input; }
  bool is_on_the_way(const Node& node) const;

  Recording& recording_;
  Slot loss_;
  size_t node_count_ = 0;
  std::vector<Slot> inputs_;
  std::vector<Marks> marks_;
};

}  // namespace tulle::internal::autograd
