#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>
#include <unordered_map>

#include "tulle/autograd/form.h"
#include "tulle/autograd/hooks.h"
#include "tulle/core/call.h"

namespace tulle::internal::autograd {

/// Numbers the tensors that one tape follows, in the order that it met them.
using Slot = int64_t;
inline constexpr Slot kConstant = -1;

/// One input of a recorded op.
struct Edge {
  /// Whether the input has been written in place since the op read it.
  bool has_changed() const;

  Slot slot;
  uint64_t version;
  /// Weak, so that a value which no backward function saved is freed at once.
  std::weak_ptr<const Storage> storage;
  /// Keeps the storage of a parameter, or of a result that has changed, to show that it has.
  std::shared_ptr<const Storage> witness;
};

struct Node {
  Slot out;
  size_t first_edge;
  size_t edge_count;
  uint64_t recorded_at;
  std::string_view op;
  std::string_view called;                   // What the user called, which ran the op.
  std::shared_ptr<const Backward> backward;  // Shared among nested tapes.
};

/// What one Tape has recorded: a flat list of ops.
class Recording {
 public:
  explicit Recording(uint64_t serial) : serial_(serial) {}

  uint64_t serial() const { return serial_; }
  bool has_ended() const { return ended_; }
  /// Stops recording. The nodes stay, for the last backward pass to consume.
  void end() { ended_ = true; }
  void clear();

  bool follows(const Tensor& x) const { return x.lineage() || slots_.contains(x.id()); }
  /// A parameter, or a view of one, is given a slot when it is first met.
  Slot slot_of(const Tensor& x);
  Slot slot_count() const { return std::ssize(forms_); }
  const Form& form(Slot slot) const { return forms_[slot]; }

  void add(const Tensor& out, Inputs inputs, std::shared_ptr<const Backward> backward,
           std::string_view op = Call::innermost());

  // Deques, because a recorded backward pass appends while it holds references.
  std::deque<Node>& nodes() { return nodes_; }
  const Edge& edge(const Node& node, size_t input) const { return edges_[node.first_edge + input]; }

  /// In Graphviz's DOT language.
  std::string picture() const;

 private:
  Slot add_slot(const Tensor& x);

  uint64_t serial_;
  bool ended_ = false;
  std::vector<Form> forms_;
  std::vector<uint64_t> versions_;  // Of each tensor as it was made.
  std::unordered_map<uint64_t, Slot> slots_;
  std::deque<Node> nodes_;
  std::deque<Edge> edges_;
};

}  // namespace tulle::internal::autograd
