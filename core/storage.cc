#include "tulle/core/storage.h"

#include "tulle/core/capture.h"
#include "tulle/core/check.h"
#include "tulle/core/runtime.h"
#include "tulle/core/tracer.h"

namespace tulle::detail {

using namespace tulle::internal;

namespace {

std::atomic<uint64_t> latest_moment = 0;
std::atomic<int64_t> unwatched_storages = 0;
thread_local int64_t balance_of_thread = 0;

Capture* capture_on(Device device) {
  Capture* capture = device.is_cpu() ? nullptr : Capture::current();
  return capture && capture->device() == device ? capture : nullptr;
}

}  // namespace

Storage::Storage(Device device, size_t bytes)
    : device_(device), bytes_(bytes), made_at_(latest_moment) {
  Capture* capture = capture_on(device);
  data_ = static_cast<std::byte*>(capture ? capture->allocate(bytes)
                                          : runtime(device).allocate(device, bytes));
  require(data_ != nullptr, "out of memory on {}: {} bytes are needed", device, bytes);
  balance_of_thread += static_cast<int64_t>(bytes);
  if (Tracer* tracer = Tracer::current()) tracer->allocated(bytes);
}

Storage::Storage(Device device, void* data, size_t bytes, Writers writers,
                 std::move_only_function<void()> give_back)
    : device_(device),
      bytes_(bytes),
      data_(static_cast<std::byte*>(data)),
      give_back_(give_back ? std::move(give_back) : [] {}),
      made_at_(latest_moment),
      is_read_only_(writers == Writers::nobody || writers == Writers::its_owner) {
  if (writers == Writers::its_owner || writers == Writers::its_owner_and_tulle) mark_lent();
}

Storage::~Storage() {
  if (!is_watched()) --unwatched_storages;
  if (give_back_) {
    give_back_();
    return;
  }
  balance_of_thread -= static_cast<int64_t>(bytes_);
  Capture* capture = capture_on(device_);
  if (!capture || !capture->keeps(data_, bytes_)) runtime(device_).release(device_, data_, bytes_);
}

uint64_t Storage::now() { return ++latest_moment; }

void Storage::mark_changed() {
  require(!is_read_only_,
          "the memory is read-only, as a mapped file or const values are; write to a clone");
  changed_at_.store(now(), std::memory_order_relaxed);
  drop_memo();
}

void Storage::replace(Storage& old) {
  made_at_ = old.made_at_;
  old.mark_changed();
  mark_changed();
}

void Storage::mark_lent() {
  if (is_watched_.exchange(false)) ++unwatched_storages;
  drop_memo();
}

bool Storage::is_any_unwatched() { return unwatched_storages > 0; }

int64_t Storage::balance() { return balance_of_thread; }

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
