#pragma once

#include <string>
#include <vector>

#include "tulle/core/tensor.h"

namespace tulle {

/// A tensor, and its path in a model or a file.
struct NamedTensor {
  std::string name;  ///< Such as "layers.0.weight".
  Tensor tensor;
};

/// A model's snapshot, or what an archive holds.
using NamedTensors = std::vector<NamedTensor>;

/// The tensor of that name. Throws, and lists some of the names, if there is none.
const Tensor& find(const NamedTensors& tensors, std::string_view name);

}  // namespace tulle
