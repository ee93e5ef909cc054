#pragma once

#include <array>
#include <numbers>
#include <string>
#include <string_view>
#include <tuple>

#include "tulle/backends/formula_list.h"
#include "tulle/backends/portable.h"
#include "tulle/core/registry.h"

// What elementwise formulas are described with. The formulas themselves are in formulas-inl.h.
namespace tulle::internal {

/// An elementwise op's scalar arguments.
struct Constants {
  double a = 0;
  double b = 0;
  double c = 0;
};

/// The type of a formula's result, given that of its first operand.
enum class Yields : uint8_t { same, real, boolean };

constexpr DType result_type(Yields yields, DType operand) {
  if (yields == Yields::boolean) return DType::boolean;
  return yields == Yields::real ? real_type(operand) : operand;
}

/// What a formula's `chain` takes beside the gradient. Where the result will do, the input need not
/// be kept for the backward pass.
enum class Saves : uint8_t { input, result, nothing };

template <int arity, DTypes types, Yields yields = Yields::same>
struct Formula {
  static constexpr int kArity = arity;
  static constexpr DTypes kTypes = types;
  static constexpr Yields kYields = yields;
};

template <DTypes types, Saves saves = Saves::input, Yields yields = Yields::same>
struct Unary : Formula<1, types, yields> {
  static constexpr Saves kSaves = saves;
};

/// (x, y, z, constants): applies a formula to operands that broadcast together. Those past the
/// formula's arity are undefined. The others are converted to the compute type of the first.
using MapOp = Op<Tensor(const Tensor&, const Tensor&, const Tensor&, Constants)>;

/// The op that runs a formula. A gradient's is named after the formula that it belongs to.
template <class F>
const MapOp& map_op() {
  static const auto* const name = [] {
    if constexpr (requires { typename F::Forward; }) {
      return new std::string(std::string(F::Forward::kName) + "_grad");
    } else {
      return new std::string(F::kName);
    }
  }();
  static const MapOp op(*name, Views::accepted);
  return op;
}

/// The shape of a map's result.
inline Shape map_shape(const Tensor& x, const Tensor& y, const Tensor& z) {
  if (!y.defined()) return x.shape();
  Shape shape = broadcast_shapes(x.shape(), y.shape());
  return z.defined() ? broadcast_shapes(shape, z.shape()) : shape;
}

}  // namespace tulle::internal
