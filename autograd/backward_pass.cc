#include "tulle/autograd/backward_pass.h"

#include <utility>

#include "tulle/autograd/gradient_sum.h"
#include "tulle/core/check.h"
#include "tulle/core/saved_values.h"

namespace tulle::internal::autograd {
namespace {

std::string_view name_of(std::string_view op) { return op.empty() ? "an op" : op; }

}  // namespace

BackwardPass::BackwardPass(Recording& recording, const Tensor& loss,
                           const std::vector<Tensor>& inputs)
    : recording_(recording), loss_(recording.slot_of(loss)) {
  inputs_.reserve(inputs.size());
  for (const Tensor& input : inputs) inputs_.push_back(recording.slot_of(input));
  node_count_ = recording.nodes().size();
  marks_.resize(recording.slot_count());
  for (const Slot slot : inputs_) {
    if (slot != kConstant) marks_[slot] = {.is_input = true, .comes_from_input = true};
  }
  for (const Node& node : recording.nodes()) {
    for (size_t i = 0; i < node.edge_count; ++i) {
      if (is_wanted(recording.edge(node, i).slot)) marks_[node.out].comes_from_input = true;
    }
  }
  if (loss_ != kConstant) marks_[loss_].feeds_loss = true;
  for (size_t index = node_count_; index-- > 0;) {
    const Node& node = recording.nodes()[index];
    if (!marks_[node.out].feeds_loss) continue;
    for (size_t i = 0; i < node.edge_count; ++i) {
      const Slot slot = recording.edge(node, i).slot;
      if (slot != kConstant) marks_[slot].feeds_loss = true;
    }
  }
}

bool BackwardPass::reaches(size_t input) const {
  return inputs_[input] != kConstant && marks_[inputs_[input]].feeds_loss;
}

bool BackwardPass::is_on_the_way(const Node& node) const {
  if (!marks_[node.out].feeds_loss) return false;
  for (size_t i = 0; i < node.edge_count; ++i) {
    if (is_wanted(recording_.edge(node, i).slot)) return true;
  }
  return false;
}

void BackwardPass::check_unchanged() const {
  for (const Node& node : recording_.nodes()) {
    if (!is_on_the_way(node)) continue;
    for (size_t i = 0; i < node.edge_count; ++i) {
      if (recording_.edge(node, i).has_changed()) Recalling::fail_changed(name_of(node.called));
    }
  }
}

std::vector<Tensor> BackwardPass::run(const Tensor& seed, bool differentiable) {
  const uint64_t began_at = Storage::now();
  std::vector<GradientSum> sums(marks_.size());
  // A seed may well have been written since the forward pass.
  if (loss_ != kConstant)
    sums[loss_].add(seed.storage()->version() == 0 ? seed : arithmetic().clone(seed));
  std::vector<Tensor> results;
  std::vector<Tensor*> wanted;
  for (size_t index = node_count_; index-- > 0;) {
    Node& node = recording_.nodes()[index];
    std::shared_ptr<const Backward> backward =
        recording_.has_ended() ? std::move(node.backward) : node.backward;
    if (!is_on_the_way(node)) continue;

    results.assign(node.edge_count, Tensor());
    wanted.assign(node.edge_count, nullptr);
    for (size_t i = 0; i < node.edge_count; ++i) {
      if (is_wanted(recording_.edge(node, i).slot)) wanted[i] = &results[i];
    }
    const Call call(name_of(node.op), Call::Backward());
    const auto sum_of = [&](size_t input) -> GradientSum& {
      return sums[recording_.edge(node, input).slot];
    };
    // A gradient that is not to be returned has no other handle here, so the op may give it up.
    Tensor& dout = sums[node.out].total();
    {
      const Recalling recalling(name_of(node.called), node.recorded_at, began_at);
      (*backward)(marks_[node.out].is_input ? Tensor(dout) : std::exchange(dout, {}),
                  Grads(wanted, differentiable, wanted[0] ? &sum_of(0) : nullptr));
    }
    backward.reset();

    for (size_t i = 0; i < node.edge_count; ++i) {
      if (!wanted[i]) continue;
      const Form& form = recording_.form(recording_.edge(node, i).slot);
      if (sum_of(i).take_patch(form.size())) continue;
      require(results[i].defined(), "the backward of {} gave no gradient for its input {}",
              name_of(node.called), i);
      if (!form.accepts(results[i])) {
        fail(
            "the backward of {} gave {} for its input {}; a gradient must have its input's shape, "
            "type, device and pattern",
            name_of(node.called), describe(results[i]), i);
      }
      inspect(results[i]);
      sum_of(i).add(results[i]);
    }
  }

  results.clear();
  for (const Slot slot : inputs_)
    results.push_back(slot == kConstant ? Tensor() : sums[slot].total());
  return results;
}

}  // namespace tulle::internal::autograd
