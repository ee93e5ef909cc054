// Every elementwise function, and its derivative, written once.
//
// `value` is the function. `chain(g, v)` takes the gradient of the result to that of the input,
// where v is the input or the result, as the formula's Saves says. V is a SIMD vector, a GPU
// scalar, a complex number or, for a backward pass that is itself recorded, a whole Tensor.
//
// The build lists each `struct Name : Unary<...>` or `Formula<...>` here in TULLE_FORMULAS.
//
// There is no include guard. Highway needs its own copy inside each target's namespace, and
// formulas.h makes the one that everything else uses.

// NOLINTBEGIN(performance-unnecessary-value-param): V is most often a register.

TULLE_FORMULA V sigmoid(V x) { return 1 / (1 + exp(-x)); }
TULLE_FORMULA V larger(V x, V y) { return where(x != x, x, where(x > y, x, y)); }
TULLE_FORMULA V smaller(V x, V y) { return where(x != x, x, where(x < y, x, y)); }
TULLE_FORMULA V softplus(V x) { return where(x < 0, 0, x) + log1p(exp(-magnitude(x))); }
TULLE_FORMULA V normal_cdf(V x) { return 0.5 + 0.5 * erf(x * (std::numbers::sqrt2 / 2)); }

// The common exponents are many times faster without a logarithm.
TULLE_FORMULA V power(V x, double exponent) {
  if (exponent == 1) return x;
  if (exponent == 2) return x * x;
  if (exponent == 3) return x * x * x;
  if (exponent == -1) return 1 / x;
  if (exponent == 0.5) return sqrt(x);
  if (exponent == -0.5) return 1 / sqrt(x);
  return pow(x, exponent);
}

// Trigonometric and hyperbolic functions.

struct Sin : Unary<kInexactTypes> {
  static constexpr std::string_view kName = "sin";
  TULLE_FORMULA V value(V x, Constants) { return sin(x); }
  TULLE_FORMULA V chain(V g, V x, Constants) { return g * conj(cos(x)); }
};

struct Cos : Unary<kInexactTypes> {
  static constexpr std::string_view kName = "cos";
  TULLE_FORMULA V value(V x, Constants) { return cos(x); }
  TULLE_FORMULA V chain(V g, V x, Constants) { return -g * conj(sin(x)); }
};

struct Tan : Unary<kInexactTypes, Saves::result> {
  static constexpr std::string_view kName = "tan";
  TULLE_FORMULA V value(V x, Constants) { return tan(x); }
  TULLE_FORMULA V chain(V g, V y, Constants) { return g * conj(1 + y * y); }
};

struct Asin : Unary<kInexactTypes> {
  static constexpr std::string_view kName = "asin";
  TULLE_FORMULA V value(V x, Constants) { return asin(x); }
  TULLE_FORMULA V chain(V g, V x, Constants) { return g / conj(sqrt(1 - x) * sqrt(1 + x)); }
};

struct Acos : Unary<kInexactTypes> {
  static constexpr std::string_view kName = "acos";
  TULLE_FORMULA V value(V x, Constants) { return acos(x); }
  TULLE_FORMULA V chain(V g, V x, Constants c) { return -Asin::chain(g, x, c); }
};

struct Atan : Unary<kInexactTypes> {
  static constexpr std::string_view kName = "atan";
  TULLE_FORMULA V value(V x, Constants) { return atan(x); }
  TULLE_FORMULA V chain(V g, V x, Constants) { return g / conj(1 + x * x); }
};

struct Sinh : Unary<kInexactTypes> {
  static constexpr std::string_view kName = "sinh";
  TULLE_FORMULA V value(V x, Constants) { return sinh(x); }
  TULLE_FORMULA V chain(V g, V x, Constants) { return g * conj(cosh(x)); }
};

struct Cosh : Unary<kInexactTypes> {
  static constexpr std::string_view kName = "cosh";
  TULLE_FORMULA V value(V x, Constants) { return cosh(x); }
  TULLE_FORMULA V chain(V g, V x, Constants) { return g * conj(sinh(x)); }
};

