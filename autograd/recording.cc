#include "tulle/autograd/recording.h"

#include <array>
#include <ranges>

#include "tulle/core/check.h"
#include "tulle/core/lineage.h"

namespace tulle::internal::autograd {

bool Edge::has_changed() const {
  const std::shared_ptr<const Storage> alive = storage.lock();
  return alive && alive->version() != version;
}

void Recording::clear() {
  slots_ = {};
  forms_ = {};
  versions_ = {};
  nodes_.clear();
  edges_.clear();
}

Slot Recording::slot_of(const Tensor& x) {
  if (const auto found = slots_.find(x.id()); found != slots_.end()) return found->second;
  if (x.is_parameter()) return add_slot(x);
  if (!x.lineage()) return kConstant;
  std::vector<const Tensor*> unseen;
  for (const Tensor* view = &x; !view->is_parameter() && !slots_.contains(view->id());
       view = &view->lineage()->source)
    unseen.push_back(view);
  for (const Tensor* view : unseen | std::views::reverse) {
    const Lineage& made = *view->lineage();
    require(made.source.storage() == view->storage(),
            "{} gave this view of a parameter before that was given another pattern; make the "
            "view again, as in the forward pass",
            made.op);
    add(*view, std::array{std::cref(made.source)},
        std::static_pointer_cast<const Backward>(made.backward), made.op);
  }
  return slot_count() - 1;
}

Slot Recording::add_slot(const Tensor& x) {
  forms_.emplace_back(x);
  versions_.push_back(x.storage()->version());
  return slots_[x.id()] = slot_count() - 1;
}

void Recording::add(const Tensor& out, Inputs inputs, std::shared_ptr<const Backward> backward,
                    std::string_view op) {
  // A view's own node must come first, and its edges must not lie among these.
  for (const Tensor& input : inputs) {
    if (input.lineage() && !input.is_parameter()) slot_of(input);
  }
  const size_t first_edge = edges_.size();
  for (const Tensor& input : inputs) {
    const std::shared_ptr<Storage>& storage = input.storage();
    const Slot slot = slot_of(input);
    // A result that was written over is no longer what its op's gradient belongs to.
    const bool is_result = slot != kConstant && !input.lineage();
    const auto version = storage->version();
    const bool is_stale = is_result && version > versions_[slot];
    const bool needs_witness = is_stale || (slot != kConstant && !is_result);
    edges_.push_back(
        {slot, is_stale ? versions_[slot] : version, storage, needs_witness ? storage : nullptr});
  }
  nodes_.push_back({add_slot(out), first_edge, inputs.size(), Storage::now(), op, Call::outermost(),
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
