#include "tulle/nn/linear.h"

#include <cmath>

#include "tulle/core/check.h"
#include "tulle/core/internal.h"
#include "tulle/nn/init.h"
#include "tulle/nn/negatives.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/indexing.h"
#include "tulle/ops/matmul.h"
#include "tulle/ops/random.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/sparse.h"

namespace tulle::nn {

using namespace tulle::internal;

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  return bias.defined() ? addmm(bias, x, weight) : matmul(x, weight);
}

Linear::Linear(int64_t in, int64_t out, const LinearOptions& options) {
  const Call call("Linear");
  weight = parameter(fan_in_uniform({in, out}, in));
  if (options.bias) bias = parameter(fan_in_uniform({out}, in));
}

Tensor Linear::operator()(const Tensor& x) const {
  const Call call("Linear", {{"x", x}, {"weight", weight}});
  return linear(x, weight, bias);
}

SparseLinear::SparseLinear(int64_t in, int64_t out, double sparsity, const LinearOptions& options) {
  const Call call("SparseLinear");
  require(in > 0 && out > 0, "the sizes are {} and {}; both must be at least 1", in, out);
  require(sparsity >= 0 && sparsity < 1, "the sparsity is {}; it must be at least 0 and below 1",
          sparsity);
  const double per_row = (1 - sparsity) * static_cast<double>(in);
  const int64_t count = std::llround(per_row * static_cast<double>(out));
  const Tensor cells =
      sample_empty_cells(coo<float>({out, in}, {{}, {}}, {}), count, {.bipartite = true});
  const int64_t fan_in = std::max<int64_t>(1, std::llround(per_row));
  weight = parameter(to_csr(coo({out, in}, cells, fan_in_uniform({count}, fan_in))));
  if (options.bias) bias = parameter(fan_in_uniform({out}, in));
}

SparseLinear::SparseLinear(const Tensor& pruned, const Tensor& its_bias) {
  const Call call("SparseLinear", {{"pruned", pruned}});
  require(pruned.rank() == 2 && pruned.sparse_dim() != 1, "a matrix is needed");
  weight = parameter(to_csr(pruned));
  if (!its_bias.defined()) return;
  require(!its_bias.is_sparse() && its_bias.shape() == Shape{pruned.size(0)},
          "the bias is {}; it needs a value for each row", describe(its_bias));
  bias = parameter(its_bias);
}

Tensor SparseLinear::operator()(const Tensor& x) const {
  const Call call("SparseLinear", {{"x", x}, {"weight", weight}});
  require(!x.is_sparse() && x.rank() >= 1 && x.size(-1) == weight.size(1),
          "x must be dense, with a last dimension of {}", weight.size(1));
  const Shape batch = subshape(x.shape(), 0, x.rank() - 1);
  const Tensor columns = transpose(reshape(x, {element_count(batch), x.size(-1)}));
  const Tensor out = transpose(matmul(weight, contiguous(columns)));
  return reshape(bias.defined() ? out + bias : out, join_shapes(batch, {weight.size(0)}));
}

Embedding::Embedding(int64_t count, int64_t width) {
  const Call call("Embedding");
  weight = parameter(randn({count, width}));
}

Tensor Embedding::operator()(const Tensor& ids) const {
  const Call call("Embedding", {{"ids", ids}, {"weight", weight}});
  return embedding(weight, ids);
}

}  // namespace tulle::nn
