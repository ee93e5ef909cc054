#include "tulle/nn/optimizers.h"

#include "tulle/core/check.h"
#include "tulle/core/internal.h"

namespace tulle::optim {

using namespace tulle::internal;

namespace {

void check_betas(double beta1, double beta2) {
  require(beta1 >= 0 && beta1 < 1 && beta2 >= 0 && beta2 < 1,
          "the betas are {} and {}; each must be at least 0 and below 1", beta1, beta2);
}

}  // namespace

void Sgd::add_group(const std::vector<Tensor>& parameters, const SgdOptions& options) {
  const Call call("Sgd");
  const auto [lr, momentum, nesterov, weight_decay] = options;
  require(momentum >= 0, "the momentum is {}; it must not be negative", momentum);
  require(momentum > 0 || !nesterov, "Nesterov's rule needs a momentum");
  const UpdateRule with_momentum = nesterov ? UpdateRule::nesterov : UpdateRule::momentum;
  add(parameters,
      {momentum == 0 ? UpdateRule::plain : with_momentum, lr, momentum, 0, 0, weight_decay, 0});
}

void Adam::add_group(const std::vector<Tensor>& parameters, const AdamOptions& options) {
  const Call call("Adam");
  const auto [lr, beta1, beta2, eps, weight_decay] = options;
  check_betas(beta1, beta2);
  add(parameters, {UpdateRule::adam, lr, beta1, beta2, eps, weight_decay, 0});
}

void AdamW::add_group(const std::vector<Tensor>& parameters, const AdamWOptions& options) {
  const Call call("AdamW");
  const auto [lr, beta1, beta2, eps, weight_decay] = options;
  check_betas(beta1, beta2);
  add(parameters, {UpdateRule::adam, lr, beta1, beta2, eps, 0, weight_decay});
}

}  // namespace tulle::optim
