#include "tulle/ops/halo.h"

#include "tulle/ops/internal/support.h"

namespace tulle {

using namespace internal;

bool has_halo(const Tensor& graph) { return graph.is_sparse() && graph.pattern()->halo(); }

Neighbourhood with_halo(const Tensor& graph, const Tensor& x) {
  if (!graph.is_sparse()) return {graph, x};
  const std::optional<Halo>& halo = graph.pattern()->halo();
  if (!halo) return {graph, x};
  const Call call("with_halo", {{"graph", graph}, {"x", x}});
  require(!x.is_sparse() && x.rank() >= 1 && x.size(0) == graph.size(0),
          "a split graph takes a dense tensor with a row for each of this process's nodes");
  return {on_pattern(graph, halo->plain), halo->extend(x)};
}

}  // namespace tulle
