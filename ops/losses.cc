#include "tulle/ops/losses.h"

#include "tulle/ops/arithmetic.h"
#include "tulle/ops/compare.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/create.h"
#include "tulle/ops/indexing.h"
#include "tulle/ops/internal/support.h"
#include "tulle/ops/matmul.h"
#include "tulle/ops/reduce.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/softmax.h"
#include "tulle/ops/unary.h"

namespace tulle {

using namespace internal;

namespace {

// Each row's loss, in the compute type.
Tensor row_losses(const Tensor& logits, const Tensor& labels) {
  Tensor losses = dispatch(kCrossEntropy, logits, labels);
  record(losses, {logits}, [logits, labels](const Tensor& dout, Grads grads) {
    if (!grads.differentiable()) {
      *grads[0] = dispatch(kCrossEntropyGrad, logits, labels, dout);
      return;
    }
    const Tensor is_label =
        unsqueeze(labels, 1) == arange(logits.size(1), DType::i64, logits.device());
    const Tensor error = softmax(cast(logits, dout.dtype())) - cast(is_label, dout.dtype());
    *grads[0] = cast(error * unsqueeze(dout, 1), logits.dtype());
  });
  return losses;
}

void require_alike(const Tensor& x, const Tensor& targets) {
  require_dense(x);
  require_dense(targets);
  require_same_type(x, targets);
  require_float(x);
  require(x.shape() == targets.shape(), "the shapes differ");
}

}  // namespace

Tensor cross_entropy(const Tensor& logits, const Tensor& labels,
                     const CrossEntropyOptions& options) {
  const Call call("cross_entropy", {{"logits", logits}, {"labels", labels}});
  require_dense(logits);
  require(logits.rank() == 2 && labels.shape() == Shape{logits.size(0)},
          "the logits must be [rows, classes], and the labels [rows]");
  const auto chosen = [&](const Tensor& x) {
    return options.rows.defined() ? index_select(x, 0, options.rows) : x;
  };
  const Tensor classes = checked_indices(chosen(labels));
  const Tensor losses = row_losses(chosen(logits), classes);
  if (!options.class_weights.defined()) return cast(mean(losses), logits.dtype());

  require_dense(options.class_weights);
  require_same_type(logits, options.class_weights);
  require(options.class_weights.shape() == Shape{logits.size(1)},
          "the class weights are {}; there must be one for each class",
          describe(options.class_weights));
  const Tensor weights = index_select(widened(options.class_weights), 0, classes);
  return cast(dot(losses, weights) / sum(weights), logits.dtype());
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& targets,
                                        const Tensor& positive_weight) {
  const Call call("binary_cross_entropy_with_logits", {{"logits", logits}, {"targets", targets}});
  require_alike(logits, targets);
  const Tensor x = widened(logits);
  const Tensor negative = 1 - widened(targets);
  Tensor log_likelihood = log_sigmoid(x);
  if (positive_weight.defined()) {
    require_dense(positive_weight);
    require_same_type(logits, positive_weight);
    require(broadcast_shapes(positive_weight.shape(), x.shape()) == x.shape(),
            "the positive weight is {}, which does not broadcast to the logits",
            describe(positive_weight));
    log_likelihood = log_likelihood * (negative + widened(positive_weight) * widened(targets));
  }
  return cast(mean(negative * x - log_likelihood), logits.dtype());
}

Tensor mean_squared_error(const Tensor& x, const Tensor& targets) {
  const Call call("mean_squared_error", {{"x", x}, {"targets", targets}});
  require_alike(x, targets);
  // As a dot product, the squares are never stored.
  const Tensor error = reshape(widened(x) - widened(targets), {x.numel()});
  const Tensor total = dispatch(kDot, error, error);
  record(total, {error},
         [error](const Tensor& dout, Grads grads) { *grads[0] = error * (2 * dout); });
  return cast(total / static_cast<double>(x.numel()), x.dtype());
}

}  // namespace tulle
