#pragma once

#include <memory>
#include <vector>

#include "tulle/core/index_array.h"
#include "tulle/core/internal.h"
#include "tulle/core/pattern.h"
#include "tulle/core/tensor.h"

// An entry of a sampled block stands for several of the graph's. The block's pattern carries how
// many, so that they follow it through `to`, `cast` and `with_values`, and reach the layers that
// ignore its values.
namespace tulle::internal {

struct Sampling {
  /// For each entry, its row's neighbours in the graph over those that were drawn.
  IndexArray<double> factors;
  /// Whether the sampler multiplied the block's values by them.
  bool scaled_values;
  /// Those values and their copies, as against others that were put on the pattern since.
  mutable std::vector<std::weak_ptr<detail::Storage>> scaled = {};
};

/// The same pattern, carrying how it was sampled.
PatternPtr with_sampling(PatternPtr pattern, Sampling sampling);

/// Null, unless `graph` is a block that leaves some neighbours out.
const Sampling* sampling_of(const Tensor& graph);

/// Such a block with its values times their factors. Any other graph comes back as it is.
Tensor scaled_by_sampling(const Tensor& graph);

/// Notes that `copy` holds scaled values: those of `original`, if one is given.
void note_scaled(const Tensor& copy, const Tensor& original = {});

/// Undoes the sampler's scaling, which is right only for a sum.
Tensor without_sampling_scale(const Tensor& graph);

}  // namespace tulle::internal
