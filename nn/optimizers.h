#pragma once

#include <vector>

#include "tulle/nn/optimizer.h"

// Each as PyTorch defines it.
namespace tulle::optim {

/// Settings for Sgd.
struct SgdOptions {
  double lr = 1e-3;
  double momentum = 0;
  bool nesterov = false;
  /// An L2 penalty: this times the weight is added to the gradient.
  double weight_decay = 0;
  /// A row-sparse gradient changes only its own rows of the weight and of the state, and so costs
  /// only those. Momentum and weight decay pass the other rows over.
  bool used_rows_only = false;
};

/// Stochastic gradient descent.
class Sgd : public Optimizer {
 public:
  explicit Sgd(const std::vector<Tensor>& parameters, const SgdOptions& options = {}) {
    add_group(parameters, options);
  }
  /// More parameters, with options of their own.
  void add_group(const std::vector<Tensor>& parameters, const SgdOptions& options);
};

/// Settings for Adam.
struct AdamOptions {
  double lr = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double eps = 1e-8;
  /// An L2 penalty: this times the weight is added to the gradient.
  double weight_decay = 0;
  /// A row-sparse gradient changes only its own rows of the weight and of the state, and so costs
  /// only those. Momentum and weight decay pass the other rows over.
  bool used_rows_only = false;
};

/// Kingma and Ba, 2015.
class Adam : public Optimizer {
 public:
  explicit Adam(const std::vector<Tensor>& parameters, const AdamOptions& options = {}) {
    add_group(parameters, options);
  }
  /// More parameters, with options of their own.
  void add_group(const std::vector<Tensor>& parameters, const AdamOptions& options);
};

/// Settings for AdamW.
struct AdamWOptions {
  double lr = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double eps = 1e-8;
  /// Each step multiplies the weight by 1 - lr · this.
  double weight_decay = 0.01;
  /// A row-sparse gradient changes only its own rows of the weight and of the state, and so costs
  /// only those. Momentum and weight decay pass the other rows over.
  bool used_rows_only = false;
};

/// Adam with its weight decay apart from the gradient (Loshchilov and Hutter, 2019).
class AdamW : public Optimizer {
 public:
  explicit AdamW(const std::vector<Tensor>& parameters, const AdamWOptions& options = {}) {
    add_group(parameters, options);
  }
  /// More parameters, with options of their own.
  void add_group(const std::vector<Tensor>& parameters, const AdamWOptions& options);
};

}  // namespace tulle::optim