struct Tanh : Unary<kInexactTypes, Saves::result> {
  static constexpr std::string_view kName = "tanh";
  TULLE_FORMULA V value(V x, Constants) { return tanh(x); }
  TULLE_FORMULA V chain(V g, V y, Constants) { return g * conj(1 - y * y); }
};

struct Asinh : Unary<kInexactTypes> {
  static constexpr std::string_view kName = "asinh";
  TULLE_FORMULA V value(V x, Constants) { return asinh(x); }
  // sqrt(1 + x²), in units in which the square does not overflow.
  TULLE_FORMULA V chain(V g, V x, Constants) {
    const V unit = 1 / (1 + magnitude(x));
    const V scaled = where(unit == 0, 1, x * unit);
    return g * unit / conj(sqrt(unit * unit + scaled * scaled));
  }
};

struct Acosh : Unary<kInexactTypes> {
  static constexpr std::string_view kName = "acosh";
  TULLE_FORMULA V value(V x, Constants) { return acosh(x); }
  // Two roots, because one would take the wrong branch in the left half of the complex plane.
  TULLE_FORMULA V chain(V g, V x, Constants) { return g / conj(sqrt(x - 1) * sqrt(x + 1)); }
};

struct Atanh : Unary<kInexactTypes> {
  static constexpr std::string_view kName = "atanh";
  TULLE_FORMULA V value(V x, Constants) { return atanh(x); }
  TULLE_FORMULA V chain(V g, V x, Constants) { return g / conj((1 - x) * (1 + x)); }
};

// Powers, exponentials and logarithms.

struct Square : Unary<kNumberTypes> {
  static constexpr std::string_view kName = "square";
  TULLE_FORMULA V value(V x, Constants) { return x * x; }
  TULLE_FORMULA V chain(V g, V x, Constants) { return g * conj(x + x); }
};

struct Sqrt : Unary<kInexactTypes, Saves::result> {
  static constexpr std::string_view kName = "sqrt";
  TULLE_FORMULA V value(V x, Constants) { return sqrt(x); }
  TULLE_FORMULA V chain(V g, V y, Constants) { return g / conj(y + y); }
};

struct Pow : Unary<kInexactTypes> {
  static constexpr std::string_view kName = "pow";
  TULLE_FORMULA V value(V x, Constants c) { return power(x, c.a); }
  // x^0 is flat even at 0, where x^-1 is not finite.
  TULLE_FORMULA V chain(V g, V x, Constants c) {
    return g * conj(power(x, c.a == 0 ? 0 : c.a - 1) * c.a);
  }
};

struct Exp : Unary<kInexactTypes, Saves::result> {
  static constexpr std::string_view kName = "exp";
  TULLE_FORMULA V value(V x, Constants) { return exp(x); }
  TULLE_FORMULA V chain(V g, V y, Constants) { return g * conj(y); }
};

struct Expm1 : Unary<kInexactTypes> {
  static constexpr std::string_view kName = "expm1";
  TULLE_FORMULA V value(V x, Constants) { return expm1(x); }
  TULLE_FORMULA V chain(V g, V x, Constants) { return g * conj(exp(x)); }
};

struct Log : Unary<kInexactTypes> {
  static constexpr std::string_view kName = "log";
  TULLE_FORMULA V value(V x, Constants) { return log(x); }
  TULLE_FORMULA V chain(V g, V x, Constants) { return g / conj(x); }
};

struct Log1p : Unary<kInexactTypes> {
  static constexpr std::string_view kName = "log1p";
  TULLE_FORMULA V value(V x, Constants) { return log1p(x); }
  TULLE_FORMULA V chain(V g, V x, Constants) { return g / conj(1 + x); }
};

struct Erf : Unary<kFloatTypes> {
  static constexpr std::string_view kName = "erf";
  TULLE_FORMULA V value(V x, Constants) { return erf(x); }
  TULLE_FORMULA V chain(V g, V x, Constants) {
    return g * exp(-x * x) * (2 * std::numbers::inv_sqrtpi);
  }
};

