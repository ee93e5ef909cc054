#include <cmath>

#include "tests/cases/case.h"

namespace tulle::cases {
namespace {

using reference::Cell;
using reference::Index;
using reference::Number;

// A graph [m, n, heads...] and x [n, heads..., width] give the messages [m, n, heads..., width].
Array messages(const Array& graph, const Array& x) {
  return reshaped(graph, detail::join_shapes(graph.shape, {1})) * x;
}

Array over_columns(const Array& terms, const reference::Fold& fold) {
  return squeezed(reduced(terms, 1, fold), 1);
}

void add_spmm(Table& table, const Input& graph, int64_t width) {
  const std::vector<std::tuple<std::string, Reduce, reference::Fold>> reductions = {
      {"sum", Reduce::sum, reference::sum_of},
      {"mean", Reduce::mean,
       [](const auto& terms) {
         return reference::sum_of(terms) / static_cast<double>(terms.size());
       }},
      {"max", Reduce::max, reference::max_of},
      {"min", Reduce::min, [](const auto& terms) {
         return std::ranges::min(terms, {}, [](Number z) { return z.real(); });
       }}};
  const Input x = dense(detail::join_shapes({graph.shape.begin() + 1, graph.shape.end()}, {width}));
  for (const auto& [name, reduce, fold] : reductions) {
    table.push_back({"spmm " + name,
                     kFloatTypes,
                     {graph, x},
                     TULLE_RUN(spmm(x[0], x[1], reduce)),
                     TULLE_EXPECT(over_columns(messages(x[0], x[1]), fold))});
  }
}

// u [m, ...] and v [n, ...] as [m, 1, ...] and as they are, so that they broadcast to each pair.
Array by_rows(const Array& u) {
  return reshaped(u, detail::join_shapes({u.size(0), 1}, detail::subshape(u.shape, 1, u.rank())));
}

Array on_mask(const Array& pairs, const Array& mask) {
  return {pairs.shape, true, [&](const Index& i) {
            return mask.at({i[0], i[1]}).stored ? pairs.at(i) : reference::kAbsent;
          }};
}

Array pair_dots(const Array& u, const Array& v) {
  return squeezed(reduced(by_rows(u) * v, -1, reference::sum_of), -1);
}

constexpr uint64_t kSeed = 5;

AttentionDropout seeded(double p) {
  manual_seed(kSeed);
  return {p, Mode::train};
}

Array attended(const Array& scores, const Array& mask, const Array& values, double p) {
  Array weights = map(log_softmax(on_mask(scores, mask), 1), [](Number z) { return std::exp(z); });
  for (int64_t index = 0; Cell& cell : weights.cells) {
    if (cell.stored) cell.value *= dropout_factor(kSeed, index++, p);
  }
  return over_columns(messages(weights, values), reference::sum_of);
}

void add_pairwise(Table& table, const Input& mask, int64_t heads, int64_t width, double p) {
  const auto of_rows = [&](const Shape& rest) {
    return dense(detail::join_shapes({mask.shape[0], heads}, rest)).within(-1, 1);
  };
  const auto of_columns = [&](const Shape& rest) {
    return dense(detail::join_shapes({mask.shape[1], heads}, rest)).within(-1, 1);
  };
  const std::string suffix = p == 0 ? "" : " with dropout";
  table.push_back(
      {"attention" + suffix,
       kFloatTypes,
       {mask, of_rows({width}), of_columns({width}), of_columns({width + 1})},
       TULLE_RUN(attention(x[0], x[1], x[2], x[3], seeded(p))),
       TULLE_EXPECT(attended(pair_dots(x[1], x[2]) * (1 / std::sqrt(width)), x[0], x[3], p))});
  const auto leaky = [](Number z) { return z.real() > 0 ? z : 0.2 * z; };
  table.push_back({"additive_attention" + suffix,
                   kFloatTypes,
                   {mask, of_rows({}), of_columns({}), of_columns({width})},
                   TULLE_RUN(additive_attention(x[0], x[1], x[2], x[3], seeded(p))),
                   TULLE_EXPECT(attended(map(by_rows(x[1]) + x[2], leaky), x[0], x[3], p))});
  if (p != 0) return;
  table.push_back({"sddmm dot",
                   kFloatTypes,
                   {mask, of_rows({width}), of_columns({width})},
                   TULLE_RUN(sddmm(x[0], x[1], x[2])),
                   TULLE_EXPECT(on_mask(pair_dots(x[1], x[2]), x[0]))});
  table.push_back({"sddmm add",
                   kFloatTypes,
                   {mask, of_rows({}), of_columns({})},
                   TULLE_RUN(sddmm(x[0], x[1], x[2], Combine::add)),
                   TULLE_EXPECT(on_mask(by_rows(x[1]) + x[2], x[0]))});
}

}  // namespace

void add_messages(Table& table) {
  // Heads that fill packs, share one, straddle two, and outnumber the lanes.
  for (const auto& [heads, width] :
       {std::pair(1, 1), {1, 37}, {2, 16}, {3, 2}, {8, 8}, {5, 27}, {19, 1}}) {
    add_spmm(table, in(Layout::csr, {4, 5, heads}).with_value_dims(1), width);
    add_pairwise(table, in(Layout::csr, {4, 5}), heads, width, 0);
  }
  for (const Layout layout : kSparseLayouts) {
    add_spmm(table, in(layout, {4, 5}), 3);
    add_spmm(table, in(layout, {4, 5, 2}).with_value_dims(1).filled(Fill::none), 3);
    add_pairwise(table, in(layout, {4, 5}).filled(Fill::none), 2, 3, 0);
    add_pairwise(table, in(layout, {5, 6}), 3, 4, 0.25);
  }
  add_spmm(table, in(Layout::csr, {3, 300, 2}).with_value_dims(1).filled(Fill::one_huge_row), 4);
  add_pairwise(table, in(Layout::csr, {3, 300}).filled(Fill::one_huge_row), 8, 1, 0);
  add_spmm(table, in(Layout::csr, {0, 3}), 2);
  table.push_back({"attention with itself",
                   kFloatTypes,
                   {in(Layout::csr, {5, 5}), dense({5, 2, 4}).within(-1, 1)},
                   TULLE_RUN(attention(x[0], x[1], x[1], x[1])),
                   TULLE_EXPECT(attended(pair_dots(x[1], x[1]) * 0.5, x[0], x[1], 0))});
}

}  // namespace tulle::cases
