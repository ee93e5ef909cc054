#pragma once

#include "tulle/backends/primitives.h"
#include "tulle/backends/sparse_blas.h"

// The products and their gradients, written once over any backend's primitives.
namespace tulle::internal::kernels {

// These need nothing of a context.
Tensor dense_matmul(const Tensor& x, const Tensor& y);
Tensor sparse_sparse_matmul(const Tensor& x, const Tensor& y);
void sparse_sparse_matmul_grad(const Tensor& x, const Tensor& y, const Tensor& dout, Tensor* dx,
                               Tensor* dy);
Tensor dot(const Tensor& x, const Tensor& y);
void dot_grad(const Tensor& x, const Tensor& y, const Tensor& dout, Tensor* dx, Tensor* dy);

/// The shape of x · y.
Shape product_shape(const Tensor& x, const Tensor& y);

/// A tensor of x's structure whose values are unset.
Tensor allocate_like(const Tensor& x);

template <Backend backend>
Tensor SparseDenseMatmul(Context<backend>&, const Tensor& x, const Tensor& y) {
  Tensor out = Tensor::allocate(product_shape(x, y), x.dtype(), x.device());
  SparseBlas<backend>::Spmm(false, false, 1, x, y, 0, out);
  return out;
}

template <Backend backend>
Tensor SparseDenseAddmm(Context<backend>&, const Tensor& x, const Tensor& y, const Tensor& input,
                        Blend blend) {
  Tensor out = Tensor::allocate(product_shape(x, y), x.dtype(), x.device());
  const bool is_row = input.shape() == Shape{out.size(-1)};
  if (x.rank() == 2 && out.numel() != 0 && (is_row || input.shape() == out.shape())) {
    dispatch(kSpmm, x, y, input, blend, out);  // A bias is added while the row is in registers.
    return out;
  }
  if (blend.beta != 0) dispatch(kCopy, input, out);
  SparseBlas<backend>::Spmm(false, false, blend.alpha, x, y, blend.beta, out);
  return out;
}

template <Backend backend>
void SparseDenseAddmmGrad(Context<backend>&, const Tensor& x, const Tensor& y, const Tensor& dout,
                          Blend blend, Tensor* dinput, Tensor* dx, Tensor* dy) {
  const Tensor g = packed(dout);
  if (dinput) *dinput = primitives::scaled(g, blend.beta);
  if (dx) {
    *dx = allocate_like(x);
    SparseBlas<backend>::Sddmm(false, true, blend.alpha, g, primitives::conjugated(y), 0, *dx);
  }
  if (dy) {
    *dy = allocate_like(y);
    SparseBlas<backend>::Spmm(true, false, blend.alpha, primitives::conjugated(x), g, 0, *dy);
  }
}

template <Backend backend>
void SparseDenseMatmulGrad(Context<backend>& context, const Tensor& x, const Tensor& y,
                           const Tensor& dout, Tensor* dx, Tensor* dy) {
  SparseDenseAddmmGrad(context, x, y, dout, Blend(), nullptr, dx, dy);
}

template <Backend backend>
Tensor MaskedMatmul(Context<backend>&, const Tensor& mask, const Tensor& x, const Tensor& y) {
  Tensor out = allocate_like(mask);
  SparseBlas<backend>::Sddmm(false, false, 1, x, y, 0, out);
  return out;
}

template <Backend backend>
void MaskedMatmulGrad(Context<backend>&, const Tensor& dout, const Tensor& x, const Tensor& y,
                      Tensor* dx, Tensor* dy) {
  if (dx) {
    *dx = allocate_like(x);
    SparseBlas<backend>::Spmm(false, true, 1, dout, primitives::conjugated(y), 0, *dx);
  }
  if (dy) {
    const Tensor dy_transposed = allocate_like(primitives::swapped(y));
    SparseBlas<backend>::Spmm(true, false, 1, dout, primitives::conjugated(x), 0, dy_transposed);
    *dy = primitives::swapped(dy_transposed);
  }
}

/// `function` as a kernel.
template <Backend backend, auto function>
inline constexpr auto kWithContext = []<class Result, class... Args>(Result (*)(Args...)) {
  return +[](Context<backend>&, Args... args) { return function(args...); };
}(function);

template <Backend backend>
void register_product_kernels() {
  register_kernel(kMatmul, "DenseMatmul", kDense, kInexactTypes,
                  kWithContext<backend, dense_matmul>);
  register_kernel(kDot, "Dot", kDense, kNumberTypes, kWithContext<backend, dot>);
  register_kernel(kDotGrad, "DotGrad", kDense, kNumberTypes, kWithContext<backend, dot_grad>);

  // One pattern serves both layouts, so their kernels differ in name alone.
  for (const Layout layout : {Layout::csr, Layout::coo}) {
    const std::string prefix = layout == Layout::csr ? "Csr" : "Coo";
    const auto add = [&](const auto& op, Layout second, const std::string& name, auto kernel) {
      register_kernel(op, prefix + name, Layouts{layout, second}, kInexactTypes, kernel);
    };
    add(kMatmul, Layout::dense, "DenseMatmul", SparseDenseMatmul<backend>);
    add(kMatmulGrad, Layout::dense, "DenseMatmulGrad", SparseDenseMatmulGrad<backend>);
    add(kAddmm, Layout::dense, "DenseAddmm", SparseDenseAddmm<backend>);
    add(kAddmmGrad, Layout::dense, "DenseAddmmGrad", SparseDenseAddmmGrad<backend>);
    add(kMaskedMatmul, Layout::dense, "MaskedMatmul", MaskedMatmul<backend>);
    add(kMaskedMatmulGrad, Layout::dense, "MaskedMatmulGrad", MaskedMatmulGrad<backend>);
    add(kMatmul, layout, prefix + "Matmul", kWithContext<backend, sparse_sparse_matmul>);
    add(kMatmulGrad, layout, prefix + "MatmulGrad",
        kWithContext<backend, sparse_sparse_matmul_grad>);
  }
}

}  // namespace tulle::internal::kernels