// Activations.

// Its gradient is a bit mask.
struct Relu : Formula<1, kOrderedTypes> {
  static constexpr std::string_view kName = "relu";
  TULLE_FORMULA V value(V x, Constants) { return where(x < 0, 0, x); }
};

struct LeakyRelu : Unary<kFloatTypes> {
  static constexpr std::string_view kName = "leaky_relu";
  TULLE_FORMULA V value(V x, Constants c) { return where(x > 0, x, x * c.a); }
  TULLE_FORMULA V chain(V g, V x, Constants c) { return where(x > 0, g, g * c.a); }
};

struct Clamp : Unary<kOrderedTypes> {
  static constexpr std::string_view kName = "clamp";
  TULLE_FORMULA V value(V x, Constants c) { return where(x < c.a, c.a, where(x > c.b, c.b, x)); }
  TULLE_FORMULA V chain(V g, V x, Constants c) { return where(x < c.a, 0, where(x > c.b, 0, g)); }
};

struct Relu6 : Unary<kOrderedTypes, Saves::result> {
  static constexpr std::string_view kName = "relu6";
  TULLE_FORMULA V value(V x, Constants) { return Clamp::value(x, {0, 6}); }
  TULLE_FORMULA V chain(V g, V y, Constants) { return where(y <= 0, 0, where(y >= 6, 0, g)); }
};

struct Elu : Unary<kFloatTypes> {
  static constexpr std::string_view kName = "elu";
  TULLE_FORMULA V value(V x, Constants c) { return where(x > 0, x, expm1(x) * c.a); }
  // The exponential must not overflow where it is unused: its own derivative would be 0 · inf.
  TULLE_FORMULA V chain(V g, V x, Constants c) {
    return where(x > 0, g, g * exp(where(x > 0, 0, x)) * c.a);
  }
};

struct Gelu : Unary<kFloatTypes> {
  static constexpr std::string_view kName = "gelu";
  // Far out, -inf · 0 would be NaN.
  TULLE_FORMULA V value(V x, Constants) { return where(x < -40, 0, x * normal_cdf(x)); }
  TULLE_FORMULA V chain(V g, V x, Constants) {
    constexpr double kPeakDensity = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    const V z = Clamp::value(x, {-40, 40});
    return g * (normal_cdf(z) + z * exp(z * z * -0.5) * kPeakDensity);
  }
};

struct Sigmoid : Unary<kInexactTypes, Saves::result> {
  static constexpr std::string_view kName = "sigmoid";
  TULLE_FORMULA V value(V x, Constants) { return sigmoid(x); }
  TULLE_FORMULA V chain(V g, V y, Constants) { return g * conj(y * (1 - y)); }
};

struct Softplus : Unary<kFloatTypes> {
  static constexpr std::string_view kName = "softplus";
  TULLE_FORMULA V value(V x, Constants) { return softplus(x); }
  TULLE_FORMULA V chain(V g, V x, Constants) { return g * sigmoid(x); }
};

struct LogSigmoid : Unary<kFloatTypes> {
  static constexpr std::string_view kName = "log_sigmoid";
  TULLE_FORMULA V value(V x, Constants) { return -softplus(-x); }
  TULLE_FORMULA V chain(V g, V x, Constants) { return g * sigmoid(-x); }
};

// Signs, and the parts of complex numbers.

struct Neg : Unary<kNumberTypes, Saves::nothing> {
  static constexpr std::string_view kName = "neg";
  TULLE_FORMULA V value(V x, Constants) { return -x; }
  TULLE_FORMULA V chain(V g, V, Constants) { return -g; }
};

struct Abs : Unary<kNumberTypes, Saves::input, Yields::real> {
  static constexpr std::string_view kName = "abs";
  TULLE_FORMULA V value(V x, Constants) { return magnitude(x); }
  TULLE_FORMULA V chain(V g, V x, Constants) { return g * sign(x); }
};

struct Sign : Formula<1, kOrderedTypes> {
  static constexpr std::string_view kName = "sign";
  TULLE_FORMULA V value(V x, Constants) { return sign(x); }
};

