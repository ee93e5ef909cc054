// Runs the table of cases: values against the reference, and derivatives against finite
// differences.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>
#include <string>
#include <utility>

#include "tests/support/late_tests.h"
#include "tests/table/accuracy.h"
#include "tests/table/each_case.h"

namespace tulle::test {
namespace {

void check(const Trial& trial, Device device) {
  const Tensor out = trial.row.run(trial.inputs);
  EXPECT_EQ(out.device(), device);
  EXPECT_EQ(fault_in_result(trial, out), "");
  if (!is_inexact(trial.dtype) || !has_gradients(trial.row, out)) return;
  // Finite differences need f64.
  EXPECT_EQ(real_type(trial.dtype) == DType::f64 ? gradcheck(trial.row.run, trial.inputs).failure
                                                 : fault_in_gradients(trial, out),
            "");
}

bool is_product(const Case& row) {
  return row.op.starts_with("addmm") || row.op.contains("matmul");
}

std::set<std::pair<const Case*, Backend>> checked;

void check_in_each_type(const Case& row, Device device) {
  checked.emplace(&row, device.backend());
  for (const DType dtype : listed(row.types)) {
    SCOPED_TRACE(fmt::format("{} in {}", row.name(), dtype));
    const Trial trial = {row, dtype, moved(inputs_of(row, dtype), device)};
    EXPECT_NO_THROW(check(trial, device));
    if (device.is_cpu() || is_half(dtype) || !is_product(row)) continue;
    SCOPED_TRACE("on Tulle's own kernels");
    set_cuda_engine(CudaEngine::tulle);
    EXPECT_NO_THROW(check(trial, device));
    set_cuda_engine(CudaEngine::cusparse);
  }
}

// The table is alone in its program, so what has run is what the table ran.
void check_that_every_kernel_ran(Device device) {
  for (const Case& row : cases::table()) {
    // A filter or a shuffle may have left some out.
    if (!checked.contains({&row, device.backend()})) check_in_each_type(row, device);
  }
  for (const KernelInfo& kernel : registered_kernels()) {
    if (kernel.backend != device.backend()) continue;
    EXPECT_TRUE(kernel.has_run) << fmt::format("no case runs {} of {} for {} {}", kernel.name,
                                               kernel.op, to_string(kernel.layouts), kernel.dtype);
  }
}

TULLE_REGISTER_TESTS() {
  add_tests("Table", all_rows(), check_in_each_type);
  add_test("Registry", "EveryKernelHasACase", check_that_every_kernel_ran);
}

}  // namespace
}  // namespace tulle::test
