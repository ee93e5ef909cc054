#include <atomic>
#include <utility>

#include "tulle/ops/capture.h"

#include "tulle/autograd/hooks.h"
#include "tulle/core/capture.h"
#include "tulle/core/check.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/internal/updates.h"

namespace tulle {

using namespace internal;

struct CapturedStep::Recorded : Capture {
  using Capture::Capture;
};

CapturedStep::CapturedStep(Device device, std::function<Tensor()> step)
    : device_(device), step_(std::move(step)) {}

CapturedStep::~CapturedStep() = default;

Tensor CapturedStep::operator()() {
  const autograd::OwnTapesOnly own_tapes_only;
  // A plain run first builds the plans, the optimiser's state and this thread's library handles.
  static std::atomic<uint64_t> threads = 0;
  thread_local const uint64_t thread = ++threads;  // The system reuses its own ids.
  const WarmUp now = {thread, Capture::generation()};
  const bool is_warm = std::exchange(warm_up_, {}) == now && !(capture_ && capture_->is_stale());
  Tensor result;
  if (device_.is_cpu() || !is_warm) {
    capture_.reset();
    result = step_();
  } else {
    if (!capture_) capture_ = std::make_unique<Recorded>(device_, step_);
    result = capture_->launch();
  }
  warm_up_ = {thread, capture_ ? now.generation : Capture::generation()};
  return result.defined() ? clone(result) : result;  // The next step may overwrite it.
}

void feed(const Tensor& input, const Tensor& values) {
  const Call call("feed", {{"input", input}});
  require(!input.is_sparse() && input.is_contiguous(), "the input must be dense and contiguous");
  if (values.is_sparse() || values.shape() != input.shape() || values.dtype() != input.dtype())
    fail("the values are {}, which does not match", describe(values));
  updates::overwrite(input, detach(values).to(input.device()));
}

}  // namespace tulle