struct ComplexSign : Unary<kComplexTypes> {
  static constexpr std::string_view kName = "complex_sign";
  TULLE_FORMULA V value(V x, Constants) { return sign(x); }
  // It turns with the part of a change that is across it.
  TULLE_FORMULA V chain(V g, V x, Constants) {
    const V across = (g - conj(g) * sign(x) * sign(x)) * 0.5;
    return where(x == 0, 0, across / where(x == 0, 1, magnitude(x)));
  }
};

struct Conj : Unary<kComplexTypes, Saves::nothing> {
  static constexpr std::string_view kName = "conj";
  TULLE_FORMULA V value(V x, Constants) { return conj(x); }
  TULLE_FORMULA V chain(V g, V, Constants) { return conj(g); }
};

struct TimesI : Unary<kComplexTypes, Saves::nothing> {
  static constexpr std::string_view kName = "times_i";
  TULLE_FORMULA V value(V x, Constants) { return times_i(x); }
  TULLE_FORMULA V chain(V g, V, Constants) { return -times_i(g); }
};

struct IsNan : Formula<1, kAllTypes, Yields::boolean> {
  static constexpr std::string_view kName = "isnan";
  TULLE_FORMULA V value(V x, Constants) { return where(x != x, 1, 0); }
};

// Arithmetic with scalars.

struct Scale : Unary<kNumberTypes, Saves::nothing> {
  static constexpr std::string_view kName = "scale";
  TULLE_FORMULA V value(V x, Constants c) { return x * c.a; }
  TULLE_FORMULA V chain(V g, V, Constants c) { return g * c.a; }
};

struct Affine : Unary<kNumberTypes, Saves::nothing> {
  static constexpr std::string_view kName = "affine";
  TULLE_FORMULA V value(V x, Constants c) { return (x + c.b) * c.a + c.c; }
  TULLE_FORMULA V chain(V g, V, Constants c) { return g * c.a; }
};

struct DivideByScalar : Unary<kInexactTypes, Saves::nothing> {
  static constexpr std::string_view kName = "divide_by_scalar";
  TULLE_FORMULA V value(V x, Constants c) { return x / c.a; }
  TULLE_FORMULA V chain(V g, V, Constants c) { return g / c.a; }
};

struct DivideScalarBy : Unary<kInexactTypes> {
  static constexpr std::string_view kName = "divide_scalar_by";
  TULLE_FORMULA V value(V x, Constants c) { return c.a / x; }
  TULLE_FORMULA V chain(V g, V x, Constants c) { return g * conj(-c.a / x / x); }
};

// Functions of several tensors. Their gradients are composed of these same ops.

struct Add : Formula<2, kNumberTypes> {
  static constexpr std::string_view kName = "add";
  TULLE_FORMULA V value(V x, V y, Constants) { return x + y; }
};

struct Subtract : Formula<2, kNumberTypes> {
  static constexpr std::string_view kName = "subtract";
  TULLE_FORMULA V value(V x, V y, Constants) { return x - y; }
};

struct Multiply : Formula<2, kNumberTypes> {
  static constexpr std::string_view kName = "multiply";
  TULLE_FORMULA V value(V x, V y, Constants) { return x * y; }
};

struct Divide : Formula<2, kInexactTypes> {
  static constexpr std::string_view kName = "divide";
  TULLE_FORMULA V value(V x, V y, Constants) { return x / y; }
};

struct Maximum : Formula<2, kComparableTypes> {
  static constexpr std::string_view kName = "maximum";
  TULLE_FORMULA V value(V x, V y, Constants) { return larger(x, y); }
};

struct Minimum : Formula<2, kComparableTypes> {
  static constexpr std::string_view kName = "minimum";
  TULLE_FORMULA V value(V x, V y, Constants) { return smaller(x, y); }
};

struct Equal : Formula<2, kAllTypes, Yields::boolean> {
  static constexpr std::string_view kName = "equal";
  TULLE_FORMULA V value(V x, V y, Constants) { return where(x == y, 1, 0); }
};

