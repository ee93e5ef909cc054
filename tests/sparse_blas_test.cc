#include <cmath>

#include "tests/cases/case.h"
#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

using reference::Array;

TULLE_DEVICE_SUITE(Blas);

struct Call {
  bool transa;
  bool transb;
  double alpha;
  double beta;
  Layout layout;
  Shape batch;
  DType dtype;

  Shape shape(int64_t rows, int64_t columns, bool transposed = false) const {
    return detail::join_shapes(batch, transposed ? Shape{columns, rows} : Shape{rows, columns});
  }
  Array op(const Tensor& x, bool swaps) const {
    if (!swaps) return Array(x);
    return transposed(Array(x), batch.empty() ? Integers{1, 0} : Integers{0, 2, 1});
  }
};

void for_each_call(const std::function<void(const Call&, double tolerance)>& check) {
  for (const auto& [dtype, tolerance] :
       {std::pair(DType::bf16, 1e-2), {DType::f32, 1e-5}, {DType::c128, 1e-13}}) {
    for (const auto& [alpha, beta] : {std::pair(1.0, 0.0), {1, 1}, {-2, 0.5}, {0, 3}}) {
      for (int flags = 0; flags < 16; ++flags) {
        SCOPED_TRACE(fmt::format("{}, alpha {}, beta {}, flags {:04b}", dtype, alpha, beta, flags));
        check({(flags & 1) != 0, (flags & 2) != 0, alpha, beta,
               (flags & 4) != 0 ? Layout::coo : Layout::csr, (flags & 8) != 0 ? Shape{3} : Shape{},
               dtype},
              tolerance);
      }
    }
  }
}

TEST_P(Blas, SpmmAndSddmmHonourEveryFlagAndFactor) {
  const auto spmm =
      device().is_cpu() ? SparseBlas<Backend::cpu>::Spmm : SparseBlas<Backend::cuda>::Spmm;
  const auto sddmm =
      device().is_cpu() ? SparseBlas<Backend::cpu>::Sddmm : SparseBlas<Backend::cuda>::Sddmm;
  std::mt19937 random(0);
  for_each_call([&](const Call& call, double tolerance) {
    const auto make = [&](Layout layout, const Shape& shape) {
      return here(cases::random_input({shape, layout}, call.dtype, random));
    };
    const auto check = [&](auto product, const Tensor& a, const Tensor& b, const Tensor& start) {
      Array expected = matmul(call.op(a, call.transa), call.op(b, call.transb)) * call.alpha +
                       Array(start) * call.beta;
      if (start.is_sparse()) expected = masked(expected, Array(start));
      const Tensor c = call.beta == 0 ? full_like(start, std::nan("")) : start;
      product(call.transa, call.transb, call.alpha, a, b, call.beta, c);
      EXPECT_EQ(reference::difference(c, expected, tolerance), "");
    };
    const Tensor b = make(Layout::dense, call.shape(4, 19, call.transb));
    check(spmm, make(call.layout, call.shape(5, 4, call.transa)), b,
          make(Layout::dense, call.shape(5, 19)));
    check(spmm, make(call.layout, call.shape(5, 4, call.transa)), b,
          transpose(make(Layout::dense, call.shape(19, 5))));
    check(sddmm, make(Layout::dense, call.shape(5, 4, call.transa)), b,
          make(call.layout, call.shape(5, 19)));
  });

  const Tensor x = here(ones({3, 3}));
  EXPECT_ERROR(spmm(true, false, 1, here(to_csr(ones({2, 3}))), x, 0, clone(x)),
               "Spmm: the shapes do not fit");
  EXPECT_ERROR(spmm(false, false, 1, to_csr(x), x, 0, x), "shares memory");
  EXPECT_ERROR(sddmm(false, false, 1, x, x, 0, clone(x)), "Sddmm: ", "c sparse");
}

}  // namespace
}  // namespace tulle::test
