#include <cmath>

#include "tests/cases/case.h"

namespace tulle::cases {
namespace {

using reference::Cell;
using reference::Index;

constexpr double kLr = 0.1, kDecay = 0.25, kBeta1 = 0.8, kBeta2 = 0.9, kEps = 1e-3;

// The weight x[0], after a step with the gradient x[1] and one with x[2].
template <class Optimizer, class Options>
Tensor stepped(const Tensors& x, const Options& options) {
  const Tensor weight = parameter(x[0]);
  Optimizer optimizer({weight}, options);
  optimizer.step({x[1]});
  optimizer.step({x[2]});
  return detach(weight);
}

struct Element {
  double weight;
  double mean = 0;
  double variance = 0;
};

using Rule = std::function<void(Element&, double gradient, int step)>;

void adam(Element& x, double g, int step) {
  x.mean += (1 - kBeta1) * (g - x.mean);
  x.variance += (1 - kBeta2) * (g * g - x.variance);
  x.weight -= kLr * x.mean / (1 - std::pow(kBeta1, step)) /
              (std::sqrt(x.variance / (1 - std::pow(kBeta2, step))) + kEps);
}

Rule sgd(double momentum, bool nesterov) {
  return [=](Element& x, double g, int) {
    g += kDecay * x.weight;
    x.mean = momentum * x.mean + g;
    x.weight -= kLr * (nesterov ? g + momentum * x.mean : x.mean);
  };
}

Array expected(const Arrays& x, const Rule& rule, bool used_rows_only) {
  return {x[0].shape, x[0].sparse, [&](const Index& i) {
            const Cell start = x[0].at(i);
            Element real = {start.value.real()};
            Element imag = {start.value.imag()};
            for (int step = 1; step <= 2; ++step) {
              const Cell g = x[step].at(i);
              if (!g.stored && used_rows_only) continue;
              rule(real, g.value.real(), step);
              rule(imag, g.value.imag(), step);
            }
            return Cell{{real.weight, imag.weight}, start.stored};
          }};
}

void add_rules(Table& table, const Input& weight, const Input& gradient,
               bool used_rows_only = false) {
  const auto add = [&](const std::string& name, const std::function<Tensor(const Tensors&)>& run,
                       const Rule& rule) {
    table.push_back({used_rows_only ? name + " on used rows" : name,
                     kInexactTypes,
                     {weight, gradient, gradient},
                     run,
                     TULLE_EXPECT(expected(x, rule, used_rows_only)),
                     false});
  };
  add("Adam",
      TULLE_RUN(stepped<optim::Adam>(
          x, optim::AdamOptions{kLr, kBeta1, kBeta2, kEps, kDecay, used_rows_only})),
      [](Element& x, double g, int step) { adam(x, g + kDecay * x.weight, step); });
  add("AdamW",
      TULLE_RUN(stepped<optim::AdamW>(
          x, optim::AdamWOptions{kLr, kBeta1, kBeta2, kEps, kDecay, used_rows_only})),
      [](Element& x, double g, int step) {
        x.weight *= 1 - kLr * kDecay;
        adam(x, g, step);
      });
  add("Sgd",
      TULLE_RUN(stepped<optim::Sgd>(x, optim::SgdOptions{kLr, 0, false, kDecay, used_rows_only})),
      sgd(0, false));
  add("Sgd with momentum",
      TULLE_RUN(
          stepped<optim::Sgd>(x, optim::SgdOptions{kLr, kBeta1, false, kDecay, used_rows_only})),
      sgd(kBeta1, false));
  add("Sgd by Nesterov",
      TULLE_RUN(
          stepped<optim::Sgd>(x, optim::SgdOptions{kLr, kBeta1, true, kDecay, used_rows_only})),
      sgd(kBeta1, true));
}

}  // namespace

void add_optimizers(Table& table) {
  for (const Input& input :
       {dense({3, 7}), dense({1100}), in(Layout::csr, {5, 7}), in(Layout::coo, {5, 7})}) {
    add_rules(table, input, input.filled(Fill::as_first));
  }
  for (const bool used_rows_only : {false, true})
    add_rules(table, dense({12, 5}), in(Layout::coo, {12, 5}).with_value_dims(1), used_rows_only);
}

}  // namespace tulle::cases
