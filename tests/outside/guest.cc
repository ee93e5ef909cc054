// Uses the parts of Tulle that stand on libraries which a host may have too.

#include <tulle/tulle.h>

using namespace tulle;

extern "C" bool use_tulle() {
  const Tensor product = matmul(ones({600, 600}, DType::f64), ones({600, 600}, DType::f64));
  io::write_npz("product.npz", {{"x", sin(product * 0) + product}}, {.compressed = true});
  io::write_matrix_market("small.mtx.gz", identity(3));
  return mean(find(io::read_npz("product.npz"), "x")).item<double>() == 600 &&
         io::read_matrix_market("small.mtx.gz").nnz() == 3;
}
