#include <cmath>
#include <numbers>

#include "tests/cases/case.h"
#include "tulle/backends/random.h"

namespace tulle::cases {
namespace {

using reference::Array;
using reference::Cell;
using reference::Index;
using reference::Number;

constexpr uint64_t kSeed = 0x123456789abcdef;

// Value `index` of the generator's draw number `stream`, one word at a time.
template <class T>
double draw(uint64_t stream, int64_t index, uint64_t range = 0) {
  return static_cast<double>(internal::random::uniform<T>(
      [&](int64_t i) { return internal::random::word({kSeed, stream}, i); }, index, range));
}

Array drawn(const Shape& shape, const std::function<double(int64_t)>& element) {
  int64_t index = 0;
  return {shape, false, [&](const Index&) { return Cell{element(index++)}; }};
}

template <class T>
void add_random(Table& table) {
  const Input like = dense({3, 700});
  const auto normal = [](int64_t i) {
    return std::sqrt(-2 * std::log(1 - draw<T>(0, i))) *
           std::cos(2 * std::numbers::pi * draw<T>(1, i));
  };
  table.push_back({"rand",
                   {kDTypeOf<T>},
                   {like},
                   TULLE_RUN(Generator(kSeed).rand(x[0].shape(), x[0].dtype(), x[0].device())),
                   TULLE_EXPECT(drawn(x[0].shape, [](int64_t i) { return draw<T>(0, i); })),
                   false});
  table.push_back({"randn",
                   {kDTypeOf<T>},
                   {like},
                   TULLE_RUN(Generator(kSeed).randn(x[0].shape(), x[0].dtype(), x[0].device())),
                   TULLE_EXPECT(drawn(x[0].shape, normal)),
                   false});
}

Array dropped(Array x, double p) {
  for (int64_t index = 0; Cell& cell : x.cells) {
    if (cell.stored) cell.value *= dropout_factor(kSeed, index++, p);
  }
  return x;
}

Array normalized_graph(const Array& adjacency) {
  const Array looped = adjacency + Array(adjacency.shape, true,
                                         [](const Index& i) { return Cell{1, i[0] == i[1]}; });
  const Array factor =
      map(reduced(looped, 1, reference::sum_of), [](Number d) { return 1.0 / std::sqrt(d); });
  return looped * factor * transposed(factor, {1, 0});
}

Array mean_of(const Array& x) {
  return reduced(x, reference::sum_of) * (1 / static_cast<double>(x.cells.size()));
}

Array standardized(const Array& x) {
  const auto average = [&](const Array& t) {
    return reduced(t, -1, reference::sum_of) * (1 / static_cast<double>(x.size(-1)));
  };
  const Array centred = x - average(x);
  return centred / map(average(centred * centred),
                       [](Number variance) { return std::sqrt(variance + 0.01); });
}

void add_losses(Table& table) {
  const auto weighted_cross_entropy = [](const Arrays& x) {
    const Array scores = log_softmax(x[0], 1);
    const Index labels = places(x[1]);
    Number total = 0;
    Number weights = 0;
    for (const int64_t row : places(x[2])) {
      total -= x[3].at({labels[row]}).value * scores.at({row, labels[row]}).value;
      weights += x[3].at({labels[row]}).value;
    }
    return Array({}, false, [&](const Index&) { return Cell{total / weights}; });
  };
  table.push_back({"weighted cross_entropy",
                   kFloatTypes,
                   {dense({6, 4}), indices({6}, 4), indices({5}, 6), dense({4}).within(0.5, 2)},
                   TULLE_RUN(cross_entropy(x[0], x[1], {.rows = x[2], .class_weights = x[3]})),
                   weighted_cross_entropy});

  const auto binary = [](const Arrays& x) {
    const Array positive =
        x[1] * map(x[0], [](Number z) { return reference::softplus(-z.real()); });
    const Array negative = map(x[1], [](Number t) { return 1.0 - t; }) *
                           map(x[0], [](Number z) { return reference::softplus(z.real()); });
    return mean_of((x.size() > 2 ? positive * x[2] : positive) + negative);
  };
  const Input targets = dense({5, 3}).within(0, 1);
  table.push_back({"binary_cross_entropy",
                   kFloatTypes,
                   {dense({5, 3}), targets},
                   TULLE_RUN(binary_cross_entropy_with_logits(x[0], x[1])),
                   binary});
  table.push_back({"binary_cross_entropy",
                   kFloatTypes,
                   {dense({5, 3}), targets, dense({3}).within(0.5, 2)},
                   TULLE_RUN(binary_cross_entropy_with_logits(x[0], x[1], x[2])),
                   binary});
  table.push_back({"mean_squared_error",
                   kFloatTypes,
                   {dense({5, 3}), targets},
                   TULLE_RUN(mean_squared_error(x[0], x[1])),
                   TULLE_EXPECT(mean_of((x[0] - x[1]) * (x[0] - x[1])))});
}

}  // namespace

// Spells out all 32 digits of the element's fraction, where the kernels stop as soon as they can.
double dropout_factor(uint64_t seed, int64_t index, double p) {
  double fraction = 0;
  double weight = 1;
  for (uint32_t round = 0; round < 8; ++round) {
    for (const uint32_t word : internal::random::philox<uint32_t>(
             {static_cast<uint32_t>(index / 32), round << 28, 0, 0}, seed)) {
      weight /= 2;
      fraction += weight * (word >> index % 32 & 1);
    }
  }
  return fraction >= p ? 1 / (1 - p) : 0;
}

void add_training(Table& table) {
  add_losses(table);
  for (const Shape& shape : std::vector<Shape>{{7}, {3, 37}, {2, 2, 90}, {100}, {0, 4}, {3, 1}}) {
    table.push_back({"standardize",
                     kFloatTypes,
                     {dense(shape)},
                     TULLE_RUN(standardize(x[0], 0.01)),
                     TULLE_EXPECT(standardized(x[0]))});
  }
  add_random<float>(table);
  add_random<double>(table);
  table.push_back(
      {"randint",
       {DType::i64},
       {dense({900})},
       TULLE_RUN(Generator(kSeed).randint(-3, 7, x[0].shape(), x[0].device())),
       TULLE_EXPECT(drawn(x[0].shape, [](int64_t i) { return draw<int64_t>(0, i, 10) - 3; }))});
  for (const Input& input :
       {dense({3, 7}), dense({1100}), in(Layout::csr, {5, 7}), in(Layout::coo, {5, 7})}) {
    for (const double p : {0.0, 0.25, 0.6, 1.0}) {
      table.push_back({fmt::format("dropout of {}", p),
                       kFloatTypes,
                       {input},
                       TULLE_RUN(Generator(kSeed).dropout(x[0], p, Mode::train)),
                       TULLE_EXPECT(dropped(x[0], p))});
    }
  }
  for (const auto& [rows, classes] : {std::pair(3, 7), {19, 2}, {5, 41}, {2, 1}}) {
    const auto expected = [=](const Arrays& x) {
      const Array scores = log_softmax(x[0], 1);
      const Index labels = places(x[1]);
      const Array picked({rows}, false,
                         [&](const Index& i) { return scores.at({i[0], labels[i[0]]}); });
      return reduced(picked, reference::sum_of) * (-1.0 / rows);
    };
    table.push_back({"cross_entropy",
                     kFloatTypes,
                     {dense({rows, classes}), indices({rows}, classes)},
                     TULLE_RUN(cross_entropy(x[0], x[1])),
                     expected});
  }
  for (const Layout layout : kSparseLayouts) {
    table.push_back({"gcn_normalize",
                     kFloatTypes,
                     {in(layout, {6, 6}).within(0.5, 2)},
                     TULLE_RUN(nn::gcn_normalize(x[0])),
                     TULLE_EXPECT(normalized_graph(x[0]))});
  }
}

}  // namespace tulle::cases
