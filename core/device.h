#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tulle {

/// A kind of device, which has kernels of its own.
enum class Backend : uint8_t { cpu, cuda };

inline constexpr size_t kBackendCount = 2;

/// Lets fmt print a Backend.
constexpr std::string_view format_as(Backend backend) {
  return backend == Backend::cpu ? "cpu" : "cuda";
}

/// Where a tensor lives. The default is the CPU.
class Device {
 public:
  constexpr Device() = default;
  static constexpr Device cpu() { return {}; }
  static constexpr Device cuda(int index = 0) { return {Backend::cuda, index}; }

  /// Reads "cpu", "cuda" or "cuda:N".
  static Device parse(std::string_view name);

  constexpr Backend backend() const { return backend_; }
  constexpr int index() const { return index_; }
  constexpr bool is_cpu() const { return backend_ == Backend::cpu; }
  friend constexpr bool operator==(Device, Device) = default;

 private:
  constexpr Device(Backend backend, int index) : backend_(backend), index_(index) {}

  Backend backend_ = Backend::cpu;
  int index_ = 0;
};

/// "cpu" or "cuda:N". Lets fmt print a Device.
std::string format_as(Device device);

/// Bytes that Tulle holds on one device.
struct MemoryStats {
  size_t live = 0;    ///< In tensors and plans.
  size_t peak = 0;    ///< The most that was live since the last trim.
  size_t cached = 0;  ///< Freed, and kept for reuse.
};

}  // namespace tulle
