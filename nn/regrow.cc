#include "tulle/nn/regrow.h"

#include <algorithm>
#include <cmath>

#include "tulle/autograd/tape.h"
#include "tulle/core/check.h"
#include "tulle/nn/negatives.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/compare.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/sparse.h"

namespace tulle::nn {

void prune_and_regrow(const Tensor& weight, double fraction, const RegrowOptions& options) {
  const Call call("prune_and_regrow", {{"weight", weight}});
  require(weight.is_parameter() && weight.rank() == 2 && weight.sparse_dim() == 2,
          "a parameter that is a sparse matrix is needed");
  require(fraction >= 0 && fraction <= 1, "the fraction is {}; it must be from 0 to 1", fraction);
  const int64_t count = std::min<int64_t>(
      std::llround(fraction * static_cast<double>(weight.nnz())), weight.numel() - weight.nnz());
  if (count == 0) return;

  const NoTape not_part_of_the_model;
  Tensor cells;
  if (options.scores.defined()) {
    require(!options.scores.is_sparse() && options.scores.shape() == weight.shape(),
            "the scores are {}; they must be dense, and of the weight's shape",
            describe(options.scores));
    // An empty cell whose score is 0 still counts, and a taken one does not.
    const Tensor is_empty = to_dense(ones_like(weight)) == 0;
    cells = prune(mask_as(options.scores, to_coo(is_empty)), {.count = count}).indices();
  } else {
    cells = sample_empty_cells(weight, count, {.bipartite = true},
                               options.generator ? *options.generator : default_generator());
  }
  const Tensor grown = coo(weight.shape(), cells, zeros({count}, weight.dtype(), weight.device()));
  assign(weight, prune(weight, {.count = weight.nnz() - count}) + grown);
}

}  // namespace tulle::nn
