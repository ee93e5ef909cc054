// The members of Tensor that need kernels or the tape.

#include <limits>

#include "tulle/core/plans/arrays.h"
#include "tulle/ops/internal/sampled_block.h"
#include "tulle/ops/internal/support.h"

namespace tulle {

using namespace internal;

namespace {

template <class Element>
Tensor index_tensor(const Tensor& x, const Shape& shape, const Element& element) {
  const Positions host = plans::generate<int64_t>(element_count(shape), element);
  return packed(host.on(Device::cpu()), x.index_dtype()).view(shape).to(x.device());
}

}  // namespace

Tensor Tensor::values() const {
  const Call call("values", {{"x", *this}});
  require(is_sparse(), "only a sparse tensor has values");
  Tensor out = stored_values();
  autograd::record_view(out, *this,
                        [structure = Structure::of(*this)](const Tensor& dout, Grads grads) {
                          *grads[0] = structure.with_values(dout);
                        });
  return out;
}

Tensor Tensor::with_values(const Tensor& values) const {
  const Call call("with_values", {{"x", *this}, {"values", values}});
  require_dense(values);
  return Structure::of(*this).with_values(values);
}

Tensor Tensor::crows() const {
  const Call call("crows", {{"x", *this}});
  require(layout() == Layout::csr, "only a CSR tensor has row offsets; use to_csr(x)");
  require(index_dtype() == DType::i64 || nnz() <= std::numeric_limits<int32_t>::max(),
          "offsets for {} entries do not fit in i32; use cast_indices(x, DType::i64)", nnz());
  const int64_t rows = size(sparse_dim() - 2);
  const int64_t batches = sparse_dim() == 3 ? size(0) : 1;
  const Positions& offsets = pattern()->offsets();
  return index_tensor(*this, {batches * (rows + 1)}, [&](int64_t i) {
    const int64_t batch = i / (rows + 1);
    return offsets[i - batch] - offsets[batch * rows];
  });
}

Tensor Tensor::cols() const {
  const Call call("cols", {{"x", *this}});
  const Coordinates& columns = pattern()->columns();
  return index_tensor(*this, {nnz()}, [&](int64_t i) { return columns[i]; });
}

Tensor Tensor::indices() const {
  const Call call("indices", {{"x", *this}});
  const Coordinates all = plans::join(pattern()->coordinates());
  return index_tensor(*this, {sparse_dim(), nnz()}, [&](int64_t i) { return all[i]; });
}

Tensor Tensor::to(Device target) const {
  const Call call("to", {{"x", *this}});
  if (target == device()) return *this;
  Tensor out = transfer(packed(*this), target);
  note_scaled(out, *this);
  record(out, {*this},
         [from = device()](const Tensor& dout, Grads grads) { *grads[0] = dout.to(from); });
  return out;
}

Tensor Tensor::on_host(std::string_view op, DType wanted) const {
  const Call call(op, {{"x", *this}});
  require_dense(*this);
  require_fits(*this, wanted);
  return packed(device().is_cpu() ? *this : transfer(packed(*this), Device::cpu()), wanted);
}

Tensor Tensor::only_element(DType wanted) const {
  const Call call("item", {{"x", *this}});
  require_dense(*this);
  require(numel() == 1, "the tensor must have exactly one element");
  return on_host("item", wanted);
}

}  // namespace tulle
