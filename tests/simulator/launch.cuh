#pragma once

#include <cstdint>
#include <vector>

#include "tests/simulator/machine.h"
#include "tulle/backends/cuda/kernels.h"

// Stands in for backends/cuda/launch.cuh. Loops run backwards, since a GPU promises no order.

#define TULLE_DEVICE

namespace tulle::internal::cuda {

class Team {
 public:
  explicit Team(int size = 1) : size_(size) {}

  template <class Body>
  void each(int64_t begin, int64_t end, const Body& body) const {
    while (end > begin) body(--end);
  }

  template <class Body>
  void once(const Body& body) const {
    body();
  }

  template <class T, class Term, class Combine>
  T fold(int64_t begin, int64_t end, T identity, const Term& term, const Combine& combine) const {
    std::vector<T> lanes(size_, identity);
    for (int64_t i = begin; i < end; ++i) {
      T& lane = lanes[(i - begin) % size_];
      lane = combine(lane, term(i));
    }
    for (int distance = size_ / 2; distance > 0; distance /= 2) {
      for (int lane = 0; lane < distance; ++lane)
        lanes[lane] = combine(lanes[lane], lanes[lane + distance]);
    }
    return lanes[0];
  }

 private:
  int size_;
};

template <class Body>
void for_each(CudaContext& context, int64_t count, const Body& body) {
  simulator::enqueue(context.stream(), [=] { Team().each(0, count, body); });
}

template <class Body>
void for_each_team(CudaContext& context, int64_t count, int size, const Body& body) {
  for_each(context, count, [=](int64_t i) { body(Team(size), i); });
}

}  // namespace tulle::internal::cuda
