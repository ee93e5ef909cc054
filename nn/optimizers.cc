#include "tulle/nn/optimizers.h"

#include <fmt/format.h>

#include <cmath>
#include <string>
#include <string_view>

#include "tulle/core/check.h"
#include "tulle/core/internal.h"

namespace tulle::optim {

using namespace tulle::internal;

namespace {

// Checkpoints compare these texts, so their wording is part of the format.
std::string settings_text(std::string_view name, std::string_view own, const auto& options) {
  return fmt::format("{}({}, weight_decay = {}{})", name, own, options.weight_decay,
                     options.used_rows_only ? ", used_rows_only" : "");
}

template <class Group>
Group adam_group(std::string_view name, const auto& options, double Group::* decay) {
  const auto [lr, beta1, beta2, eps, weight_decay, used_rows_only] = options;
  require(beta1 >= 0 && beta1 < 1 && beta2 >= 0 && beta2 < 1,
          "the betas are {} and {}; each must be at least 0 and below 1", beta1, beta2);
  const std::string own = fmt::format("beta1 = {}, beta2 = {}, eps = {}", beta1, beta2, eps);
  Group group = {.settings = settings_text(name, own, options),
                 .rule = UpdateRule::adam,
                 .lr = lr,
                 .beta1 = beta1,
                 .beta2 = beta2,
                 .eps = eps,
                 .used_rows_only = used_rows_only};
  group.*decay = weight_decay;
  return group;
}

}  // namespace

void Sgd::add_group(const std::vector<Tensor>& parameters, const SgdOptions& options) {
  const Call call("Sgd");
  const auto [lr, momentum, nesterov, weight_decay, used_rows_only] = options;
  require(momentum >= 0 && std::isfinite(momentum),
          "the momentum is {}; it must not be negative or infinite", momentum);
  require(momentum > 0 || !nesterov, "Nesterov's rule needs a momentum");
  const UpdateRule with_momentum = nesterov ? UpdateRule::nesterov : UpdateRule::momentum;
  const std::string own = fmt::format("momentum = {}{}", momentum, nesterov ? ", nesterov" : "");
  add(parameters, {.settings = settings_text("Sgd", own, options),
                   .rule = momentum == 0 ? UpdateRule::plain : with_momentum,
                   .lr = lr,
                   .beta1 = momentum,
                   .penalty = weight_decay,
                   .used_rows_only = used_rows_only});
}

void Adam::add_group(const std::vector<Tensor>& parameters, const AdamOptions& options) {
  const Call call("Adam");
  add(parameters, adam_group("Adam", options, &Group::penalty));
}

void AdamW::add_group(const std::vector<Tensor>& parameters, const AdamWOptions& options) {
  const Call call("AdamW");
  add(parameters, adam_group("AdamW", options, &Group::decay));
}

}  // namespace tulle::optim
