#include "tests/cases/case.h"

#include "tulle/backends/signatures.h"

namespace tulle::cases {
namespace {

void add_matmul(Table& table, const Input& left, const Input& right) {
  table.push_back({"matmul",
                   kInexactTypes,
                   {left, right},
                   TULLE_RUN(matmul(x[0], x[1])),
                   TULLE_EXPECT(matmul(x[0], x[1]))});
}

void add_masked_matmul(Table& table, const Shape& left, const Shape& right, const Input& mask) {
  table.push_back({"masked_matmul",
                   kInexactTypes,
                   {dense(left), dense(right), mask},
                   TULLE_RUN(masked_matmul(x[0], x[1], x[2])),
                   TULLE_EXPECT(masked(matmul(x[0], x[1]), x[2]))});
}

void add_addmm(Table& table, const Input& input, const Input& left, const Input& right) {
  for (const auto& [beta, alpha] : {std::pair(0.5, 2.0), {1, 1}, {0, -1}}) {
    table.push_back({fmt::format("addmm {} {}", beta, alpha),
                     kInexactTypes,
                     {input, left, right},
                     TULLE_RUN(addmm(x[0], x[1], x[2], beta, alpha)),
                     TULLE_EXPECT(x[0] * beta + matmul(x[1], x[2]) * alpha)});
  }
}

void add_dense_products(Table& table) {
  // Each number of packs in a thin tile, each way of splitting, and sizes that go to BLAS.
  for (const auto& [m, k, n] : std::vector<std::array<int64_t, 3>>{{19, 5, 3},
                                                                   {9, 70, 17},
                                                                   {10, 3, 40},
                                                                   {7, 4, 64},
                                                                   {3, 5, 70},
                                                                   {72, 2, 69},
                                                                   {37, 3, 35}}) {
    add_matmul(table, dense({m, k}), dense({k, n}));
    table.push_back({"matmul of transposes",
                     kInexactTypes,
                     {dense({k, m}), dense({n, k})},
                     TULLE_RUN(matmul(transpose(x[0]), transpose(x[1]))),
                     TULLE_EXPECT(matmul(transposed(x[0], {1, 0}), transposed(x[1], {1, 0})))});
  }
  table.push_back(
      {"matmul of slices",
       kInexactTypes,
       {dense({4, 6}), dense({3, 6})},
       TULLE_RUN(matmul(slice(x[0], 1, 1, 4), slice(x[1], 1, 0, 6, 2))),
       TULLE_EXPECT(matmul(selected(x[0], 1, {1, 2, 3}), selected(x[1], 1, {0, 2, 4})))});
  add_matmul(table, dense({5}), dense({5}));
  add_matmul(table, dense({1, 1}), dense({1, 1}));
  for (const Shape& shape : std::vector<Shape>{{7}, {3, 37}, {0}, {0, 4}, {2, 2, 5}, {1, 20000}}) {
    table.push_back({"dot",
                     kNumberTypes,
                     {dense(shape), dense(shape)},
                     TULLE_RUN(dot(x[0], x[1])),
                     TULLE_EXPECT(squeezed(reduced(x[0] * x[1], -1, reference::sum_of), -1))});
  }
  // No tape follows integers, so their gradient kernel is called as a user of the registry would.
  const auto dot_gradients = [](const Tensors& x) {
    Tensors g(2);
    dispatch(internal::kDotGrad, x[0], x[1], x[2], g.data(), nullptr);
    dispatch(internal::kDotGrad, x[0], x[1], x[2], nullptr, &g[1]);
    return concat(g);
  };
  table.push_back(
      {"dot_grad",
       kIntegerTypes,
       {dense({3, 5}), dense({3, 5}), dense({3})},
       dot_gradients,
       TULLE_EXPECT(joined({x[1] * reshaped(x[2], {3, 1}), x[0] * reshaped(x[2], {3, 1})}, {0}))});
  table.push_back({"dot with itself",
                   kNumberTypes,
                   {dense({9})},
                   TULLE_RUN(dot(x[0], x[0])),
                   TULLE_EXPECT(reduced(x[0] * x[0], reference::sum_of))});
  for (const auto& [pairs, width] : {std::pair(11, 3), {9, 20}, {0, 4}}) {
    table.push_back(
        {"pair_dot",
         kNumberTypes,
         {dense({4, width}), dense({3, width}), indices({pairs}, 4), indices({pairs}, 3)},
         TULLE_RUN(pair_dot(x[0], x[1], x[2], x[3])),
         TULLE_EXPECT(
             squeezed(reduced(selected(x[0], 0, places(x[2])) * selected(x[1], 0, places(x[3])), 1,
                              reference::sum_of),
                      1))});
  }
}

void add_sparse_products(Table& table, Layout layout) {
  // Each number of packs in a panel, and several panels, whole or not, for every target.
  for (const int64_t width : {1, 2, 3, 7, 8, 16, 19, 32, 40, 64, 75, 96, 100, 128, 131, 260}) {
    if (layout == Layout::coo && width > 7) break;
    add_matmul(table, in(layout, {4, 5}), dense({5, width}));
    add_masked_matmul(table, {4, width}, {width, 5}, in(layout, {4, 5}));
  }
  const Input huge_row = in(layout, {4, 300}).filled(Fill::one_huge_row);
  for (const int64_t width : {1, 5, 24}) add_matmul(table, huge_row, dense({300, width}));
  add_matmul(table, huge_row, in(layout, {300, 4}));
  add_matmul(table, in(layout, {3, 4}), huge_row);
  add_masked_matmul(table, {4, 3}, {3, 300}, huge_row);
  add_addmm(table, dense({8}), huge_row, dense({300, 8}));

  const Input nothing = in(layout, {4, 5}).filled(Fill::none);
  for (const Input& other : {dense({5, 4}), in(layout, {5, 4})}) {
    add_matmul(table, nothing, other);
    add_matmul(table, other, nothing);
  }
  add_masked_matmul(table, {4, 3}, {3, 5}, nothing);
  add_masked_matmul(table, {4, 0}, {0, 5}, in(layout, {4, 5}));
  add_masked_matmul(table, {3, 4, 2}, {3, 2, 5}, in(layout, {3, 4, 5}));
  add_masked_matmul(table, {4, 2}, {3, 2, 5}, in(layout, {3, 4, 5}));
  add_masked_matmul(table, {3, 4, 2}, {2, 5}, in(layout, {4, 5}));

  add_addmm(table, dense({4, 19}), in(layout, {4, 5}), dense({5, 19}));
  add_addmm(table, dense({3}), in(layout, {4, 5}), dense({5, 3}));
  add_addmm(table, dense({4, 1}), in(layout, {4, 5}), dense({5, 1}));
  add_addmm(table, dense({4, 1}), in(layout, {3, 4, 5}), dense({3, 5, 2}));
  add_addmm(table, dense({4, 3}), dense({4, 5}), in(layout, {5, 3}));
  add_addmm(table, in(layout, {4, 3}), in(layout, {4, 5}), in(layout, {5, 3}));
  add_addmm(table, in(layout, {3, 4, 3}), in(layout, {3, 4, 5}), in(layout, {3, 5, 3}));
  table.push_back({"masked_matmul with itself",
                   kInexactTypes,
                   {dense({4, 3}), in(layout, {4, 4})},
                   TULLE_RUN(masked_matmul(x[0], transpose(x[0]), x[1])),
                   TULLE_EXPECT(masked(matmul(x[0], transposed(x[0], {1, 0})), x[1]))});
}

}  // namespace

void add_products(Table& table) {
  for (const Layout left : kLayouts) {
    for (const Layout right : kLayouts) {
      for (const auto& [x, y] : std::vector<std::pair<Shape, Shape>>{{{5, 7}, {7, 4}},
                                                                     {{3, 4, 5}, {3, 5, 2}},
                                                                     {{3, 4, 5}, {5, 2}},
                                                                     {{4, 5}, {3, 5, 2}},
                                                                     {{1, 4, 5}, {3, 5, 2}},
                                                                     {{0, 3}, {3, 2}},
                                                                     {{3, 0}, {0, 2}},
                                                                     {{3, 2}, {2, 0}},
                                                                     {{0, 2, 3}, {0, 3, 2}}}) {
        add_matmul(table, in(left, x), in(right, y));
      }
      if (left != Layout::csr && right != Layout::csr)
        add_matmul(table, in(left, {3, 1, 2, 4}), in(right, {3, 4, 2}));
    }
    add_matmul(table, in(left, {5, 7}), dense({7}));
    add_matmul(table, in(left, {3, 5, 7}), dense({7}));
    add_matmul(table, dense({5}), in(left, {5, 7}));
    table.push_back({"matmul with itself",
                     kInexactTypes,
                     {in(left, {5, 5})},
                     TULLE_RUN(matmul(x[0], x[0])),
                     TULLE_EXPECT(matmul(x[0], x[0]))});
  }
  add_addmm(table, dense({3}), dense({4, 5}), dense({5, 3}));
  add_dense_products(table);
  for (const Layout layout : kSparseLayouts) add_sparse_products(table, layout);
}

}  // namespace tulle::cases
