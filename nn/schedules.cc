#include "tulle/nn/schedules.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <string_view>
#include <utility>

#include "tulle/core/check.h"
#include "tulle/nn/schedule_name.h"

namespace tulle::optim {
namespace {

void check(std::string_view op, int64_t steps, double factor) {
  const Call call(op);
  require(steps > 0, "the number of steps is {}; it must be at least 1", steps);
  require(factor >= 0, "the factor is {}; it must not be negative", factor);
}

double share(int64_t step, int64_t steps) {
  return static_cast<double>(std::min(step, steps)) / static_cast<double>(steps);
}

struct NamedSchedule {
  double operator()(int64_t step) const { return factor(step); }

  std::string name;
  Schedule factor;
};

Schedule named_schedule(std::string_view op, int64_t steps, double number, Schedule factor) {
  check(op, steps, number);
  return NamedSchedule{fmt::format("{}({}, {})", op, steps, number), std::move(factor)};
}

}  // namespace

Schedule cosine_decay(int64_t steps, double floor) {
  return named_schedule("cosine_decay", steps, floor, [=](int64_t step) {
    return std::lerp(floor, 1, (1 + std::cos(std::numbers::pi * share(step, steps))) / 2);
  });
}

Schedule linear_decay(int64_t steps, double floor) {
  return named_schedule("linear_decay", steps, floor,
                        [=](int64_t step) { return std::lerp(1, floor, share(step, steps)); });
}

Schedule step_decay(int64_t steps, double factor) {
  return named_schedule("step_decay", steps, factor,
                        [=](int64_t step) { return std::pow(factor, step / steps); });
}

Schedule warm_up(int64_t steps, Schedule rest) {
  check("warm_up", steps, 1);
  std::string name = fmt::format("warm_up({}, {})", steps, internal::schedule_name(rest));
  return NamedSchedule{std::move(name), [steps, rest = std::move(rest)](int64_t step) {
                         return step >= steps && rest ? rest(step - steps) : share(step + 1, steps);
                       }};
}

}  // namespace tulle::optim

std::string tulle::internal::schedule_name(const optim::Schedule& schedule) {
  if (const auto* named = schedule.target<optim::NamedSchedule>()) return named->name;
  return schedule ? "a function" : "no schedule";
}
