#pragma once

#include <functional>
#include <memory>

#include "tulle/core/tensor.h"

namespace tulle {

/// A training step that a GPU runs as one CUDA graph, which spares it a launch for each kernel:
///
///   CapturedStep step(device, [&] { Tape tape; ...; adam.step(...); return loss; });
///   for (int epoch = 0; epoch < 200; ++epoch) step();
///
/// The first call runs the function, the second records it, and later ones replay the recording.
/// Each gives the bits that the function would have, with new dropout masks and the current
/// learning rate. A replay runs none of the function's host code, so it must do the same work on
/// the same tensors each time. On the CPU, every call runs the function.
class CapturedStep {
 public:
  CapturedStep(Device device, std::function<Tensor()> step);
  ~CapturedStep();
  CapturedStep(const CapturedStep&) = delete;
  CapturedStep& operator=(const CapturedStep&) = delete;

  /// One step. Gives what the function returns, as a constant.
  Tensor operator()();

 private:
  Device device_;
  std::function<Tensor()> step_;
  /// Where and when the function last ran plainly.
  struct WarmUp {
    uint64_t thread = 0;
    uint64_t generation = 0;
    bool operator==(const WarmUp&) const = default;
  } warm_up_;
  struct Recorded;
  std::unique_ptr<Recorded> capture_;
};

/// Overwrites a dense tensor with values of its shape and type, from any device. That is how a
/// captured step is given its next batch.
void feed(const Tensor& input, const Tensor& values);

}  // namespace tulle
