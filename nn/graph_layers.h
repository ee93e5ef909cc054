#pragma once

#include <optional>
#include <utility>

#include "tulle/nn/linear.h"
#include "tulle/ops/messages.h"
#include "tulle/ops/random.h"

// Layers that match PyG's. `x` has a row for each of the graph's columns, dense or sparse, and the
// result has one for each of its rows. A graph may have fewer rows than columns, as a sampled block
// does: its rows are then the first of its columns.
namespace tulle::nn {

/// Settings for GcnConv.
struct GcnConvOptions {
  bool bias = true;
};

/// graph · x · weight + bias (Kipf and Welling, 2017).
struct GcnConv {
  GcnConv(int64_t in, int64_t out, const GcnConvOptions& options = {});
  /// The graph's values are used as they are, and may be learned: see gcn_normalize.
  Tensor operator()(const Tensor& graph, const Tensor& x) const;

  Tensor weight;  ///< [in, out]
  Tensor bias;    ///< [out], or undefined.
  TULLE_MODULE(weight, bias)
};

/// Settings for SageConv.
struct SageConvOptions {
  Reduce reduce = Reduce::mean;
  bool bias = true;
};

/// neighbours(the mean of the neighbours' x) + self(x) (Hamilton, Ying and Leskovec, 2017).
struct SageConv {
  SageConv(int64_t in, int64_t out, const SageConvOptions& options = {});
  /// The graph's values are ignored. With max or min, x must be dense.
  Tensor operator()(const Tensor& graph, const Tensor& x) const;

  Reduce reduce;
  Linear neighbours;
  Linear self;
  TULLE_MODULE(neighbours, self)
};

/// Settings for GatConv.
struct GatConvOptions {
  /// The heads side by side, or else their mean.
  bool concat = true;
  double negative_slope = 0.2;
  /// On the attention weights.
  double dropout = 0;
  /// Each node attends to itself too, whether or not the graph has the loop.
  bool self_loops = true;
  bool bias = true;
};

/// Graph attention (Veličković and others, 2018).
struct GatConv {
  GatConv(int64_t in, int64_t out_per_head, int64_t heads = 1, const GatConvOptions& options = {});
  /// The graph's values are ignored. A layer with dropout needs the mode.
  Tensor operator()(const Tensor& graph, const Tensor& x, std::optional<Mode> mode = {}) const;

  GatConvOptions options;
  Tensor weight;            ///< [in, heads · out_per_head]
  Tensor target_attention;  ///< [heads, out_per_head]
  Tensor source_attention;  ///< [heads, out_per_head]
  Tensor bias;              ///< One for each output, or undefined.
  TULLE_MODULE(weight, target_attention, source_attention, bias)
};

/// Settings for GinConv.
struct GinConvOptions {
  double eps = 0;
  bool learn_eps = false;
};

namespace detail {
Tensor gin_eps(const GinConvOptions& options);
Tensor gin_sums(const Tensor& graph, const Tensor& x, double fixed_eps, const Tensor& learned_eps);
}  // namespace detail

/// network((1 + eps) · x + the sum of the neighbours' x) (Xu and others, 2019), for any model that
/// can be called on a tensor.
template <class Network>
struct GinConv {
  explicit GinConv(Network network, const GinConvOptions& options = {})
      : network(std::move(network)), fixed_eps(options.eps), eps(detail::gin_eps(options)) {}

  /// The graph's values are ignored, and x is dense. Further arguments, such as a mode, go to the
  /// network.
  template <class... Rest>
  Tensor operator()(const Tensor& graph, const Tensor& x, const Rest&... rest) const {
    return network(detail::gin_sums(graph, x, fixed_eps, eps), rest...);
  }

  Network network;
  double fixed_eps;
  Tensor eps;  ///< A scalar, if it is learned.
  TULLE_MODULE(network, eps)
};

}  // namespace tulle::nn
