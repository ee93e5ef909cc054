#include <cmath>
#include <numbers>

#include "tests/cases/case.h"

namespace tulle::cases {
namespace {

using reference::Number;

struct Row {
  std::string op;
  DTypes types;
  std::function<Tensor(const Tensor&)> run;
  Number (*expected)(Number);
  double low = -2;
  double high = 2;
};

// The bodies of a row, over a tensor or a number `x`, or the real number `r`.
#define OP(...) [](const Tensor& x) -> Tensor { return __VA_ARGS__; }
#define COMPLEX(...) [](Number x) -> Number { return __VA_ARGS__; }
#define REAL(...)              \
  [](Number x) -> Number {     \
    const double r = x.real(); \
    return __VA_ARGS__;        \
  }

constexpr DTypes kInexact = kInexactTypes;

Number one(Number) { return 1; }

std::vector<Row> rows() {
  return {
      {"sin", kInexact, sin, COMPLEX(std::sin(x))},
      {"cos", kInexact, cos, COMPLEX(std::cos(x))},
      {"tan", kInexact, tan, COMPLEX(std::tan(x)), -1, 1},
      {"asin", kInexact, asin, COMPLEX(std::asin(x)), -0.9, 0.9},
      {"acos", kInexact, acos, COMPLEX(std::acos(x)), -0.9, 0.9},
      {"atan", kInexact, atan, COMPLEX(std::atan(x))},
      {"sinh", kInexact, sinh, COMPLEX(std::sinh(x))},
      {"cosh", kInexact, cosh, COMPLEX(std::cosh(x))},
      {"tanh", kInexact, tanh, COMPLEX(std::tanh(x))},
      {"asinh", kInexact, asinh, COMPLEX(std::asinh(x))},
      {"acosh", kInexact, acosh, COMPLEX(std::acosh(x)), 1.2, 4},
      {"acosh, left half", kComplexTypes, acosh, COMPLEX(std::acosh(x)), -3, -0.5},
      {"atanh", kInexact, atanh, COMPLEX(std::atanh(x)), -0.9, 0.9},
      {"sqrt", kInexact, sqrt, COMPLEX(std::sqrt(x)), 0.2, 4},
      {"exp", kInexact, exp, COMPLEX(std::exp(x))},
      {"expm1", kInexact, expm1,
       COMPLEX(std::abs(x) < 1 ? 2.0 * std::exp(x / 2.0) * std::sinh(x / 2.0) : std::exp(x) - 1.0)},
      {"log", kInexact, log, COMPLEX(std::log(x)), 0.2, 4},
      {"log1p", kInexact, log1p,
       COMPLEX(std::abs(x) < 0.5 ? 2.0 * std::atanh(x / (2.0 + x)) : std::log(1.0 + x)), -0.7, 2},
      {"sigmoid", kInexact, sigmoid, COMPLEX(1.0 / (1.0 + std::exp(-x)))},
      {"pow 2.5", kInexact, OP(pow(x, 2.5)), COMPLEX(std::pow(x, 2.5)), 0.2, 2},
      {"pow 3", kInexact, OP(pow(x, 3)), COMPLEX(x * x * x)},
      {"pow 0.5", kInexact, OP(pow(x, 0.5)), COMPLEX(std::sqrt(x)), 0.2, 2},
      {"pow -1", kInexact, OP(pow(x, -1)), COMPLEX(1.0 / x), 0.5, 2},
      {"pow 0", kInexact, OP(pow(x, 0)), one},
      {"pow 1", kInexact, OP(pow(x, 1)), COMPLEX(x)},
      {"erf", kFloatTypes, erf, REAL(std::erf(r))},
      {"gelu", kFloatTypes, gelu, REAL(r * std::erfc(-r / std::numbers::sqrt2) / 2)},
      {"softplus", kFloatTypes, softplus, REAL(reference::softplus(r)), -6, 6},
      {"log_sigmoid", kFloatTypes, log_sigmoid, REAL(-reference::softplus(-r)), -6, 6},
      {"elu", kFloatTypes, OP(elu(x, 0.7)), REAL(r > 0 ? r : 0.7 * std::expm1(r))},
      {"leaky_relu", kFloatTypes, OP(leaky_relu(x, 0.2)), REAL(r > 0 ? r : 0.2 * r)},
      {"relu", kOrderedTypes, relu, REAL(std::max(r, 0.0))},
      {"relu6", kOrderedTypes, relu6, REAL(std::clamp(r, 0.0, 6.0)), -3, 9},
      {"clamp", kOrderedTypes, OP(clamp(x, -1, 1)), REAL(std::clamp(r, -1.0, 1.0))},
      {"neg", kNumberTypes, neg, COMPLEX(-x)},
      {"square", kNumberTypes, square, COMPLEX(x * x)},
      {"abs", kNumberTypes, abs, COMPLEX(std::abs(x))},
      {"sign", kNumberTypes, sign, COMPLEX(x == 0.0 ? x : x / std::abs(x))},
      {"conj", kNumberTypes, conj, COMPLEX(std::conj(x))},
      {"real", kNumberTypes, real, COMPLEX(x.real())},
      {"imag", kNumberTypes, imag, COMPLEX(x.imag())},
      {"isnan", kAllTypes, isnan, REAL(std::isnan(r) ? 1 : 0)},
      {"scale", kNumberTypes, OP(scale(x, 2, 3)), COMPLEX(2.0 * x + 3.0)},
      {"scale, bias first", kNumberTypes, OP(scale(x, 2, 3, false)), COMPLEX(2.0 * (x + 3.0))},
      {"1 * x", kNumberTypes, OP(1 * x), COMPLEX(x)},
      {"3 * x", kNumberTypes, OP(3 * x), COMPLEX(3.0 * x)},
      {"x / 3", kInexact, OP(x / 3), COMPLEX(x / 3.0)},
      {"3 / x", kInexact, OP(3 / x), COMPLEX(3.0 / x), 0.5, 2},
      {"x < 0.5", kComparableTypes, OP(x < 0.5), REAL(r < 0.5 ? 1 : 0)},
      {"1 <= x", kComparableTypes, OP(1 <= x), REAL(1 <= r ? 1 : 0)},
      {"clone", kAllTypes, clone, COMPLEX(x)},
      {"cast to c128", kAllTypes, OP(cast(x, DType::c128)), COMPLEX(x)},
      {"cast to f64", kAllTypes, OP(cast(x, DType::f64)), COMPLEX(x.real())},
      {"cast to i32", kAllTypes, OP(cast(x, DType::i32)), REAL(std::trunc(r))},
      {"cast to bool", kAllTypes, OP(cast(x, DType::boolean)), COMPLEX(x == 0.0 ? 0 : 1)},
      {"ones_like", kAllTypes, ones_like, one},
  };
}

}  // namespace

void add_unary(Table& table) {
  for (const Row& row : rows()) {
    for (const Input& input : {dense({3, 13}), dense({}), dense({2, 0}), in(Layout::csr, {4, 5}),
                               in(Layout::coo, {3, 3, 2}).with_value_dims(1),
                               in(Layout::coo, {2, 5}).filled(Fill::none)}) {
      table.push_back({row.op,
                       row.types,
                       {input.within(row.low, row.high)},
                       TULLE_RUN(row.run(x[0])),
                       TULLE_EXPECT(map(x[0], row.expected))});
    }
  }
}

}  // namespace tulle::cases
