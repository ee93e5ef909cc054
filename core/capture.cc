#include "tulle/core/capture.h"

#include <algorithm>

#include "tulle/core/check.h"

namespace tulle::internal {
namespace {

constexpr size_t kArgumentBytes = size_t{1} << 20;

thread_local Capture* recording = nullptr;
std::atomic<uint64_t> changes = 0;

}  // namespace

Capture* Capture::current() { return recording; }

uint64_t Capture::generation() { return changes; }

void Capture::next_generation() { ++changes; }

void Capture::forbid(std::string_view what) {
  require(!recording, "a captured step cannot {}; do that outside it", what);
}

Capture::Capture(Device device, const std::function<Tensor()>& step)
    : device_(device), arguments_on_device_(device, kArgumentBytes) {
  forbid("capture another");
  try {
    recording = this;
    record(step);
    recording = nullptr;
  } catch (...) {
    recording = nullptr;
    release();
    throw;
  }
}

void Capture::record(const std::function<Tensor()>& step) {
  graph_ = runtime(device_).record(device_, [&] { result_ = step(); });
  for (const auto& [memory, temporary] : temporaries_) {
    if (std::shared_ptr<Storage> survivor = temporary.lock()) {
      written_.push_back(survivor.get());
      outputs_.push_back(std::move(survivor));
    }
  }
  for (const auto& [address, input] : inputs_) {
    if (input.storage->version() != input.version) written_.push_back(input.storage.get());
  }
}

Capture::~Capture() { release(); }

void Capture::release() {
  for (const auto& [address, input] : inputs_) --input.storage->captures;
  for (const auto& [bytes, memory] : spares_) runtime(device_).release(device_, memory, bytes);
}

bool Capture::is_stale() const {
  return std::ranges::any_of(inputs_, [](const auto& entry) {
    return entry.second.storage.use_count() <= entry.second.storage->captures;
  });
}

const Tensor& Capture::launch() {
  if (std::exchange(has_launched_, true)) {
    for (const Argument& argument : arguments_)
      argument.write(&arguments_on_host_[argument.offset]);
  }
  runtime(device_).copy(arguments_on_device_.data(), device_, arguments_on_host_.data(),
                        Device::cpu(), arguments_on_host_.size());
  graph_->launch();
  for (Storage* storage : written_) storage->mark_changed();
  return result_;
}

const std::byte* Capture::add_argument(const void* first, size_t bytes,
                                       std::function<void(std::byte*)> write) {
  const size_t offset = arguments_on_host_.size();
  require(offset + bytes <= kArgumentBytes,
          "the step has too many random draws and parameters to capture");
  const auto* first_bytes = static_cast<const std::byte*>(first);
  arguments_on_host_.insert(arguments_on_host_.end(), first_bytes, first_bytes + bytes);
  arguments_.push_back({offset, std::move(write)});
  return arguments_on_device_.data() + offset;
}

void* Capture::allocate(size_t bytes) {
  if (auto spare = spares_.extract(bytes)) return spare.mapped();
  void* memory = runtime(device_).allocate(device_, bytes);
  if (memory) temporaries_[memory];
  return memory;
}

bool Capture::keeps(void* memory, size_t bytes) {
  if (!temporaries_.contains(memory)) return false;
  spares_.emplace(bytes, memory);
  return true;
}

void Capture::uses(const std::shared_ptr<Storage>& storage) {
  if (const auto temporary = temporaries_.find(storage->data()); temporary != temporaries_.end()) {
    temporary->second = storage;
  } else if (inputs_.try_emplace(storage.get(), Input{storage, storage->version()}).second) {
    ++storage->captures;
  }
}

}  // namespace tulle::internal
