#include "tulle/ops/softmax.h"

#include <optional>

#include "tulle/core/plans/reindex.h"
#include "tulle/ops/internal/grouping.h"

namespace tulle {

using namespace internal;

namespace {

Tensor softmax_along(const Tensor& x, std::optional<int> along, Softmax kind) {
  const Call call(kind == Softmax::log ? "log_softmax" : "softmax", {{"x", x}});
  const int dim = wrap_dim(along.value_or(x.sparse_dim() - 1), x.rank());
  if (dim >= x.sparse_dim()) {
    return on_values(x, [&](const Tensor& values) {
      const int values_dim = dim - (x.rank() - values.rank());
      return Grouping::along(values.shape(), values_dim).softmax(values, kind);
    });
  }
  const plans::Selection by_rows =
      plans::permute(x.pattern(), subshape(order_with_last(x, dim), 0, x.sparse_dim()));
  Tensor rows =
      by_rows.sources.defined() ? select_entries(x, by_rows) : on_pattern(x, by_rows.pattern);
  if (rows.pattern()->is_hypersparse()) {
    rows = on_pattern(rows, plans::without_empty_rows(rows.pattern()));
  }
  const Tensor values = Grouping::rows_of(rows).softmax(rows.values(), kind);
  return x.with_values(placed(values, {x.pattern(), by_rows.sources}, Targets::distinct));
}

}  // namespace

Tensor softmax(const Tensor& x) { return softmax_along(x, {}, Softmax::plain); }
Tensor softmax(const Tensor& x, int dim) { return softmax_along(x, dim, Softmax::plain); }
Tensor log_softmax(const Tensor& x) { return softmax_along(x, {}, Softmax::log); }
Tensor log_softmax(const Tensor& x, int dim) { return softmax_along(x, dim, Softmax::log); }

}  // namespace tulle
