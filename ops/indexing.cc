#include "tulle/ops/indexing.h"

#include <optional>

#include "tulle/core/plans/select.h"
#include "tulle/core/temporaries.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/internal/grouping.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/sparse.h"

namespace tulle {

using namespace internal;

namespace {

// Whether `other` has x's shape, but for its size along `dim`.
bool fits_along(const Tensor& x, int dim, const Tensor& other) {
  if (other.is_sparse() || other.rank() != x.rank()) return false;
  Shape shape = other.shape();
  shape[dim] = x.size(dim);
  return shape == x.shape();
}

Tensor add_at(const Tensor& x, int dim, const Tensor& index, const Tensor& source) {
  require_dense(x);
  require_same_type(x, source);
  require(fits_along(x, dim, source), "the source must have x's shape, except along dimension {}",
          dim);
  const Tensor sums =
      scatter_along(source, dim, checked_indices(index), x.size(dim), Targets::may_repeat);
  return x + Temporaries::give_up(sums);
}

Tensor rank_rows(const Tensor& x, int64_t k, Ranking ranking, const Pattern* excluded) {
  const Shape rows = subshape(x.shape(), 0, x.rank() - 1);
  const Tensor matrix = primitives::reshaped(x, {element_count(rows), x.size(-1)});
  return dispatch(kTopK, matrix, k, ranking, excluded).view(join_shapes(rows, {k}));
}

Tensor first_extreme(std::string_view op, const Tensor& x, std::optional<int> along,
                     Ranking ranking) {
  const Call call(op, {{"x", x}});
  require_dense(x);
  const Tensor values = along ? detach(x) : reshape(detach(x), {x.numel()});
  const int dim = wrap_dim(along.value_or(0), values.rank());
  require(values.size(dim) > 0, "there is no element to choose");
  const Tensor rows = transpose(values, order_with_last(values, dim));
  return squeeze(rank_rows(rows, 1, ranking, nullptr), -1);
}

}  // namespace

Tensor index_select(const Tensor& x, int dim, const Tensor& index) {
  const Call call("index_select", {{"x", x}, {"index", index}});
  dim = wrap_dim(dim, x.rank());
  require(index.rank() == 1, "the index must be a list");
  const Tensor places = checked_indices(index);
  if (!x.is_sparse()) return gather_along(x, dim, places, Targets::may_repeat);
  if (dim >= x.sparse_dim())
    return x.with_values(index_select(x.values(), dim - x.sparse_dim() + 1, places));
  const Tensor host = places.to(Device::cpu());
  const std::span<const int64_t> list(host.data<int64_t>(), host.numel());
  return select_entries(x, plans::select(x.pattern(), dim, list), Targets::may_repeat);
}

Tensor embedding(const Tensor& table, const Tensor& ids) {
  const Call call("embedding", {{"table", table}, {"ids", ids}});
  require(!table.is_sparse() && table.rank() == 2, "the table must be a dense matrix");
  const Tensor list = reshape(checked_indices(ids), {ids.numel()});
  const Tensor rows = index_select(table.is_parameter() ? detach(table) : table, 0, list);
  if (table.is_parameter()) {
    record(rows, {table}, [list, shape = table.shape()](const Tensor& dout, Grads grads) {
      const auto join = [shape](std::span<const Patch> patches) {
        const auto [values, places] = joined(patches);
        return coo(shape, unsqueeze(places, 0), values);
      };
      GradientSum::add_patch(
          grads,
          {.kind = Patch::Kind::rows, .dim = 0, .values = dout, .index = list, .join = join});
    });
  }
  return reshape(rows, join_shapes(ids.shape(), {table.size(1)}));
}

Tensor index_add(const Tensor& x, int dim, const Tensor& index, const Tensor& source) {
  const Call call("index_add", {{"x", x}, {"index", index}, {"source", source}});
  dim = wrap_dim(dim, x.rank());
  require(index.shape() == Shape{source.size(dim)},
          "the index must be a list, with a place for each slice of the source");
  return add_at(x, dim, index, source);
}

Tensor gather(const Tensor& x, int dim, const Tensor& index) {
  const Call call("gather", {{"x", x}, {"index", index}});
  require_dense(x);
  dim = wrap_dim(dim, x.rank());
  require(fits_along(x, dim, index), "the index must have x's shape, except along dimension {}",
          dim);
  return gather_along(x, dim, checked_indices(index), Targets::may_repeat);
}

Tensor scatter_add(const Tensor& x, int dim, const Tensor& index, const Tensor& source) {
  const Call call("scatter_add", {{"x", x}, {"index", index}, {"source", source}});
  require(index.shape() == source.shape(), "the index must have the source's shape");
  return add_at(x, wrap_dim(dim, x.rank()), index, source);
}

Tensor top_k(const Tensor& x, int64_t k, const Tensor& excluded) {
  const Call call("top_k", {{"x", x}});
  require_dense(x);
  require(x.rank() >= 1, "a scalar has no rows");
  require(k >= 0 && k <= x.size(-1), "k is {}; it must be from 0 to the length of a row", k);
  if (!excluded.defined()) return rank_rows(x, k, Ranking::largest, nullptr);
  require(excluded.is_sparse() && excluded.pattern()->shape() == x.shape(),
          "what is excluded must be sparse and of x's shape, not {}", describe(excluded));
  return rank_rows(x, k, Ranking::largest, excluded.pattern().get());
}

Tensor argmax(const Tensor& x, int dim) {
  return first_extreme("argmax", x, dim, Ranking::largest);
}
Tensor argmin(const Tensor& x, int dim) {
  return first_extreme("argmin", x, dim, Ranking::smallest);
}
Tensor argmax(const Tensor& x) { return first_extreme("argmax", x, {}, Ranking::largest); }
Tensor argmin(const Tensor& x) { return first_extreme("argmin", x, {}, Ranking::smallest); }

}  // namespace tulle
