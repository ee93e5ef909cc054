#include "tulle/autograd/recording.h"

#include "tulle/core/check.h"

namespace tulle::internal::autograd {

bool Edge::has_changed() const {
  const std::shared_ptr<const Storage> alive = storage.lock();
  return alive && alive->version() != version;
}

void Recording::clear() {
  slots_ = {};
  forms_ = {};
  nodes_.clear();
  edges_.clear();
}

Slot Recording::slot_of(const Tensor& x) {
  if (const auto found = slots_.find(x.id()); found != slots_.end()) return found->second;
  return x.is_parameter() ? add_slot(x) : kConstant;
}

Slot Recording::add_slot(const Tensor& x) {
  forms_.emplace_back(x);
  return slots_[x.id()] = slot_count() - 1;
}

void Recording::add(const Tensor& out, Inputs inputs, std::shared_ptr<const Backward> backward) {
  const size_t first_edge = edges_.size();
  for (const Tensor& input : inputs) {
    const std::shared_ptr<Storage>& storage = input.storage();
    edges_.push_back(
        {slot_of(input), storage->version(), storage, input.is_parameter() ? storage : nullptr});
  }
  nodes_.push_back({add_slot(out), first_edge, inputs.size(), Call::innermost(), Call::outermost(),
                    std::move(backward)});
}

std::string Recording::picture() const {
  std::string text = "digraph tape {\n  node [shape=box, fontname=Helvetica];\n";
  const auto box = [&](Slot slot, std::string_view name, std::string_view style) {
    text += fmt::format("  t{} [label={:?}{}];\n", slot,
                        fmt::format("{}\n{}", name, form(slot).text()), style);
  };
  for (Slot slot = 0; slot < slot_count(); ++slot) {
    if (form(slot).is_parameter()) box(slot, "parameter", ", style=filled, fillcolor=lightblue");
  }
  for (const Node& node : nodes_) {
    box(node.out,
        node.op == node.called ? std::string(node.op)
                               : fmt::format("{} in {}", node.op, node.called),
        "");
    for (size_t i = 0; i < node.edge_count; ++i) {
      const Slot from = edge(node, i).slot;
      if (from != kConstant) text += fmt::format("  t{} -> t{};\n", from, node.out);
    }
  }
  return text + "}\n";
}

}  // namespace tulle::internal::autograd
