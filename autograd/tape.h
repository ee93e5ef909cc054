#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "tulle/core/tensor.h"

namespace tulle {

/// How a tape takes gradients.
struct GradientOptions {
  /// Leaves the tape running, so that it can give gradients again.
  bool keep = false;
  /// Records the backward pass too, for higher derivatives. Implies `keep`.
  bool differentiable = false;
  /// The gradient that the loss starts with, of its shape, type and pattern. Needed unless the loss
  /// is a scalar.
  Tensor seed = {};
  /// Gives zeros, in place of an error, for an input that the loss does not reach.
  bool allow_unused = false;
};

/// Records the ops that this thread runs on parameters, and on what comes from them, for as long as
/// it is in scope. Tapes nest, and the enclosing ones record too. To a tape, a tensor that was made
/// before it began is a constant, unless it is a parameter or a view of one.
class Tape {
 public:
  Tape();
  ~Tape();
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  /// The gradient of `loss` for each input: a parameter, or a tensor that this tape has recorded.
  /// That of a sparse input lies on the input's pattern. Ends the tape, and frees what it saved,
  /// unless the options say otherwise.
  std::vector<Tensor> gradients(const Tensor& loss, const std::vector<Tensor>& inputs,
                                const GradientOptions& options = {});

  /// The ops so far, in the DOT language, for `dot -Tsvg`.
  std::string to_graphviz() const;

 private:
  struct Recording;
  std::shared_ptr<Recording> recording_;
};

/// Suspends this thread's tapes for as long as it is in scope. A tape begun within it does record.
class NoTape {
 public:
  NoTape();
  ~NoTape();
  NoTape(const NoTape&) = delete;
  NoTape& operator=(const NoTape&) = delete;

 private:
  uint64_t outer_first_audible_;
  bool outer_cuts_views_;
};

}  // namespace tulle
