#include "tulle/backends/cpu/map_blocks.h"

#include "tulle/backends/cpu/simd/math.h"

HWY_BEFORE_NAMESPACE();
namespace tulle::internal::cpu::HWY_NAMESPACE {
namespace {

template <class F, class T>
HWY_FLATTEN void loop(const std::array<const std::byte*, 3>& operands, std::byte* out,
                      int64_t count, Constants constants) {
  const std::array<const std::byte*, 3> from = operands;  // A local, which stores cannot alias.
  using P = PackOf<T>;
  for (int64_t i = 0; i < count; i += P::kLanes) {
    const int64_t lanes = std::min(P::kLanes, count - i);
    const auto operand = [&](int k) TULLE_INLINE {
      return P::load(reinterpret_cast<const T*>(from[k]) + i, lanes);
    };
    formulas::evaluate<F>(operand, constants).store(reinterpret_cast<T*>(out) + i, lanes);
  }
}

template <class F>
constexpr DTypes kRealTypes = F::kTypes & kComparableTypes;

template <class F>
Tensor Map(CpuContext&, const Tensor& x, const Tensor& y, const Tensor& z, Constants constants) {
  // Converting in the loop hides that work behind its reads. It is worth the code for bf16 alone.
  if constexpr (F::kTypes.contains(DType::bf16) && F::kYields != Yields::boolean &&
                F::kArity <= 2) {
    if (x.dtype() == DType::bf16 && (!y.defined() || y.dtype() == DType::bf16))
      return map_blocks(loop<F, BFloat16>, DType::bf16, F::kYields, x, y, z, constants);
  }
  const DType compute = compute_type(x.dtype());
  BlockLoop typed = nullptr;
  visit<compute_types(kRealTypes<F>)>(compute, [&]<class T>() { typed = loop<F, T>; });
  return map_blocks(typed, compute, F::kYields, x, y, z, constants);
}

}  // namespace

void register_maps() {
  formulas::for_each_formula(
      []<class F>() { register_kernel(map_op<F>(), "Map", kDense, kRealTypes<F>, Map<F>); });
}

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