struct NotEqual : Formula<2, kAllTypes, Yields::boolean> {
  static constexpr std::string_view kName = "not_equal";
  TULLE_FORMULA V value(V x, V y, Constants) { return where(x != y, 1, 0); }
};

/// Whether x is what a maximum or a minimum gave, where NaN wins.
struct IsExtreme : Formula<2, kFloatTypes, Yields::boolean> {
  static constexpr std::string_view kName = "is_extreme";
  TULLE_FORMULA V value(V x, V extreme, Constants) {
    return where(x != x, 1, where(x == extreme, 1, 0));
  }
};

struct Less : Formula<2, kComparableTypes, Yields::boolean> {
  static constexpr std::string_view kName = "less";
  TULLE_FORMULA V value(V x, V y, Constants) { return where(x < y, 1, 0); }
};

struct LessEqual : Formula<2, kComparableTypes, Yields::boolean> {
  static constexpr std::string_view kName = "less_equal";
  TULLE_FORMULA V value(V x, V y, Constants) { return where(x <= y, 1, 0); }
};

struct Where : Formula<3, kAllTypes> {
  static constexpr std::string_view kName = "where";
  TULLE_FORMULA V value(V x, V y, V condition, Constants) { return where(condition != 0, x, y); }
};

/// (logit, the weight of "no", that of "yes"). A side with no weight costs nothing, even at ±inf.
struct BinaryLoss : Formula<3, kWideFloatTypes> {
  static constexpr std::string_view kName = "binary_loss";
  TULLE_FORMULA V value(V x, V no, V yes, Constants) {
    const V wrong = where(x < 0, yes, no);
    return where(wrong == 0, 0, wrong * magnitude(x)) + (no + yes) * log1p(exp(-magnitude(x)));
  }
};

/// Its slope in the logit.
struct BinaryLossSlope : Formula<3, kWideFloatTypes> {
  static constexpr std::string_view kName = "binary_loss_slope";
  TULLE_FORMULA V value(V x, V no, V yes, Constants) {
    const V odds = exp(-magnitude(x));
    return where(x < 0, no * odds - yes, no - yes * odds) / (1 + odds);
  }
};

/// A normal number from two uniform ones in [0, 1).
struct BoxMuller : Formula<2, kWideFloatTypes> {
  static constexpr std::string_view kName = "box_muller";
  TULLE_FORMULA V value(V u, V v, Constants) {
    return sqrt(-2 * log(1 - u)) * cos(v * (2 * std::numbers::pi));
  }
};

// NOLINTEND(performance-unnecessary-value-param)

/// F's backward as one pass over (what it saved, the gradient).
template <class F>
struct Chain : Formula<2, F::kTypes & kInexactTypes> {
  using Forward = F;
  TULLE_FORMULA V value(V saved, V g, Constants c) { return F::chain(g, saved, c); }
};

/// Calls `action.template operator()<F>()` for each formula that needs kernels. One that saves
/// nothing is linear, and its backward is a single op as it stands.
template <class Action>
void for_each_formula(const Action& action) {
  const auto each = [&]<class... F>(std::tuple<F...>*) {
    (action.template operator()<F>(), ...);
    const auto gradient = [&]<class G>() {
      if constexpr (requires { G::kSaves; }) {
        if constexpr (G::kSaves != Saves::nothing) action.template operator()<Chain<G>>();
      }
    };
    (gradient.template operator()<F>(), ...);
  };
  each(static_cast<std::tuple<TULLE_FORMULAS>*>(nullptr));
}

/// F at operand(0), operand(1), ..., as far as its arity goes.
template <class F, class Operand>
TULLE_PORTABLE auto evaluate(const Operand& operand, Constants constants) {
  if constexpr (F::kArity == 1) {
    return F::value(operand(0), constants);
  } else if constexpr (F::kArity == 2) {
    return F::value(operand(0), operand(1), constants);
  } else {
    return F::value(operand(0), operand(1), operand(2), constants);
  }
}
