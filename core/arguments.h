#pragma once

#include <cstdint>

// Kernels' arguments that public classes hold.
namespace tulle::detail {

/// A kernel argument that each replay of a captured step makes anew, such as a random key. Under
/// capture it lies in device memory, since a graph has its launches' own arguments built in.
template <class T>
struct Fresh {
  T value;
  const T* on_device = nullptr;

  /// For a kernel.
  constexpr T get() const { return on_device ? *on_device : value; }
};

/// Names one stream of random numbers.
struct RandomKey {
  uint64_t seed;
  uint64_t stream;
};

/// The formulas in backends/optimizer-inl.h.
enum class UpdateRule : uint8_t { plain, momentum, nesterov, adam };

}  // namespace tulle::detail
