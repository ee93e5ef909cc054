#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "tulle/core/arguments.h"
#include "tulle/core/tensor.h"

namespace tulle {

/// Whether a call is part of training. There is no hidden flag.
enum class Mode : bool { train, infer };

/// A source of random tensors. Each call draws from a counter-based stream of its own, so the
/// numbers depend on the seed and on the order of the calls, and not on threads or devices.
class Generator {
 public:
  /// `draws` resumes a generator that has been called that many times.
  explicit Generator(uint64_t seed = 0, uint64_t draws = 0) { reset(seed, draws); }
  Generator(const Generator&) = delete;
  Generator& operator=(const Generator&) = delete;

  void reset(uint64_t seed, uint64_t draws = 0);
  uint64_t seed() const { return state_->seed; }
  uint64_t draws() const { return state_->draws; }

  /// Uniform in [0, 1). A complex number's parts are each drawn so.
  Tensor rand(const Shape& shape, DType dtype = DType::f32, Device device = {});
  /// Normal, with mean 0 and variance 1.
  Tensor randn(const Shape& shape, DType dtype = DType::f32, Device device = {});
  /// i64, uniform in [low, high).
  Tensor randint(int64_t low, int64_t high, const Shape& shape, Device device = {});
  /// 0 to count - 1 in a random order, as i64.
  Tensor randperm(int64_t count, Device device = {});
  /// In training, zeroes each stored value with probability p, and divides the others by 1 - p.
  /// Otherwise it gives `x`, and draws nothing.
  Tensor dropout(Tensor x, double p, Mode mode);

  /// For Tulle's own kernels: takes one draw, as a stream of random words.
  detail::Fresh<detail::RandomKey> next_key();

 private:
  struct State {
    std::atomic<uint64_t> seed;
    std::atomic<uint64_t> draws;
  };

  Tensor uniform(const Shape& shape, DType dtype, Device device, uint64_t range = 0);

  std::shared_ptr<State> state_ = std::make_shared<State>();  // A captured step shares it.
};

/// The process's own generator, which the functions below use. Its seed starts as 0.
Generator& default_generator();

/// Restarts the default generator.
inline void manual_seed(uint64_t seed) { default_generator().reset(seed); }

// As Generator's members of the same names.
inline Tensor rand(const Shape& shape, DType dtype = DType::f32, Device device = {}) {
  return default_generator().rand(shape, dtype, device);
}
inline Tensor randn(const Shape& shape, DType dtype = DType::f32, Device device = {}) {
  return default_generator().randn(shape, dtype, device);
}
inline Tensor randint(int64_t low, int64_t high, const Shape& shape, Device device = {}) {
  return default_generator().randint(low, high, shape, device);
}
inline Tensor randperm(int64_t count, Device device = {}) {
  return default_generator().randperm(count, device);
}
inline Tensor dropout(Tensor x, double p, Mode mode) {
  return default_generator().dropout(std::move(x), p, mode);
}

}  // namespace tulle
