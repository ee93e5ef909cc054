// Memory that is shared with the caller, or with another library.

#include <dlpack/dlpack.h>

#include <span>

#include "tests/support/fixtures.h"
#include "tulle/io/borrow.h"
#include "tulle/io/dlpack.h"

namespace tulle::test {
namespace {

TULLE_DEVICE_SUITE(DLPackOn);

// The lower two rows of a matrix of three that is stored by columns.
struct Block {
  const double* data() const { return values.data() + 1; }
  long rows() const { return 2; }
  long cols() const { return 2; }
  long rowStride() const { return 1; }
  long colStride() const { return 3; }
  Doubles values = {1, 2, 3, 4, 5, 6};
};

template <class T>
concept Borrowable = requires(T&& x) { io::borrow(std::forward<T>(x)); };
static_assert(Borrowable<Doubles&> && Borrowable<std::span<float>> && Borrowable<Block&>);
static_assert(!Borrowable<Doubles> && !Borrowable<Block>, "a temporary would be gone");

// Another library's 2 x 2 tensor, stored by columns after one other number.
struct Foreign {
  Foreign() {
    managed.version = {DLPACK_MAJOR_VERSION, 0};
    managed.manager_ctx = this;
    managed.deleter = [](DLManagedTensorVersioned* self) {
      ++static_cast<Foreign*>(self->manager_ctx)->deleted;
    };
    managed.dl_tensor = {values.data(), {kDLCPU, 0},    2, {kDLFloat, 64, 1},
                         shape.data(),  strides.data(), 8};
  }
  Doubles values = {0, 1, 2, 3, 4};
  Integers shape = {2, 2};
  Integers strides = {1, 2};
  int deleted = 0;
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the constructor sets its device.
  DLManagedTensorVersioned managed = {};
};

TEST(Borrow, SeesTheCallersMemory) {
  std::vector<float> values = {1, 2, 3, 4, 5, 6};
  const Tensor x = io::borrow(values, {2, 3});
  EXPECT_EQ(x.data<float>(), values.data());
  values[0] = 10;
  EXPECT_EQ(numbers(matmul(identity(2), x)), (Doubles{10, 2, 3, 4, 5, 6}));
  EXPECT_EQ(numbers(io::borrow(std::span(values).last(2))), (Doubles{5, 6}));
  EXPECT_EQ(numbers(io::borrow(values.data(), {3}, {.strides = Strides{2}})), (Doubles{10, 3, 5}));
  const Block block;
  EXPECT_EQ(numbers(2 * io::borrow(block)), (Doubles{4, 10, 6, 12}));
  const Doubles none;
  EXPECT_EQ(clone(io::borrow(none)).numel(), 0);
}

TEST(Borrow, ReleasesAfterTheLastView) {
  const Doubles values = {1, 2};
  int released = 0;
  Tensor view = slice(io::borrow(values.data(), {2}, {.release = [&] { ++released; }}), 0, 1, 2);
  EXPECT_EQ(released, 0);
  view = {};
  EXPECT_EQ(released, 1);
}

TEST(Borrow, RefusesWhatCannotBeRead) {
  const Doubles values = {1, 2, 3};
  EXPECT_ERROR(io::borrow(values, {2, 2}), "borrow: shape [2, 2] needs 4 values, not 3");
  EXPECT_ERROR(io::borrow(values.data(), {2}, {.strides = Strides{-1}}), "run backwards");
  EXPECT_ERROR(io::borrow(values.data(), {2}, {.strides = Strides{1, 1}}),
               "cannot have the strides");
  EXPECT_ERROR(io::borrow(values.data(), {3}, {.strides = Strides{INT64_MAX}}), "too many bytes");
  EXPECT_ERROR(io::borrow(nullptr, DType::f32, {1}), "null");
  EXPECT_ERROR(io::borrow(reinterpret_cast<const char*>(values.data()) + 4, DType::f64, {1}),
               "aligned to 8");
}

TEST_P(DLPackOn, EveryTypeGoesOutAndComesBackWithoutACopy) {
  for (size_t type = 0; type < kDTypeCount; ++type) {
    const Tensor whole = cast(here(9 * randn({3, 4})), static_cast<DType>(type));
    const Tensor x = transpose(slice(whole, 0, 1, 3));
    for (const Tensor& back :
         {io::from_dlpack(io::to_dlpack(x)), io::from_dlpack(io::to_dlpack_unversioned(x))}) {
      EXPECT_EQ(describe(back), describe(x));
      EXPECT_EQ(back.data<std::byte>(), x.data<std::byte>());
      EXPECT_TRUE(near(back, x, 0));
    }
  }
}

TEST(DLPack, ALoanKeepsItsMemoryWhateverBecomesOfTheTensor) {
  const Tensor weight = parameter(tensor<float>({2, 1}, {1, 2}));
  const std::weak_ptr<detail::Storage> storage = weight.storage();
  DLManagedTensorVersioned* loan = io::to_dlpack(weight);
  assign(weight, zeros({2, 1}, DType::f64));
  const DLTensor& x = loan->dl_tensor;
  EXPECT_EQ(loan->flags, DLPACK_FLAG_BITMASK_READ_ONLY);
  EXPECT_EQ((Integers{x.device.device_type, x.dtype.code, x.dtype.bits, x.ndim, x.shape[0]}),
            (Integers{kDLCPU, kDLFloat, 32, 2, 2}));
  EXPECT_EQ(static_cast<float*>(x.data)[1], 2);
  loan->deleter(loan);
  EXPECT_TRUE(storage.expired());
  EXPECT_ERROR(io::to_dlpack(identity(2)), "to_dlpack: DLPack holds dense tensors");
}

TEST(DLPack, AForeignTensorIsDeletedOnce) {
  Foreign foreign;
  EXPECT_EQ(numbers(io::from_dlpack(&foreign.managed)), (Doubles{1, 3, 2, 4}));
  EXPECT_EQ(foreign.deleted, 1);
  foreign.managed.dl_tensor.strides = nullptr;
  const Tensor kept = io::from_dlpack(&foreign.managed);
  EXPECT_EQ(numbers(kept), (Doubles{1, 2, 3, 4}));
  EXPECT_EQ(foreign.deleted, 1);

  const auto expect_refused = [](const std::function<void(Foreign&)>& spoil, const char* cause) {
    Foreign spoilt;
    spoil(spoilt);
    EXPECT_ERROR(io::from_dlpack(&spoilt.managed), "from_dlpack: ", cause);
    EXPECT_EQ(spoilt.deleted, 1);
  };
  expect_refused([](Foreign& x) { x.managed.version.major = 2; }, "DLPack 2");
  expect_refused([](Foreign& x) { x.managed.dl_tensor.dtype = {kDLUInt, 8, 1}; }, "uint8");
  expect_refused([](Foreign& x) { x.managed.dl_tensor.device.device_type = kDLMetal; }, "type 8");
  expect_refused([](Foreign& x) { x.strides[0] = -1; }, "run backwards");
}

}  // namespace
}  // namespace tulle::test
