#include "tulle/autograd/tape.h"

#include <algorithm>
#include <array>
#include <optional>

#include "tulle/autograd/backward_pass.h"
#include "tulle/autograd/recording.h"
#include "tulle/core/check.h"
#include "tulle/core/lineage.h"
#include "tulle/core/pattern.h"
#include "tulle/core/saved_values.h"
#include "tulle/core/temporaries.h"

namespace tulle {

using namespace internal;

namespace {

using autograd::Recording;

struct ThreadTapes {
  std::vector<std::shared_ptr<Recording>> recordings;
  uint64_t next_serial = 0;
  uint64_t first_audible = 0;  // NoTape has suspended the tapes before this one.
  bool cuts_views = false;     // While it suspends one, a new view of a parameter is a constant.

  bool is_listening(const Recording& recording) const {
    return recording.serial() >= first_audible && !recording.has_ended();
  }
};

// Made anew if it is needed after the thread's objects have gone, as by a handler at exit.
ThreadTapes& tapes() {
  thread_local ThreadTapes* own = nullptr;
  if (!own) {
    own = new ThreadTapes;
    thread_local const std::unique_ptr<ThreadTapes*, void (*)(ThreadTapes**)> owner(
        &own, [](ThreadTapes** made) { delete std::exchange(*made, nullptr); });
  }
  return *own;
}

thread_local Inspector inspector = nullptr;
autograd::Arithmetic installed_arithmetic;

bool follows_any(const Recording& recording, Inputs inputs) {
  return tapes().is_listening(recording) &&
         std::ranges::any_of(inputs, [&](const Tensor& x) { return recording.follows(x); });
}

Tensor checked_seed(const Tensor& loss, const Tensor& seed) {
  if (!seed.defined()) {
    require(!loss.is_sparse() && loss.numel() == 1,
            "the loss is not a scalar; reduce it, or pass .seed");
    return installed_arithmetic.full_like(loss, 1);
  }
  if (seed.shape() != loss.shape() || seed.dtype() != loss.dtype() ||
      seed.device() != loss.device() || seed.layout() != loss.layout())
    fail("the seed is {}, which does not match the loss", describe(seed));
  require(!loss.is_sparse() || same_entries(*seed.pattern(), *loss.pattern()),
          "the seed is not on the loss's pattern; use mask_as(seed, loss)");
  return seed;
}

// A plain gradient is no constant. A tape that goes on running must not take it for one, and drop
// a second derivative without a word.
Tensor refuse_second_derivative(Recording& recording, const Tensor& gradient, const Tensor& loss,
                                const Tensor& seed) {
  const auto refuse = [](const Tensor&, Grads) {
    fail(
        "the loss depends on a gradient that was taken without .differentiable; set that, or "
        "detach the gradient");
  };
  Tensor marked = gradient.alias();
  recording.add(marked, std::array{std::cref(loss), std::cref(seed)},
                std::make_shared<const Backward>(refuse));
  return marked;
}

}  // namespace

struct Tape::Recording : autograd::Recording {
  using autograd::Recording::Recording;
};

Tape::Tape() : recording_(std::make_shared<Recording>(tapes().next_serial++)) {
  std::erase_if(tapes().recordings, [](const auto& other) { return other->has_ended(); });
  tapes().recordings.push_back(recording_);
}

// The thread's list drops the recording later, so a tape may be destroyed on any thread.
Tape::~Tape() {
  recording_->end();
  recording_->clear();
}

std::vector<Tensor> Tape::gradients(const Tensor& loss, const std::vector<Tensor>& inputs,
                                    const GradientOptions& options) {
  const Call call("gradients", {{"loss", loss}});
  require(!recording_->has_ended(),
          "the tape has ended; pass {{.keep = true}} to take gradients more than once");
  require(
      !options.differentiable || (std::ranges::contains(tapes().recordings, recording_) &&
                                  tapes().is_listening(*recording_)),
      "the backward pass cannot be recorded under NoTape, or on another thread than the tape's");
  require(is_inexact(loss.dtype()), "the loss has a type with no gradient");
  const Tensor seed = checked_seed(loss, options.seed);
  autograd::BackwardPass pass(*recording_, loss, inputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (pass.reaches(i) || options.allow_unused) continue;
    const std::string name = inputs[i].is_parameter() ? inputs[i].lineage()->name() : "";
    fail("the loss does not reach input {} ({}{}){}", i,
         name.empty() ? "" : fmt::format("{:?}, ", name), describe(inputs[i]),
         recording_->follows(inputs[i])
             ? "; pass {.allow_unused = true} to get zeros for it"
             : ", which is neither a parameter nor made from one under this tape");
  }
  pass.check_unchanged();

  // Another running tape that saw the loss may be asked to differentiate these gradients.
  const bool is_watched = std::ranges::any_of(tapes().recordings, [&](const auto& other) {
    return other != recording_ && tapes().is_listening(*other) &&
           (other->follows(loss) || other->follows(seed));
  });
  const bool differentiable = options.differentiable || is_watched;
  if (!options.keep && !options.differentiable) recording_->end();
  std::optional<NoTape> silence;
  if (!differentiable) {
    silence.emplace();
    tapes().cuts_views = true;
  }
  std::vector<Tensor> gradients = pass.run(seed, differentiable);
  if (recording_->has_ended()) recording_->clear();

  // An op may hand one tensor on to two inputs, or hand on the seed.
  for (Tensor& gradient : gradients) {
    if (gradient.defined() && !Temporaries::is_sole(gradient))
      gradient = installed_arithmetic.clone(gradient);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!gradients[i].defined()) {
      gradients[i] = installed_arithmetic.full_like(inputs[i], 0);
    } else if (options.keep && !differentiable) {
      gradients[i] = refuse_second_derivative(*recording_, gradients[i], loss, seed);
    }
  }
  return gradients;
}

