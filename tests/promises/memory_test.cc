// Memory is shared, or written, only where the manual says so.

#include <dlpack/dlpack.h>

#include <array>
#include <numeric>
#include <vector>

#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

TULLE_DEVICE_SUITE(Ownership);

TEST_P(Ownership, AResultThatKeepsEveryEntryHasItsOwnValues) {
  const Tensor a = here(identity(3));
  const Tensor values = a.values();
  const Tensors results = {prune(a, {.count = 3}),
                           transpose(a),
                           slice(a, 0, 0, 3),
                           mask_as(a, a),
                           diag(values),
                           coo({3, 3}, a.indices(), values),
                           csr({3, 3}, a.crows(), a.cols(), values),
                           nn::add_self_loops(a),
                           nn::symmetrize(a)};
  feed(values, zeros({3}));
  for (const Tensor& result : results) EXPECT_EQ(numbers(result), (Doubles{1, 1, 1}));
}

TEST_P(Ownership, GradientsShareNothingWithEachOtherOrTheSeed) {
  const Tensors inputs = {parameter(here(ones({2}))), parameter(here(ones({2})))};
  const Tensor seed = here(full({2}, 3));
  Tape tape;
  const Tensors gradients = tape.gradients(inputs[0] + inputs[1], inputs, {.seed = seed});
  feed(gradients[0], zeros({2}));
  EXPECT_EQ(numbers(gradients[1]), (Doubles{3, 3}));
  EXPECT_EQ(numbers(seed), (Doubles{3, 3}));
}

TEST(ReadOnly, NoWayOfWritingReachesIt) {
  io::write_npy(scratch_path("square.npy"), ones({2, 2}));
  const std::array<float, 4> constants = {1, 1, 1, 1};
  const Tensor square = ones({2, 2});
  for (const Tensor& x : {io::map_npy(scratch_path("square.npy")), io::borrow(constants, {2, 2}),
                          io::from_dlpack(io::to_dlpack(square))}) {
    EXPECT_ERROR(feed(x, zeros({2, 2})), "read-only");
    EXPECT_ERROR(feed(slice(x, 0, 0, 1), zeros({1, 2})), "read-only");
    EXPECT_ERROR(x.mutable_data<float>(), "read-only");
    EXPECT_ERROR(SparseBlas<Backend::cpu>::Spmm(false, false, 2, identity(2), ones({2, 2}), 0, x),
                 "read-only");
    const Tensor entries = identity(4).with_values(reshape(x, {4}));
    EXPECT_ERROR(
        SparseBlas<Backend::cpu>::Sddmm(false, false, 2, ones({4, 1}), ones({1, 4}), 0, entries),
        "read-only");
    feed(io::from_dlpack(io::to_dlpack_unversioned(x)), zeros({2, 2}));
    EXPECT_EQ(numbers(x), (Doubles{1, 1, 1, 1}));
  }
}

TEST(Borrowed, IsWrittenWhenAskedEvenFromItself) {
  std::vector<float> values(100'001);
  std::iota(values.begin(), values.end(), 0.0F);
  feed(io::borrow(values.data() + 1, {100'000}), io::borrow(values.data(), {100'000}));
  EXPECT_EQ(numbers(io::borrow(values.data() + 1, {100'000})), numbers(arange(100'000)));
  EXPECT_ERROR(SparseBlas<Backend::cpu>::Spmm(false, false, 1, identity(2),
                                              io::borrow(values.data(), {2, 1}), 0,
                                              io::borrow(values.data() + 1, {2, 1})),
               "shares memory");
}

}  // namespace
}  // namespace tulle::test
