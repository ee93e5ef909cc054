#include "tulle/backends/cpu/kernels.h"
#include "tulle/backends/cpu/map_blocks.h"
#include "tulle/backends/formulas.h"
#include "tulle/backends/scalar.h"

namespace tulle::internal::cpu {
namespace {

template <class F, class T>
void loop(const std::array<const std::byte*, 3>& operands, std::byte* out, int64_t count,
          Constants constants) {
  for (int64_t i = 0; i < count; ++i) {
    const auto operand = [&](int k) {
      return Scalar<T>::of(reinterpret_cast<const T*>(operands[k])[i]);
    };
    reinterpret_cast<T*>(out)[i] = formulas::evaluate<F>(operand, constants).value;
  }
}

template <class F>
constexpr DTypes kTypes = F::kTypes & kComplexTypes;

template <class F>
Tensor ComplexMap(CpuContext&, const Tensor& x, const Tensor& y, const Tensor& z,
                  Constants constants) {
  BlockLoop typed = nullptr;
  visit<kTypes<F>>(x.dtype(), [&]<class T>() { typed = loop<F, T>; });
  return map_blocks(typed, x.dtype(), F::kYields, x, y, z, constants);
}

}  // namespace

void register_complex_maps() {
  formulas::for_each_formula([]<class F>() {
    register_kernel(map_op<F>(), "ComplexMap", kDense, kTypes<F>, ComplexMap<F>);
  });
}

}  // namespace tulle::internal::cpu