std::string Tape::to_graphviz() const {
  const Call call("to_graphviz");
  require(!recording_->has_ended(), "the tape has ended; draw it before taking the gradients");
  return recording_->picture();
}

NoTape::NoTape()
    : outer_first_audible_(tapes().first_audible), outer_cuts_views_(tapes().cuts_views) {
  ThreadTapes& own = tapes();
  own.cuts_views |= std::ranges::any_of(own.recordings,
                                        [&](const auto& tape) { return own.is_listening(*tape); });
  own.first_audible = own.next_serial;
}

NoTape::~NoTape() {
  tapes().first_audible = outer_first_audible_;
  tapes().cuts_views = outer_cuts_views_;
}

bool detail::is_followed(Inputs inputs) {
  return std::ranges::any_of(
      tapes().recordings, [&](const auto& recording) { return follows_any(*recording, inputs); });
}

void detail::add_to_tapes(const Tensor& out, Inputs inputs, Backward backward) {
  if (!is_inexact(out.dtype())) return;
  const bool is_new = !out.is_parameter() && std::ranges::none_of(inputs, [&](const Tensor& x) {
    return x.id() == out.id();
  });
  require(is_new, "an op's result must be a new tensor; record an alias() of it");
  if (Storage::is_any_unwatched()) {
    const Saving saving;
    backward = Backward(backward);
  }
  const auto shared = std::make_shared<const Backward>(std::move(backward));
  for (const auto& recording : tapes().recordings) {
    if (follows_any(*recording, inputs)) recording->add(out, inputs, shared);
  }
}

void detail::inspect(const Tensor& x) {
  if (inspector) inspector(x);
}

Inspector autograd::install_inspector(Inspector next) { return std::exchange(inspector, next); }

void autograd::install_arithmetic(Arithmetic installed) { installed_arithmetic = installed; }

const autograd::Arithmetic& autograd::arithmetic() { return installed_arithmetic; }

bool autograd::passes_lineage(const Tensor& x) {
  const std::reference_wrapper<const Tensor> input = x;
  return !tapes().cuts_views || is_followed({&input, 1});
}

void autograd::give_lineage(const Tensor& view, const Tensor& x, Backward backward) {
  view.set_lineage(std::make_shared<Lineage>(
      x, Call::innermost(), std::make_shared<const Backward>(std::move(backward))));
}

autograd::OwnTapesOnly::OwnTapesOnly() { tapes().cuts_views = false; }

}  // namespace tulle
