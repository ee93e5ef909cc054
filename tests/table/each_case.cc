#include "tests/table/each_case.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <random>
#include <set>
#include <utility>

namespace tulle::test {
namespace {

class DeviceTest : public testing::Test {
 public:
  DeviceTest(Device device, std::function<void(Device)> body)
      : device_(device), body_(std::move(body)) {}

  void TestBody() override {
    if (const std::string why = why_unavailable(device_); !why.empty()) GTEST_SKIP() << why;
    manual_seed(0);
    body_(device_);
  }

 private:
  Device device_;
  std::function<void(Device)> body_;
};

void add_on(Device device, const char* suite, const std::string& name,
            const std::function<void(Device)>& body) {
  testing::RegisterTest(suite, fmt::format("{}/{}", name, device.backend()).c_str(), nullptr,
                        nullptr, __FILE__, __LINE__, [=] { return new DeviceTest(device, body); });
}

// Has no spaces, and no "-", which would start a filter's negative part.
std::string test_name(const Case& row) {
  std::string name;
  for (const char c : row.op) name += c == '-' ? "minus_" : std::string(1, c == ' ' ? '_' : c);
  name += row.name().substr(row.op.size());
  std::erase(name, ' ');
  return name;
}

bool is_filled(const Input& input) {
  return input.fill != cases::Fill::none && element_count(input.shape) > 0;
}

// The first row with entries for each key.
std::vector<const Case*> first_of_each(const std::function<std::string(const Case&)>& key) {
  std::set<std::string> seen;
  std::vector<const Case*> rows = all_rows();
  std::erase_if(rows, [&](const Case* row) {
    return !std::ranges::all_of(row->inputs, is_filled) || !seen.insert(key(*row)).second;
  });
  return rows;
}

}  // namespace

void add_test(const char* suite, const std::string& name, const std::function<void(Device)>& body) {
  for (const Device device : {Device::cpu(), Device::cuda()}) add_on(device, suite, name, body);
}

void add_tests(const char* suite, const std::vector<const Case*>& rows,
               const std::function<void(const Case&, Device)>& check) {
  for (const Device device : {Device::cpu(), Device::cuda()}) {
    if (!is_available(device)) {
      add_on(device, suite, "EveryCase", {});
      continue;
    }
    std::map<std::string, int> uses;
    for (const Case* row : rows) {
      std::string name = test_name(*row);
      if (const int use = ++uses[name]; use > 1) name += fmt::format("#{}", use);
      add_on(device, suite, name, [=](Device on) { check(*row, on); });
    }
  }
}

bool is_slow_run() {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  return true;
#else
  return std::getenv("TULLE_GPU_IS_SIMULATED") != nullptr;
#endif
}

std::vector<const Case*> all_rows() {
  std::vector<const Case*> rows;
  for (const Case& row : cases::table()) rows.push_back(&row);
  return rows;
}

std::vector<const Case*> filled_rows() {
  return is_slow_run() ? typical_rows() : first_of_each(&Case::name);
}

std::vector<const Case*> typical_rows() {
  return first_of_each([](const Case& row) {
    std::string key = row.op;
    if (is_slow_run()) return key;
    for (const Input& input : row.inputs) key += format_as(input.layout);
    return key;
  });
}

bool is_typical(const Case& row) {
  static const std::vector<const Case*> rows = typical_rows();
  return std::ranges::binary_search(rows, &row);
}

bool is_one_of(const Case& row, std::initializer_list<std::string_view> ops) {
  return std::ranges::any_of(ops, [&](std::string_view op) {
    return row.op.starts_with(op) && (row.op.size() == op.size() || row.op[op.size()] == ' ');
  });
}

std::vector<DType> listed(DTypes types) {
  std::vector<DType> list;
  for (size_t i = 0; i < kDTypeCount; ++i) {
    if (types.contains(static_cast<DType>(i))) list.push_back(static_cast<DType>(i));
  }
  return list;
}

DType usual_type(const Case& row) {
  return row.types.contains(DType::f32) ? DType::f32 : listed(row.types)[0];
}

Tensors inputs_of(const Case& row, DType dtype) {
  const std::string name = row.name();
  std::seed_seq seed(name.begin(), name.end());
  std::mt19937 random(seed);
  return row.make_inputs(dtype, random);
}

Tensors converted(Tensors inputs, const std::function<Tensor(const Tensor&)>& convert) {
  for (Tensor& x : inputs) {
    if (is_inexact(x.dtype())) x = convert(x);
  }
  return inputs;
}

Tensors moved(Tensors inputs, Device device) {
  for (Tensor& x : inputs) x = x.to(device);
  return inputs;
}

Tensor widened(const Tensor& x) {
  return cast(x, is_complex(x.dtype()) ? DType::c128 : DType::f64);
}

bool has_gradients(const Case& row, const Tensor& result) {
  return row.is_smooth && is_inexact(result.dtype());
}

Tensor seed_for(const Tensor& result) {
  const auto quarters = [&](uint64_t seed) {
    return cast(Generator(seed).randint(-6, 7, result.stored_values().shape(), result.device()),
                DType::f64) /
           4;
  };
  return result.with_stored_values(cast(make_complex(quarters(1), quarters(2)), result.dtype()));
}

Tensors gradients_of(const Case& row, const Tensors& inputs, const Tensor& seed,
                     bool differentiable) {
  const Tensors parameters = converted(inputs, parameter);
  Tape tape;
  const Tensor out = row.run(parameters);
  return tape.gradients(out, parameters,
                        {.differentiable = differentiable,
                         .seed = out.with_stored_values(cast(seed.stored_values(), out.dtype())),
                         .allow_unused = true});
}

}  // namespace tulle::test
