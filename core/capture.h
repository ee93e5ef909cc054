#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "tulle/core/arguments.h"
#include "tulle/core/runtime.h"
#include "tulle/core/tensor.h"

namespace tulle::internal {

/// A step's work on one device, recorded once and launched many times. It owns or pins all the
/// memory that the work uses, plans included.
class Capture {
 public:
  /// The one that this thread is recording, or null.
  static Capture* current();

  /// Throws if this thread is recording: a replay would not repeat `what`.
  static void forbid(std::string_view what);

  /// Counts the changes, anywhere in the process, after which a recording may be wrong or would
  /// take in work that is needed only once: a parameter's new value, an optimiser's new state.
  static uint64_t generation();
  static void next_generation();

  /// Calls `step` and records its work, which does not run yet.
  Capture(Device device, const std::function<Tensor()>& step);
  ~Capture();
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  Device device() const { return device_; }

  /// Whether a tensor that the step read has since been dropped. A launch would use the old one.
  bool is_stale() const;

  /// Runs the work. The step's result is the same tensor each time.
  const Tensor& launch();

  /// `make()`, now and before each later launch. It must stay callable as long as the capture.
  template <class Make, class T = std::invoke_result_t<Make>>
  static Fresh<T> fresh(const Make& make) {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) % 8 == 0);
    Fresh<T> argument = {make()};
    if (Capture* capture = current()) {
      const auto write = [make](std::byte* to) {
        const T next = make();
        std::memcpy(to, &next, sizeof(T));
      };
      argument.on_device =
          reinterpret_cast<const T*>(capture->add_argument(&argument.value, sizeof(T), write));
    }
    return argument;
  }

  // For Storage and Tensor. Memory that is freed while recording is reused within the step alone.
  void* allocate(size_t bytes);
  /// Offers freed memory. Gives false if it is not the step's own, and the caller must release it.
  bool keeps(void* memory, size_t bytes);
  /// Notes that the step reads or writes a storage.
  void uses(const std::shared_ptr<Storage>& storage);

 private:
  struct Argument {
    size_t offset;
    std::function<void(std::byte*)> write;
  };
  struct Input {
    std::shared_ptr<Storage> storage;
    uint64_t version;  // When the step first used it.
  };

  void record(const std::function<Tensor()>& step);
  void release();
  const std::byte* add_argument(const void* first, size_t bytes,
                                std::function<void(std::byte*)> write);

  Device device_;
  Storage arguments_on_device_;
  std::vector<std::byte> arguments_on_host_;
  std::vector<Argument> arguments_;
  bool has_launched_ = false;

  std::unordered_map<const Storage*, Input> inputs_;
  std::unordered_map<void*, std::weak_ptr<Storage>> temporaries_;
  std::multimap<size_t, void*> spares_;
  std::vector<std::shared_ptr<Storage>> outputs_;
  std::vector<Storage*> written_;

  std::unique_ptr<Graph> graph_;
  Tensor result_;
};

}  // namespace tulle::internal
