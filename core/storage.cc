#include "tulle/core/storage.h"

#include "tulle/core/capture.h"
#include "tulle/core/check.h"
#include "tulle/core/runtime.h"
#include "tulle/core/tracer.h"

namespace tulle::detail {

using namespace tulle::internal;

namespace {

Capture* capture_on(Device device) {
  Capture* capture = device.is_cpu() ? nullptr : Capture::current();
  return capture && capture->device() == device ? capture : nullptr;
}

}  // namespace

Storage::Storage(Device device, size_t bytes) : device_(device), bytes_(bytes) {
  Capture* capture = capture_on(device);
  data_ = static_cast<std::byte*>(capture ? capture->allocate(bytes)
                                          : runtime(device).allocate(device, bytes));
  require(data_ != nullptr, "out of memory on {}: {} bytes are needed", device, bytes);
  if (Tracer* tracer = Tracer::current()) tracer->allocated(bytes);
}

Storage::Storage(Device device, void* data, size_t bytes, std::function<void()> give_back)
    : device_(device),
      bytes_(bytes),
      data_(static_cast<std::byte*>(data)),
      give_back_(give_back ? std::move(give_back) : [] {}) {}

Storage::~Storage() {
  if (give_back_) {
    give_back_();
    return;
  }
  Capture* capture = capture_on(device_);
  if (!capture || !capture->keeps(data_, bytes_)) runtime(device_).release(device_, data_, bytes_);
}

std::shared_ptr<const void> Storage::memo() const {
  const std::lock_guard lock(memo_mutex_);
  return memo_;
}

void Storage::set_memo(std::shared_ptr<const void> memo) {
  const std::lock_guard lock(memo_mutex_);
  memo_ = is_private() ? std::move(memo) : nullptr;
  has_memo_ = memo_ != nullptr;
}

}  // namespace tulle::detail
