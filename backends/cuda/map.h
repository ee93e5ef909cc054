#pragma once

#include "tulle/backends/cuda/any_array.h"
#include "tulle/backends/cuda/launch.cuh"
#include "tulle/backends/formulas.h"
#include "tulle/backends/walk.h"
#include "tulle/core/temporaries.h"

namespace tulle::internal::cuda {

/// What an operand or a result can be stored as, when the arithmetic is in T.
template <class T>
inline constexpr DTypes kMapStorage = DTypes{kDTypeOf<T>, real_type(kDTypeOf<T>), DType::boolean} |
                                      (kDTypeOf<T> == DType::f32 ? kHalfTypes : DTypes{});

template <class F, class T>
struct MapItem {
  Walk<F::kArity> walk;
  std::array<AnyArray, F::kArity> operands;
  AnyArray out;
  Constants constants;

  TULLE_PORTABLE void operator()(int64_t i) const {
    const std::array<int64_t, F::kArity> at = walk.offsets(i);
    const auto operand = [&](int k) {
      return Number<T>::of(operands[k].template get<Stored<T>, kMapStorage<T>>(at[k]));
    };
    out.set<kMapStorage<T>>(i, formulas::evaluate<F>(operand, constants).value);
  }
};

template <class F, DTypes family>
Tensor Map(CudaContext& context, const Tensor& x, const Tensor& y, const Tensor& z,
           Constants constants) {
  Tensor out = Temporaries::reuse_or_allocate({&x, &y}, map_shape(x, y, z),
                                              result_type(F::kYields, x.dtype()));
  std::array<const Tensor*, F::kArity> tensors{};
  std::array<AnyArray, F::kArity> operands;
  for (int k = 0; k < F::kArity; ++k) {
    tensors[k] = std::array{&x, &y, &z}[k];
    operands[k] = AnyArray(*tensors[k]);
  }
  visit<compute_types(F::kTypes & family)>(compute_type(x.dtype()), [&]<class T>() {
    for_each(context, out.numel(),
             MapItem<F, T>{{out.shape(), tensors}, operands, AnyArray(out), constants});
  });
  return out;
}

/// Registers every formula, for those of its types that are in the family.
template <DTypes family>
void register_map_family() {
  formulas::for_each_formula([&]<class F>() {
    register_kernel(map_op<F>(), "Map", kDense, F::kTypes & family, Map<F, family>);
  });
}

}  // namespace tulle::internal::cuda
