#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tulle/core/device.h"
#include "tulle/core/dtype.h"
#include "tulle/core/shape.h"
#include "tulle/core/storage.h"

namespace tulle {

/// How elements are stored: all of them, or entries by coordinates, or entries by rows.
enum class Layout : uint8_t { dense, coo, csr };

/// Lets fmt print a Layout.
constexpr std::string_view format_as(Layout layout) {
  if (layout == Layout::dense) return "dense";
  return layout == Layout::coo ? "coo" : "csr";
}

namespace detail {
struct Lineage;
struct Temporaries;
/// Marks a write by Tulle's own code, which announces its writes and keeps no pointer.
inline constexpr struct Own {
} kOwn;
}  // namespace detail

class Pattern;
/// Patterns are immutable, and shared among tensors.
using PatternPtr = std::shared_ptr<const Pattern>;

/// A handle on an array: dense, or sparse, which is dense values plus a shared Pattern. Copying a
/// handle copies no data, and ops return new tensors.
class Tensor {
 public:
  /// A handle on nothing. Using it throws.
  Tensor() = default;
  Tensor(const Tensor& other) : state_(other.state_) {
    if (state_ && !state_->storage->is_watched()) keep_if_saved();
  }
  Tensor(Tensor&&) noexcept = default;
  Tensor& operator=(const Tensor&) = default;
  Tensor& operator=(Tensor&&) noexcept = default;
  ~Tensor() = default;

  bool defined() const { return state_ != nullptr; }

  /// For a sparse tensor: the sparse dimensions, then those of one value.
  const Shape& shape() const { return state().shape; }
  int rank() const { return static_cast<int>(shape().size()); }
  /// The size of one dimension. A negative `dim` counts from the end.
  int64_t size(int64_t dim) const;
  /// The product of the sizes.
  int64_t numel() const { return is_sparse() ? element_count(shape()) : state().count; }
  DType dtype() const { return state().dtype; }
  Layout layout() const { return state().layout; }
  bool is_sparse() const { return layout() != Layout::dense; }
  Device device() const { return state().storage->device(); }
  bool is_parameter() const { return state().is_parameter; }

  /// Stored entries. A dense tensor stores all of its elements.
  int64_t nnz() const;
  /// How many leading dimensions are sparse: 0 for a dense tensor.
  int sparse_dim() const;
  /// The type of crows(), cols() and indices().
  DType index_dtype() const { return state().index_dtype; }

  /// A sparse tensor's values, dense, of shape [nnz, ...]. Differentiable.
  Tensor values() const;
  /// Other values on the same pattern. Differentiable in the values.
  Tensor with_values(const Tensor& values) const;
  /// A CSR tensor's row offsets. In a batch they restart at 0 for each matrix.
  Tensor crows() const;
  /// Each entry's place in the last sparse dimension.
  Tensor cols() const;
  /// Each entry's coordinates, of shape [sparse_dim, nnz].
  Tensor indices() const;

  /// This tensor on a device. Differentiable.
  Tensor to(Device device) const;

  /// A dense tensor's elements in row-major order, converted to T.
  template <class T>
  std::vector<T> to_vector() const {
    const Tensor host = on_host("to_vector", kDTypeOf<T>);
    return std::vector<T>(host.data<T>(), host.data<T>() + host.numel());
  }

  /// The one element of a dense tensor, converted to T.
  template <class T>
  T item() const {
    return *only_element(kDTypeOf<T>).template data<T>();
  }

  // For those who write kernels and ops. None of this is recorded on a tape.

  /// A contiguous dense tensor whose elements are unset.
  static Tensor allocate(Shape shape, DType dtype, Device device = {});
  /// A dense tensor that starts at a storage's first byte. The caller vouches for the strides.
  static Tensor over(std::shared_ptr<detail::Storage> storage, Shape shape, Strides strides,
                     DType dtype);
  /// A sparse tensor over contiguous values of shape [nnz, ...].
  static Tensor sparse(PatternPtr pattern, Layout layout, DType index_dtype, const Tensor& values);

