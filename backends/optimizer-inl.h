// What an optimiser does to one element. Included as formulas-inl.h is.

TULLE_FORMULA void update(V& weight, V& mean, V& variance, V g, const OptimizerStep& step) {
  if (step.penalty != 0) g = g + weight * step.penalty;
  if (step.rule == UpdateRule::adam) {
    // An infinite variance would stop the weight for good. A step hardly depends on the size of
    // a gradient that large, so it counts as the largest whose square fits.
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    variance = variance * step.beta2;
    const V capped = where(magnitude(g) < kInfinity, sign(g) * 1e19, g);
    g = where(variance + g * (1 - step.beta2) * g < kInfinity, g, capped);
    mean = mean * step.beta1 + g * (1 - step.beta1);
    variance = variance + g * (1 - step.beta2) * g;
    g = mean / (sqrt(variance) * step.deviation_scale + step.eps);
  } else if (step.rule != UpdateRule::plain) {
    mean = mean * step.beta1 + g;
    g = step.rule == UpdateRule::nesterov ? g + mean * step.beta1 : mean;
  }
  weight = weight * step.shrink - g * step.step_size;
}
