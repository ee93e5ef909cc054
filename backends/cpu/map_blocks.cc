#include "tulle/backends/cpu/map_blocks.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "tulle/backends/cpu/kernels.h"
#include "tulle/backends/walk.h"
#include "tulle/core/temporaries.h"

namespace tulle::internal::cpu {
namespace {

constexpr int64_t kBlockBytes = 4096;

// Hands out one operand's values for successive blocks of the result.
class Reader {
 public:
  Reader(const Tensor& x, const Shape& shape, DType compute, int64_t count)
      : walk_(shape, {&x}),
        data_(x.data<std::byte>()),
        dtype_(x.dtype()),
        value_bytes_(size_of(compute)),
        converter_(dtype_ == compute ? nullptr : best_target().converter(dtype_, compute)) {
    // A scalar, or a short row that every row repeats, is laid out once and read many times.
    const int64_t block = kBlockBytes / value_bytes_;
    if (walk_.strides[0][0] == 0 && count / walk_.sizes[0] <= block) {
      period_ = count / walk_.sizes[0];
      fill(0, std::min(count, block + period_));
    }
  }

  const std::byte* read(int64_t begin, int64_t count) {
    if (period_ != 0) return values_.data() + begin % period_ * value_bytes_;
    if (walk_.inner_stride(0) != 1 || begin % walk_.inner_size() + count > walk_.inner_size()) {
      fill(begin, count);
      return values_.data();
    }
    const std::byte* run = data_ + walk_.offsets(begin)[0] * size_of(dtype_);
    if (!converter_) return run;
    converter_(run, values_.data(), count);
    return values_.data();
  }

 private:
  void fill(int64_t begin, int64_t count) {
    alignas(64) std::array<std::byte, 2 * kBlockBytes> stored;
    visit_size(dtype_, [&]<class T>() {
      const T* in = reinterpret_cast<const T*>(data_);
      T* out = reinterpret_cast<T*>(converter_ ? stored.data() : values_.data());
      const bool repeats = walk_.inner_stride(0) == 0;
      walk_.for_each_run(begin, begin + count, [&](std::array<int64_t, 1> at, int64_t length) {
        out = repeats ? std::fill_n(out, length, in[at[0]]) : std::copy_n(in + at[0], length, out);
      });
    });
    if (converter_) converter_(stored.data(), values_.data(), count);
  }

  alignas(64) std::array<std::byte, 2 * kBlockBytes> values_;
  Walk<1> walk_;
  const std::byte* data_;
  DType dtype_;
  int64_t value_bytes_;
  Converter converter_;
  int64_t period_ = 0;
};

}  // namespace

Tensor map_blocks(BlockLoop loop, DType compute, Yields yields, const Tensor& x, const Tensor& y,
                  const Tensor& z, Constants constants) {
  Tensor out =
      Temporaries::reuse_or_allocate({&x, &y}, map_shape(x, y, z), result_type(yields, x.dtype()));
  const int64_t count = out.numel();
  const int64_t value_bytes = size_of(compute);
  std::array<Tensor, 3> operands = {x, y, z};
  const size_t arity = std::ranges::count_if(operands, &Tensor::defined);
  bool is_plain = out.dtype() == compute;
  for (size_t i = 0; i < arity; ++i) {
    Tensor& operand = operands[i];
    // A transposed operand is read far faster in tiles than across its rows.
    if (Walk<1>(out.shape(), {&operand}).inner_stride(0) > 1) operand = packed(operand);
    is_plain = is_plain && operand.is_contiguous() && operand.numel() == count &&
               operand.dtype() == compute;
  }

  parallel_for(count, kGrain, [&](int64_t begin, int64_t end) {
    std::array<const std::byte*, 3> values{};
    const auto result_at = [&](int64_t i) {
      return mutable_raw<std::byte>(out) + i * size_of(out.dtype());
    };
    if (is_plain) {
      for (size_t i = 0; i < arity; ++i)
        values[i] = raw<std::byte>(operands[i]) + begin * value_bytes;
      return loop(values, result_at(begin), end - begin, constants);
    }
    std::array<std::optional<Reader>, 3> readers;
    for (size_t i = 0; i < arity; ++i) readers[i].emplace(operands[i], out.shape(), compute, count);
    const Converter to_result =
        out.dtype() == compute ? nullptr : best_target().converter(compute, out.dtype());
    alignas(64) std::array<std::byte, kBlockBytes> results;
    for (int64_t length = 0; begin < end; begin += length) {
      length = std::min(kBlockBytes / value_bytes, end - begin);
      for (size_t i = 0; auto& reader : readers) {
        if (reader) values[i++] = reader->read(begin, length);
      }
      loop(values, to_result ? results.data() : result_at(begin), length, constants);
      if (to_result) to_result(results.data(), result_at(begin), length);
    }
  });
  return out;
}

}  // namespace tulle::internal::cpu
