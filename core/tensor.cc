#include "tulle/core/tensor.h"

#include <algorithm>
#include <atomic>
#include <ranges>
#include <utility>

#include "tulle/core/capture.h"
#include "tulle/core/check.h"
#include "tulle/core/dispatch.h"
#include "tulle/core/lineage.h"
#include "tulle/core/pattern.h"
#include "tulle/core/runtime.h"

namespace tulle {

using namespace internal;

namespace {

std::atomic<uint64_t> next_id = 1;

int64_t dense_element_count(const Shape& shape) {
  require(shape.size() <= kMaxRank, "a dense tensor has at most {} dimensions, not {}", kMaxRank,
          shape.size());
  return element_count(shape);
}

bool is_row_major(const Shape& shape, const Strides& strides) {
  int64_t expected = 1;
  for (const auto [size, stride] : std::views::zip(shape, strides) | std::views::reverse) {
    if (size != 1 && stride != expected) return false;
    expected *= size;
  }
  return true;
}

}  // namespace

Tensor::Tensor(State state) : state_(std::make_shared<State>(std::move(state))) {
  state_->id = next_id.fetch_add(1, std::memory_order_relaxed);
  state_->lineage = nullptr;
  state_->is_parameter = false;
  state_->is_spare = false;
}

Tensor Tensor::allocate(Shape shape, DType dtype, Device device) {
  State state;
  state.count = dense_element_count(shape);
  int64_t bytes = 0;
  require(!__builtin_mul_overflow(state.count, size_of(dtype), &bytes),
          "shape {} has too many bytes to count in 64 bits", shape);
  state.storage = std::make_shared<Storage>(device, bytes);
  state.strides = contiguous_strides(shape);
  state.shape = std::move(shape);
  state.dtype = dtype;
  return Tensor(std::move(state));
}

Tensor Tensor::over(std::shared_ptr<Storage> storage, Shape shape, Strides strides, DType dtype) {
  State state;
  state.storage = std::move(storage);
  state.dtype = dtype;
  return Tensor(std::move(state)).view(std::move(shape), std::move(strides));
}

Tensor Tensor::sparse(PatternPtr pattern, Layout layout, DType index_dtype, const Tensor& values) {
  require(!values.is_sparse() && values.is_contiguous(), "values must be dense and contiguous");
  require(values.rank() >= 1 && values.shape()[0] == pattern->nnz(),
          "the pattern has {} entries, and the values have shape {}", pattern->nnz(),
          values.shape());
  require(layout == Layout::coo || pattern->rank() == 2 || pattern->rank() == 3,
          "CSR has 2 or 3 sparse dimensions, not {}; use COO", pattern->rank());
  State state;
  state.storage = values.storage();
  state.offset = values.state().offset;
  state.count = values.numel();
  state.shape = pattern->shape();
  state.shape.insert(state.shape.end(), values.shape().begin() + 1, values.shape().end());
  state.pattern = std::move(pattern);
  state.dtype = values.dtype();
  state.index_dtype = index_dtype;
  state.layout = layout;
  return Tensor(std::move(state));
}

int64_t Tensor::size(int64_t dim) const {
  if (dim >= -rank() && dim < rank()) return shape()[dim < 0 ? dim + rank() : dim];
  const Call call("size", {{"x", *this}});
  return shape()[wrap_dim(dim, rank())];
}

int64_t Tensor::nnz() const { return is_sparse() ? pattern()->nnz() : numel(); }

int Tensor::sparse_dim() const { return is_sparse() ? pattern()->rank() : 0; }

const PatternPtr& Tensor::pattern() const {
  require(is_sparse(), "a sparse tensor is needed");
  return state().pattern;
}

Tensor Tensor::view(Shape shape, Strides strides, int64_t offset) const {
  State result;
  result.count = dense_element_count(shape);
  result.storage = storage();
  result.offset = state().offset + (result.count == 0 ? 0 : offset);
  result.contiguous = result.count == 0 || is_row_major(shape, strides);
  result.shape = std::move(shape);
  result.strides = std::move(strides);
  result.dtype = dtype();
  return Tensor(std::move(result));
}

Tensor Tensor::view(Shape shape) const {
  require(is_contiguous() && element_count(shape) == state().count,
          "shape {} cannot be viewed as {}", this->shape(), shape);
  Strides strides = contiguous_strides(shape);
  return view(std::move(shape), std::move(strides));
}

Tensor Tensor::view_as_real() const {
  require(is_complex(dtype()) && !is_sparse() && is_contiguous(),
          "a contiguous complex tensor is needed");
  State result = state();
  result.offset *= 2;
  result.count *= 2;
  result.shape.push_back(2);
  result.strides = contiguous_strides(result.shape);
  result.dtype = real_type(dtype());
  return Tensor(std::move(result));
}

Tensor Tensor::stored_values() const {
  if (!is_sparse()) return *this;
  return view(join_shapes({nnz()}, subshape(shape(), sparse_dim(), rank())));
}

Tensor Tensor::with_stored_values(const Tensor& values) const {
  return is_sparse() ? sparse(pattern(), layout(), index_dtype(), values) : values;
}

Tensor Tensor::alias() const { return Tensor(state()); }

Tensor Tensor::alias_as_parameter() const {
  Tensor slot = alias();
  slot.state_->is_parameter = true;
  slot.state_->lineage = std::make_shared<Lineage>();
  return slot;
}

void Tensor::set_lineage(std::shared_ptr<Lineage> lineage) const {
  Lineage& root = *lineage->root_;
  state().lineage = std::move(lineage);
  const std::lock_guard lock(root.mutex_);
  if (root.views_.size() == root.views_.capacity()) {
    std::erase_if(root.views_, [](const auto& view) { return view.expired(); });
    root.views_.reserve(2 * root.views_.size());
  }
  root.views_.push_back(state_);
}

void Tensor::rebind(const Tensor& value) const {
  require(is_parameter(), "only a parameter can be given a new value");
  Capture::forbid("give a parameter a new value");
  // A tied weight must stay tied.
  if (is_contiguous() && value.is_contiguous() && shape() == value.shape() &&
      is_sparse() == value.is_sparse() &&
      (!is_sparse() || same_entries(*pattern(), *value.pattern()))) {
    const std::lock_guard lock(lineage()->mutex_);
    for (const auto& listed : lineage()->views_) {
      const auto view = std::static_pointer_cast<State>(listed.lock());
      if (!view || view->storage != storage()) continue;
      view->storage = value.storage();
      view->offset += value.state().offset - state().offset;
      view->dtype = value.dtype();
    }
  }
  State next = value.state();
  next.id = id();
  next.lineage = lineage();
  next.is_parameter = true;
  next.storage->replace(*storage());  // Backward passes that saved the parameter would read it.
  Capture::next_generation();
  *state_ = std::move(next);
}

// Every kernel asks for its pointers, so a capture learns here of all the memory that it must keep.
void Tensor::tell_capture() const {
  if (Capture* capture = Capture::current()) capture->uses(storage());
}

void Tensor::fail_undefined() { fail("a tensor is used before it has been given a value"); }

void Tensor::fail_type(DType wanted) const {
  fail("values of type {} cannot be read as {}", dtype(), wanted);
}

Tensor detail::transfer(const Tensor& x, Device device) {
  Capture::forbid("copy between devices, read a value or build a pattern");
  const Tensor from = x.stored_values();
  require(from.is_contiguous(), "only a contiguous tensor can be transferred");
  const Tensor to = Tensor::allocate(from.shape(), from.dtype(), device);
  runtime(device.is_cpu() ? from.device() : device)
      .copy(to.mutable_data<std::byte>(kOwn), device, from.data<std::byte>(), from.device(),
            from.numel() * size_of(from.dtype()));
  return x.with_stored_values(to);
}

std::string describe(const Tensor& x) {
  if (!x.defined()) return "undefined";
  std::string text = fmt::format("{} {} {}", x.layout(), x.dtype(), x.shape());
  if (!x.device().is_cpu()) text += fmt::format(" on {}", x.device());
  return text;
}

}  // namespace tulle