  /// The first element, or the first stored value, in the device's memory. T must match dtype().
  template <class T>
  const T* data() const {
    if (storage()->version() != 0) check_read();
    return address<T>();
  }
  /// The same for writing. Throws if the memory is read-only. Tulle cannot see when the pointer is
  /// used, so from now on a tape saves copies of these values, and nothing made from them is kept.
  template <class T>
  T* mutable_data() const {
    T* first = address<T>();
    storage()->mark_changed();
    storage()->mark_lent();
    return first;
  }
  template <class T>
  T* mutable_data(detail::Own) const {
    storage()->drop_memo();
    return address<T>();
  }

  /// Of a dense tensor.
  const Strides& strides() const { return state().strides; }
  /// Whether the elements lie in row-major order with no gaps. Stored values always do.
  bool is_contiguous() const { return state().contiguous; }
  const std::shared_ptr<detail::Storage>& storage() const { return state().storage; }
  /// Of a sparse tensor.
  const PatternPtr& pattern() const;

  /// The same memory as a dense tensor, from `offset` elements past this tensor's first.
  Tensor view(Shape shape, Strides strides, int64_t offset = 0) const;
  /// The same contiguous elements in another shape.
  Tensor view(Shape shape) const;
  /// A contiguous complex tensor as real numbers, with a last dimension of 2.
  Tensor view_as_real() const;
  /// The values of a sparse tensor, or a dense tensor itself.
  Tensor stored_values() const;
  /// A tensor with this one's structure and the given stored values.
  Tensor with_stored_values(const Tensor& values) const;

  /// What tapes know a tensor by. Never reused.
  uint64_t id() const { return state().id; }
  /// Set for a parameter, and for a view of one.
  const std::shared_ptr<detail::Lineage>& lineage() const { return state().lineage; }
  /// Makes this new tensor a view of a parameter.
  void set_lineage(std::shared_ptr<detail::Lineage> lineage) const;
  /// The same data under a new id.
  Tensor alias() const;
  /// The same data as a new parameter: a slot that all its handles share.
  Tensor alias_as_parameter() const;
  /// Points a parameter's slot at other data, for all its handles and views.
  void rebind(const Tensor& value) const;

 private:
  friend struct detail::Temporaries;

  struct State {
    std::shared_ptr<detail::Storage> storage;
    int64_t offset = 0;
    int64_t count = 0;  // Of stored elements.
    Shape shape;
    Strides strides;
    PatternPtr pattern;
    std::shared_ptr<detail::Lineage> lineage;
    uint64_t id = 0;
    DType dtype = DType::f32;
    DType index_dtype = DType::i64;
    Layout layout = Layout::dense;
    bool contiguous = true;
    bool is_parameter = false;
    bool is_spare = false;  // Given up, and the only way to its storage.
  };

  explicit Tensor(State state);

  State& state() const {
    if (!state_) fail_undefined();
    return *state_;
  }
  template <class T>
  T* address() const {
    if constexpr (!std::is_same_v<T, std::byte>) {
      if (kDTypeOf<T> != dtype()) fail_type(kDTypeOf<T>);
    }
    if (!device().is_cpu()) tell_capture();
    return reinterpret_cast<T*>(state().storage->data() + state().offset * size_of(dtype()));
  }
  void tell_capture() const;
  void check_read() const;
  void keep_if_saved();
  [[noreturn]] static void fail_undefined();
  [[noreturn]] void fail_type(DType wanted) const;
  Tensor on_host(std::string_view op, DType dtype) const;
  Tensor only_element(DType dtype) const;

  std::shared_ptr<State> state_;
};

namespace detail {
/// A contiguous tensor's bytes, copied to a device. Not recorded on a tape.
Tensor transfer(const Tensor& x, Device device);
}  // namespace detail

/// Layout, type and shape, as in errors: "csr f32 [2708, 2708]".
std::string describe(const Tensor& x);

/// The description and the values, shortened if there are many. Lets fmt print a Tensor.
std::string format_as(const Tensor& x);
std::ostream& operator<<(std::ostream& stream, const Tensor& x);

}  // namespace tulle
