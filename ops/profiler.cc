#include "tulle/ops/profiler.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <exception>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>

#include "tulle/core/capture.h"
#include "tulle/core/check.h"
#include "tulle/core/tracer.h"
#include "tulle/ops/system.h"

namespace tulle {

using namespace internal;

namespace {

using Clock = std::chrono::steady_clock;

double mebibytes(size_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace

class Profiler::Log final : public Tracer {
 public:
  Log(Device device, size_t most_events) : device_(device), most_events_(most_events) {}

  void enter(const Call& call) override {
    if (fault_) std::rethrow_exception(std::exchange(fault_, nullptr));
    Capture::next_generation();  // A replay makes no calls, so no step may settle into one.
    const double start = settled_time();
    OpProfile& op = ops_[call.name()];
    if (op.name.empty()) op.name = call.name();
    Event* event = nullptr;
    if (events_.size() < most_events_) {
      event = &events_.emplace_back(&op, start);
    } else {
      ++dropped_events_;
    }
    open_.push_back({&op, event, start});
  }

  void leave(const Call&) noexcept override {
    if (open_.empty()) return;  // The call began before the profiler did.
    const Frame frame = open_.back();
    open_.pop_back();
    double seconds = 0;
    try {
      seconds = settled_time() - frame.start;
      peak_bytes_ = std::max(peak_bytes_, runtime(device_).memory_stats(device_).live);
    } catch (...) {
      fault_ = std::current_exception();
    }
    frame.op->self_seconds += std::max(0.0, seconds - frame.inner_seconds);
    if (!std::ranges::contains(open_, frame.op, &Frame::op)) {
      ++frame.op->calls;
      frame.op->total_seconds += seconds;
      frame.op->total_bytes += frame.bytes;
    }
    if (frame.event) *frame.event = {frame.op, frame.start, seconds, frame.bytes};
    if (open_.empty()) return;
    open_.back().inner_seconds += seconds;
    open_.back().bytes += frame.bytes;
  }

  void allocated(size_t bytes) noexcept override {
    if (open_.empty()) return;
    open_.back().op->self_bytes += bytes;
    open_.back().bytes += bytes;
  }

 private:
  friend class Profiler;

  struct Event {
    const OpProfile* op;
    double start;
    double seconds = 0;
    size_t bytes = 0;
  };
  struct Frame {
    OpProfile* op;
    Event* event;
    double start;
    double inner_seconds = 0;
    size_t bytes = 0;
  };

  // Seconds since the profiler began, once the device has done its queued work.
  double settled_time() const {
    runtime(device_).synchronize(device_);
    return std::chrono::duration<double>(Clock::now() - began_).count();
  }

  Device device_;
  size_t most_events_;
  Clock::time_point began_ = Clock::now();
  std::map<std::string, OpProfile> ops_;
  std::deque<Event> events_;
  size_t dropped_events_ = 0;
  std::vector<Frame> open_;
  size_t peak_bytes_ = 0;
  // What a GPU reported at the end of an op, where nothing may throw. The next op throws it.
  std::exception_ptr fault_;
};

Profiler::Profiler(Device device, const ProfilerOptions& options) {
  {
    const Call call("Profiler");
    require(!Tracer::current(), "this thread already has one");
    Capture::forbid("start a profiler");
    synchronize(device);
  }
  Capture::next_generation();
  log_ = std::make_unique<Log>(device, options.most_events);
  Tracer::install(log_.get());
}

Profiler::~Profiler() { Tracer::install(nullptr); }

std::vector<OpProfile> Profiler::ops() const {
  if (log_->fault_) std::rethrow_exception(std::exchange(log_->fault_, nullptr));
  auto ops = log_->ops_ | std::views::values | std::ranges::to<std::vector>();
  std::ranges::sort(ops, std::greater(), &OpProfile::self_seconds);
  return ops;
}

size_t Profiler::peak_bytes() const { return log_->peak_bytes_; }

// One event at a time, since a tree of them all would take many times their memory.
void Profiler::each_piece_of_trace(FunctionRef<void(std::string_view)> write) const {
  using Json = nlohmann::json;
  write(fmt::format(R"({{"otherData":{{"dropped_events":{}}},"traceEvents":[)",
                    log_->dropped_events_));
  std::string_view separator = "\n";
  for (const Log::Event& event : log_->events_) {
    const Json span = {{"name", event.op->name},
                       {"ph", "X"},
                       {"pid", 0},
                       {"tid", 0},
                       {"ts", event.start * 1e6},
                       {"dur", event.seconds * 1e6},
                       {"args", {{"allocated_bytes", event.bytes}}}};
    write(std::exchange(separator, ",\n"));
    write(span.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  write("\n]}\n");
}

std::string format_as(const Profiler& profiler) {
  const std::vector<OpProfile> ops = profiler.ops();
  size_t width = 2;
  double seconds = 0;
  size_t bytes = 0;
  for (const OpProfile& op : ops) {
    width = std::max(width, op.name.size());
    seconds += op.self_seconds;
    bytes += op.self_bytes;
  }
  std::string text = fmt::format("{:<{}} {:>8} {:>7} {:>10} {:>10} {:>10} {:>10}\n", "op", width,
                                 "calls", "self %", "self ms", "total ms", "self MiB", "total MiB");
  for (const OpProfile& op : ops) {
    text += fmt::format("{:<{}} {:>8} {:>7.1f} {:>10.3f} {:>10.3f} {:>10.2f} {:>10.2f}\n", op.name,
                        width, op.calls, seconds > 0 ? 100 * op.self_seconds / seconds : 0,
                        op.self_seconds * 1e3, op.total_seconds * 1e3, mebibytes(op.self_bytes),
                        mebibytes(op.total_bytes));
  }
  return text + fmt::format("{:.3f} ms in ops, {:.2f} MiB allocated, at most {:.2f} MiB live\n",
                            seconds * 1e3, mebibytes(bytes), mebibytes(profiler.peak_bytes()));
}

std::ostream& operator<<(std::ostream& stream, const Profiler& profiler) {
  return stream << format_as(profiler);
}

}  // namespace tulle
