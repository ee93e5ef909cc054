#pragma once

#include <string_view>

#include "tulle/backends/formulas.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/compare.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/internal/support.h"
#include "tulle/ops/unary.h"

namespace tulle::internal {

/// Runs a formula on dense tensors. Not recorded.
template <class F>
Tensor evaluate(const Tensor& x, const Tensor& y = {}, const Tensor& z = {}) {
  return dispatch(map_op<F>(), x, y, z, {});
}

/// What an elementwise op needs of its formula.
struct UnaryRule {
  const MapOp& value;
  const MapOp* fused_chain;
  Tensor (*composed_chain)(Tensor g, Tensor saved, Constants);
  Saves saves;
};

/// Whether the caller reads its handle on an operand again. If not, the result may take its memory.
enum class Handle : bool { kept, spent };

Tensor apply_unary(const UnaryRule& rule, const Tensor& x, Constants constants, Handle handle);

/// A formula as an op on any layout, with derivatives of every order.
template <class F>
Tensor unary(const Tensor& x, Constants constants = {}, Handle handle = Handle::kept) {
  const Call call(F::kName, {{"x", x}});
  const MapOp* fused = nullptr;
  if constexpr (F::kSaves != Saves::nothing) fused = &map_op<formulas::Chain<F>>();
  return apply_unary({map_op<F>(), fused, F::template chain<Tensor>, F::kSaves}, x, constants,
                     handle);
}

}  // namespace tulle::internal

// The words of formulas that are no public op. A formula finds them by their argument's namespace.
namespace tulle {
inline Tensor magnitude(const Tensor& x) { return cast(abs(x), x.dtype()); }
inline Tensor times_i(const Tensor& x) { return internal::unary<internal::formulas::TimesI>(x); }
}  // namespace tulle
