// What an optimiser does to one element. Included as formulas-inl.h is.

TULLE_FORMULA void update(V& weight, V& mean, V& variance, V g, const OptimizerStep& step) {
  if (step.penalty != 0) g = g + weight * step.penalty;
  if (step.rule == UpdateRule::adam) {
    mean = mean * step.beta1 + g * (1 - step.beta1);
    // g · g may overflow where the variance does not.
    variance = variance * step.beta2 + g * (1 - step.beta2) * g;
    g = mean / (sqrt(variance) * step.deviation_scale + step.eps);
  } else if (step.rule != UpdateRule::plain) {
    mean = mean * step.beta1 + g;
    g = step.rule == UpdateRule::nesterov ? g + mean * step.beta1 : mean;
  }
  weight = weight * step.shrink - g * step.step_size;
}
