#pragma once

#include <tulle/tulle.h>

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "tests/cases/case.h"

// What the checks that run over the table share.
namespace tulle::test {

using cases::Case;
using cases::Input;
using cases::Table;
using cases::Tensors;

/// Registers `suite.name/cpu` and `suite.name/cuda`.
void add_test(const char* suite, const std::string& name, const std::function<void(Device)>& body);

/// The same for each row, under a name such as `matmul(csr[5,7],dense[7,4])`. A device that cannot
/// be used gets one skipped test for them all. The rows must outlive the tests.
void add_tests(const char* suite, const std::vector<const Case*>& rows,
               const std::function<void(const Case&, Device)>& check);

/// Whether the tests run under a sanitizer or on the simulator, and so should do less.
bool is_slow_run();

std::vector<const Case*> all_rows();
/// Those whose inputs have entries. In a slow run, one for each op.
std::vector<const Case*> filled_rows();
/// Whether it is the first of those with its op and its layouts.
bool is_typical(const Case& row);
std::vector<const Case*> typical_rows();

/// Whether the row's op is one of these, alone or with more words, as in "sum along 0".
bool is_one_of(const Case& row, std::initializer_list<std::string_view> ops);

/// Those of a set, in order.
std::vector<DType> listed(DTypes types);
/// f32, if the row takes it.
DType usual_type(const Case& row);

/// On the CPU. They depend on the row's name alone, so a new row changes no other's.
Tensors inputs_of(const Case& row, DType dtype);
/// Converts the floats and the complex numbers.
Tensors converted(Tensors inputs, const std::function<Tensor(const Tensor&)>& convert);
Tensors moved(Tensors inputs, Device device);
/// In f64 or c128.
Tensor widened(const Tensor& x);

bool has_gradients(const Case& row, const Tensor& result);
/// A gradient for a result to start with, in quarters, which every type holds exactly.
Tensor seed_for(const Tensor& result);
/// Of every input. The seed may be on any tensor with the result's entries.
Tensors gradients_of(const Case& row, const Tensors& inputs, const Tensor& seed,
                     bool differentiable);

}  // namespace tulle::test
