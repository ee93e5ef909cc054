#pragma once

#include <cstdint>
#include <span>

#include "tulle/core/capture.h"
#include "tulle/core/dispatch.h"

// The ops that kernels are registered for. Elementwise ones are in map.h, and kCopy is core's.
// Callers have checked shapes and types. A null gradient is one that nobody asked for.
namespace tulle::internal {

// Primitives: each backend supplies these.

/// (out, value)
inline constinit const Op<void(const Tensor&, double)> kFill("fill");

/// (x [outer, n, inner], index) -> [outer, m, inner]. The i64 index is [m], or [outer, m, inner].
/// An index out of range is an error, which a GPU reports when it is next waited for.
inline constinit const Op<Tensor(const Tensor&, const Tensor&)> kGather("gather");

/// Distinct targets need no additions, and no order among them.
enum class Targets : bool { may_repeat, distinct };

/// (source [outer, m, inner], index, n, targets) -> [outer, n, inner]: the adjoint of kGather.
inline constinit const Op<Tensor(const Tensor&, const Tensor&, int64_t, Targets)> kScatterAdd(
    "scatter_add");

/// (target [n, inner], distinct i64 rows [m], source [m, inner]): overwrites those rows.
inline constinit const Op<void(const Tensor&, const Tensor&, const Tensor&)> kPutRows("put_rows");

/// Runs of consecutive rows of an [entries, width] array: a dense dimension, or a pattern's rows.
struct Segments {
  int64_t count;
  /// Of each segment, if there are no offsets.
  int64_t length = 0;
  /// i64 [count + 1].
  Tensor offsets = {};
};

/// Narrower integers are widened first.
inline constexpr DTypes kSumTypes = kInexactTypes | DTypes{DType::i64};

/// (x [entries, width], segments) -> [count, width]. An empty segment gives 0.
using ReduceOp = Op<Tensor(const Tensor&, const Segments&)>;
inline constinit const ReduceOp kSum("sum");
inline constinit const ReduceOp kMean("mean");
inline constinit const ReduceOp kMax("max");
inline constinit const ReduceOp kMin("min");
/// The 2-norm of real values, whose squares may be out of the type's range.
inline constinit const ReduceOp kLength("length");
inline constinit const ReduceOp kLogSumExp("logsumexp");

/// Probabilities, or their logarithms.
enum class Softmax : bool { plain, log };

/// (x [entries, width], segments, kind) -> [entries, width]
inline constinit const Op<Tensor(const Tensor&, const Segments&, Softmax)> kSoftmax("softmax");
/// (out, dout, segments, kind) -> dx
inline constinit const Op<Tensor(const Tensor&, const Tensor&, const Segments&, Softmax)>
    kSoftmaxGrad("softmax_grad");

/// (logits [rows, classes], labels) -> each row's loss, in the compute type
inline constinit const Op<Tensor(const Tensor&, const Tensor&)> kCrossEntropy("cross_entropy");
/// (logits, labels, dlosses) -> dlogits
inline constinit const Op<Tensor(const Tensor&, const Tensor&, const Tensor&)> kCrossEntropyGrad(
    "cross_entropy_grad");

/// Which end of an order comes first.
enum class Ranking : bool { largest, smallest };

/// (x [rows, n], k, ranking, excluded or null) -> i64 [rows, k]. NaN ranks first, ties go to the
/// lower index, and a row with too few candidates ends in -1.
inline constinit const Op<Tensor(const Tensor&, int64_t, Ranking, const Pattern*)> kTopK("top_k");

/// (x [batch, m, k], y [batch, k, n]) -> [batch, m, n]. No size is 0.
inline constinit const Op<Tensor(const Tensor&, const Tensor&)> kGemm("gemm", Views::accepted);

/// How a product is merged with what is there: alpha · product + beta · addend. With beta = 0 the
/// addend is not read, and may be undefined.
struct Blend {
  double alpha = 1;
  double beta = 0;
};

/// (a sparse [m, k], b [k, n], addend [m, n] or [n], blend, out [m, n]). The addend may be `out`.
inline constinit const Op<void(const Tensor&, const Tensor&, const Tensor&, Blend, const Tensor&)>
    kSpmm("spmm");

/// (c sparse [m, n], x [m, k], y [n, k], blend): blends x · yᵀ into c's values.
inline constinit const Op<void(const Tensor&, const Tensor&, const Tensor&, Blend)> kSddmm("sddmm");

/// (u [m, k], v [n, k], rows, cols) -> [pairs]. Undefined lists pair row i with row i.
inline constinit const Op<Tensor(const Tensor&, const Tensor&, const Tensor&, const Tensor&)>
    kPairDot("pair_dot");

/// The types of the sparse × sparse primitives. Halves are widened first.
inline constexpr DTypes kSpgemmTypes = kWideFloatTypes | kComplexTypes;

/// (x [m, k], y [k, n], pattern) -> the values of x · y on a pattern that covers the product
inline constinit const Op<Tensor(const Tensor&, const Tensor&, const Pattern&)> kSpgemm("spgemm");

/// (g [m, n], y [k, n], pattern) -> the values of g · yᵀ on an [m, k] pattern, whose product with y
/// is covered by g. It costs what that product does.
inline constinit const Op<Tensor(const Tensor&, const Tensor&, const Pattern&)> kSampledSpgemm(
    "sampled_spgemm");

inline constexpr DTypes kUniformTypes = kWideFloatTypes | DTypes{DType::i64};

/// (out, key, range): floats in [0, 1), or integers in [0, range).
inline constinit const Op<void(const Tensor&, Fresh<RandomKey>, uint64_t)> kUniform("uniform");

/// A bit mask is an i32 list. Element i has bit i % 32 of word i / 32, and spare bits mean nothing.
inline constexpr int64_t kMaskBits = 32;

/// (mask, key, p): clears each bit with probability p, as `random::kept_bits` defines.
inline constinit const Op<void(const Tensor&, Fresh<RandomKey>, double)> kDrawMask("draw_mask");

/// (x, mask) -> relu(x). Sets the mask where the gradient passes.
inline constinit const Op<Tensor(const Tensor&, const Tensor&)> kRectify("rectify");

/// (x, mask, factor) -> factor · x where the mask is set, and 0 elsewhere
inline constinit const Op<Tensor(const Tensor&, const Tensor&, double)> kApplyMask("apply_mask");

/// A matrix's entries, with a weight for each head.
struct Edges {
  const Pattern& pattern;
  /// [nnz, heads]
  Tensor weights;
  /// If defined, entry e has weights[order[e]], which spares a transpose a copy of them.
  Tensor order = {};
};

/// What a row makes of its entries. aggregation-inl.h defines each.
enum class Aggregation : uint8_t { sum, max, min, ties, winners, weights };

/// (x [n, heads, width], edges [m, n], aggregation, own [m, heads, width], extremes like x)
/// -> [m, heads, width]. An empty row gives 0. Operands that the aggregation does not read may be
/// undefined, but x always gives the type and the width.
inline constinit const Op<Tensor(const Tensor&, const Edges&, Aggregation, const Tensor&,
                                 const Tensor&)>
    kAggregate("aggregate");

/// (u [m, heads, width], v [n, heads, width], pattern) -> [nnz, heads]
inline constinit const Op<Tensor(const Tensor&, const Tensor&, const Pattern&)> kHeadDots(
    "head_dots");

/// How an entry's score comes from the query of its row and the key of its column.
struct Scoring {
  /// factor · dot(query, key), or leaky_relu(query + key, factor) of a width of 1.
  enum class Form : bool { dot, additive };

