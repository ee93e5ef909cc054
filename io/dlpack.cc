#include "tulle/io/dlpack.h"

#include <dlpack/dlpack.h>

#include <array>
#include <memory>
#include <utility>

#include "tulle/core/check.h"
#include "tulle/core/internal.h"
#include "tulle/io/borrow.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/system.h"

namespace tulle::io {

using namespace tulle::internal;

namespace {

DLDataType dlpack_type(DType dtype) {
  constexpr std::array<uint8_t, kDTypeCount> kCodes = {
      kDLFloat, kDLBfloat, kDLFloat, kDLFloat, kDLInt, kDLInt, kDLComplex, kDLComplex, kDLBool};
  return {kCodes.at(std::to_underlying(dtype)), static_cast<uint8_t>(8 * size_of(dtype)), 1};
}

DType type_of(DLDataType type) {
  for (size_t i = 0; i < kDTypeCount; ++i) {
    const DLDataType known = dlpack_type(static_cast<DType>(i));
    if (type.code == known.code && type.bits == known.bits && type.lanes == 1)
      return static_cast<DType>(i);
  }
  constexpr std::array<std::string_view, 3> kKinds = {"int", "uint", "float"};
  fail("Tulle has no type for {}{}{}; convert the values first",
       type.code < kKinds.size() ? std::string(kKinds.at(type.code))
                                 : fmt::format("code {} of width ", type.code),
       type.bits, type.lanes == 1 ? "" : fmt::format("x{}", type.lanes));
}

Device device_of(DLDevice device) {
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return Device::cpu();
  require(device.device_type == kDLCUDA || device.device_type == kDLCUDAManaged,
          "the memory is on a device of type {}, and Tulle has the CPU and CUDA",
          static_cast<int>(device.device_type));
  return Device::cuda(device.device_id);
}

template <class Managed>
Managed* lend(const Tensor& x) {
  const Call call("to_dlpack", {{"x", x}});
  require(!x.is_sparse(), "DLPack holds dense tensors; pass values(), crows() and cols() apart");
  if (!x.device().is_cpu()) synchronize(x.device());
  // The storage is held, and not the tensor, since a parameter may be given other data.
  struct Loan {
    std::shared_ptr<Storage> storage;
    Shape shape;
    Strides strides;
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): its device is set below.
    Managed managed = {};
  };
  if (!x.storage()->is_read_only()) x.storage()->mark_lent();
  auto* loan = new Loan{x.storage(), x.shape(), x.strides()};
  loan->managed.dl_tensor = {.data = x.numel() == 0 ? nullptr : x.mutable_data<std::byte>(kOwn),
                             .device = {x.device().is_cpu() ? kDLCPU : kDLCUDA, x.device().index()},
                             .ndim = x.rank(),
                             .dtype = dlpack_type(x.dtype()),
                             .shape = loan->shape.data(),
                             .strides = loan->strides.data(),
                             .byte_offset = 0};
  loan->managed.manager_ctx = loan;
  loan->managed.deleter = [](Managed* self) { delete static_cast<Loan*>(self->manager_ctx); };
  return &loan->managed;
}

template <class Managed>
Tensor take_over(Managed* managed) {
  const Call call("from_dlpack");
  require(managed != nullptr, "the pointer is null");
  std::shared_ptr<Managed> owner(managed, [](Managed* self) {
    if (self->deleter) self->deleter(self);
  });
  if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) {
    require(managed->version.major == DLPACK_MAJOR_VERSION, "the tensor is of DLPack {}, not {}",
            managed->version.major, DLPACK_MAJOR_VERSION);
  }
  const DLTensor& x = managed->dl_tensor;
  require(x.ndim >= 0 && x.ndim <= kMaxRank, "a tensor has from 0 to {} dimensions, not {}",
          kMaxRank, x.ndim);
  require(x.ndim == 0 || x.shape != nullptr, "the shape is null");
  BorrowOptions options = {.device = device_of(x.device),
                           .release = [owner = std::move(owner)]() mutable { owner.reset(); }};
  if (x.strides) options.strides = Strides(x.strides, x.strides + x.ndim);
  void* data = x.data ? static_cast<std::byte*>(x.data) + x.byte_offset : nullptr;
  const Shape shape(x.shape, x.shape + x.ndim);
  if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) {
    if ((managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) {
      return borrow(static_cast<const void*>(data), type_of(x.dtype), shape, options);
    }
  }
  return borrow(data, type_of(x.dtype), shape, options);
}

}  // namespace

DLManagedTensorVersioned* to_dlpack(const Tensor& x) {
  auto* managed = lend<DLManagedTensorVersioned>(x);
  managed->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  managed->flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  return managed;
}

DLManagedTensor* to_dlpack_unversioned(const Tensor& x) {
  // This form cannot say that memory is read-only.
  return lend<DLManagedTensor>(x.storage()->is_read_only() ? clone(detach(x)) : x);
}

Tensor from_dlpack(DLManagedTensorVersioned* managed) { return take_over(managed); }
Tensor from_dlpack(DLManagedTensor* managed) { return take_over(managed); }

}  // namespace tulle::io
