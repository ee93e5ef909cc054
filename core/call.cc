#include "tulle/core/call.h"

#include <utility>

#include "tulle/core/check.h"
#include "tulle/core/error.h"
#include "tulle/core/internal.h"
#include "tulle/core/tensor.h"
#include "tulle/core/tracer.h"

namespace tulle {

using namespace internal;

namespace {

thread_local const Call* running = nullptr;
thread_local Tracer* tracer = nullptr;

}  // namespace

Tracer* internal::Tracer::current() { return tracer; }

Tracer* internal::Tracer::install(Tracer* next) { return std::exchange(tracer, next); }

Call::Call(std::string_view op, std::initializer_list<Operand> operands)
    : op_(op), caller_(running), outermost_(running ? running->outermost_ : this) {
  require(operands.size() <= kMaxOperands, "a call names at most {} operands", kMaxOperands);
  for (const Operand& operand : operands) {
    names_[count_] = operand.name;
    tensors_[count_++] = &operand.tensor;
  }
  for (const Operand& operand : operands) {
    if (!operand.tensor.defined()) throw Error(outermost_->message("an operand has no value"));
    if (operand.tensor.device() != tensors_[0]->device()) {
      throw Error(outermost_->message("devices differ; move one with .to(device)"));
    }
  }
  enter();
}

Call::Call(std::string_view op, Backward)
    : op_(op),
      is_backward_(true),
      caller_(running),
      outermost_(running ? running->outermost_ : this) {
  enter();
}

void Call::enter() {
  if (tracer) tracer->enter(*this);
  running = this;
}

Call::~Call() {
  running = caller_;
  if (tracer) tracer->leave(*this);
}

std::string Call::name() const { return std::string(op_) + (is_backward_ ? " backward" : ""); }

std::string_view Call::outermost() { return running ? running->outermost_->op_ : ""; }

std::string_view Call::innermost() { return running ? running->op_ : ""; }

std::string Call::trail() {
  std::string names;
  for (const Call* call = running; call; call = call->caller_) {
    names.insert(0, (call->caller_ ? " > " : "") + call->name());
  }
  return names;
}

void Call::fail(std::string_view cause) {
  throw Error(running ? running->outermost_->message(cause) : std::string(cause));
}

std::string Call::message(std::string_view cause) const {
  std::string text = fmt::format("{}: {}", op_, cause);
  for (size_t i = 0; i < count_; ++i) {
    text += fmt::format("{} {} is {}", i == 0 ? ":" : ",", names_[i], describe(*tensors_[i]));
  }
  return text;
}

}  // namespace tulle