  const Pattern& pattern;
  Form form;
  double factor;
};

/// (queries [m, heads, width], keys [n, heads, width], scoring) -> each row's softmax of its
/// scores, [nnz, heads]
inline constinit const Op<Tensor(const Tensor&, const Tensor&, const Scoring&)> kAttentionWeights(
    "attention_weights");

/// What attention's forward pass read and saved. `kept` is the weights after dropout.
struct Attended {
  Tensor queries;
  Tensor keys;
  Tensor values;
  Tensor weights;
  Tensor kept;
};

/// (dout, attended, scoring) -> the gradient of each dot(query, key) or query + key, [nnz, heads]
inline constinit const Op<Tensor(const Tensor&, const Attended&, const Scoring&)> kAttentionGrad(
    "attention_grad");

/// (x [rows, width], eps) -> each row less its mean, over sqrt(its variance + eps)
inline constinit const Op<Tensor(const Tensor&, double)> kStandardize("standardize");
/// (x, dout, eps) -> dx
inline constinit const Op<Tensor(const Tensor&, const Tensor&, double)> kStandardizeGrad(
    "standardize_grad");

/// The settings that one step shares across its tensors.
struct OptimizerStep {
  UpdateRule rule;
  double step_size;        ///< lr, or for Adam lr / (1 - beta1^t)
  double deviation_scale;  ///< 1 / sqrt(1 - beta2^t)
  double beta1;            ///< Or the momentum.
  double beta2;
  double eps;
  double penalty;  ///< This times the weight is added to the gradient.
  double shrink;   ///< The weight is multiplied by this.
};

/// Contiguous tensors of one size. All but the gradient are updated in place. A moment that the
/// rule has no use for is undefined.
struct Update {
  Tensor weight;
  Tensor mean;
  Tensor variance;
  Tensor gradient;
  Fresh<OptimizerStep> step;
};

/// (the first weight, updates of its type on its device)
inline constinit const Op<void(const Tensor&, std::span<const Update>)> kOptimizerStep(
    "optimizer_step");

// Kernels over the primitives, written once for every backend. The operands of a product have the
// same batch dimensions, except that the right one of a sparse × sparse product may have none.

/// (x, y)
inline constinit const Op<Tensor(const Tensor&, const Tensor&)> kMatmul("matmul", Views::accepted);
/// (x, y, dout, dx, dy)
inline constinit const Op<void(const Tensor&, const Tensor&, const Tensor&, Tensor*, Tensor*)>
    kMatmulGrad("matmul_grad", Views::accepted);

/// (x, y, input, blend). The input broadcasts to the result.
inline constinit const Op<Tensor(const Tensor&, const Tensor&, const Tensor&, Blend)> kAddmm(
    "addmm", Views::accepted);
/// (x, y, dout, blend, dinput, dx, dy). dinput has the result's shape.
inline constinit const Op<void(const Tensor&, const Tensor&, const Tensor&, Blend, Tensor*, Tensor*,
                               Tensor*)>
    kAddmmGrad("addmm_grad", Views::accepted);

/// (mask, x, y). The mask has the type of x, and its values are not read.
inline constinit const Op<Tensor(const Tensor&, const Tensor&, const Tensor&)> kMaskedMatmul(
    "masked_matmul", Views::accepted);
/// (dout, x, y, dx, dy)
inline constinit const Op<void(const Tensor&, const Tensor&, const Tensor&, Tensor*, Tensor*)>
    kMaskedMatmulGrad("masked_matmul_grad", Views::accepted);

/// (x [..., n], y [..., n]) -> [...]
inline constinit const Op<Tensor(const Tensor&, const Tensor&)> kDot("dot");
/// (x, y, dout, dx, dy)
inline constinit const Op<void(const Tensor&, const Tensor&, const Tensor&, Tensor*, Tensor*)>
    kDotGrad("dot_grad", Views::accepted);

}  // namespace tulle::internal
