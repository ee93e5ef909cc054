#include "tulle/ops/losses.h"

#include <cmath>
#include <limits>

#include "tulle/ops/arithmetic.h"
#include "tulle/ops/compare.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/create.h"
#include "tulle/ops/indexing.h"
#include "tulle/ops/internal/map.h"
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

// A GPU reports a bad target as it does a bad label, when it is next waited for.
void check_chances(const Tensor& targets) {
  if (targets.numel() == 0) return;
  const Tensor least = min(detach(targets));
  const Tensor most = max(detach(targets));
  if (targets.device().is_cpu()) {
    const auto worst = (least.item<double>() >= 0 ? most : least).item<double>();
    require(!(worst < 0 || worst > 1),
            "a target is {}; each must be from 0 to 1, so leave out the rows that have no label",
            worst);
    return;
  }
  const Tensor label = where(least < 0, -1, where(most > 1, 2, zeros_like(most)));
  dispatch(kCrossEntropy, zeros({1, 2}, DType::f32, targets.device()),
           cast(label, DType::i64).view({1}));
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
  // A class with no weight costs nothing, even where its logit is -inf.
  const Tensor counted =
      where(weights == 0 && losses == std::numeric_limits<double>::infinity(), 0, losses);
  return cast(dot(counted, weights / sum(weights)), logits.dtype());
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& targets,
                                        const Tensor& positive_weight) {
  const Call call("binary_cross_entropy_with_logits", {{"logits", logits}, {"targets", targets}});
  require_alike(logits, targets);
  const Tensor x = widened(logits);
  const Tensor chances = widened(targets);
  check_chances(chances);
  const Tensor no = 1 - chances;
  Tensor yes = chances;
  if (positive_weight.defined()) {
    require_dense(positive_weight);
    require_same_type(logits, positive_weight);
    require(broadcast_shapes(positive_weight.shape(), x.shape()) == x.shape(),
            "the positive weight is {}, which does not broadcast to the logits",
            describe(positive_weight));
    yes = chances * widened(positive_weight);
  }
  const Tensor losses = evaluate<formulas::BinaryLoss>(x, no, yes);
  record(losses, {x, no, yes}, [x, no, yes](const Tensor& dout, Grads grads) {
    if (grads[0]) {
      *grads[0] = dout * (grads.differentiable() ? no * sigmoid(x) - yes * sigmoid(-x)
                                                 : evaluate<formulas::BinaryLossSlope>(x, no, yes));
    }
    if (grads[1]) *grads[1] = dout * softplus(x);
    if (grads[2]) *grads[2] = dout * softplus(-x);
  });
  return cast(mean(losses), logits.dtype());
}

Tensor mean_squared_error(const Tensor& x, const Tensor& targets) {
  const Call call("mean_squared_error", {{"x", x}, {"targets", targets}});
  require_alike(x, targets);
  // As a dot product, the squares are never stored.
  const Tensor error = reshape(widened(x) - widened(targets), {x.numel()});
  const auto count = static_cast<double>(x.numel());
  // The mean may fit where the sum does not. A GPU is not asked, and so not waited for.
  Tensor loss = x.device().is_cpu() ? dispatch(kDot, error, error) / count : Tensor();
  if (!loss.defined() || std::isinf(loss.item<double>())) {
    loss = cast(square(cast(norm(detach(error)), DType::f64)) / count, error.dtype());
  }
  record(loss, {error}, [error, count](const Tensor& dout, Grads grads) {
    *grads[0] = error * (dout * (2 / count));
  });
  return cast(loss, x.dtype());
}

}  // namespace tulle
