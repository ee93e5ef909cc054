// Recommends items to users with LightGCN (He and others, 2020), trained on the BPR loss.

#include <fmt/format.h>
#include <tulle/tulle.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "examples/common/program.h"
#include "examples/common/progress.h"

using namespace tulle;

namespace {

constexpr int64_t kWidth = 64;
constexpr int kLayers = 3;
constexpr int64_t kShown = 20;

// Users and items fall into groups, and most of a user's items are from the user's own.
Tensor generated_interactions() {
  constexpr int64_t kUsers = 600, kItems = 800, kGroups = 20, kCount = 20 * kUsers;
  Generator generator(1);
  const Tensor group = generator.randint(0, kGroups, {kCount});
  const auto member = [&](int64_t total) {
    return generator.randint(0, total / kGroups, {kCount}) * kGroups + group;
  };
  const Tensor users = member(kUsers);
  const Tensor own = member(kItems);
  const Tensor any = generator.randint(0, kItems, {kCount});
  const Tensor items = where(generator.rand({kCount}) < 0.8, own, any);
  return coo({kUsers, kItems}, reshape(concat({users, items}), {2, -1}), ones({kCount}));
}

Tensor read_ratings(const std::filesystem::path& path) {
  return io::read_edge_list(path, io::Direction::directed, io::RepeatedEdge::first,
                            {.weighted = false, .two_sided = true})
      .interactions;
}

// A random fifth of each user's entries, rounded down.
Tensor held_out_fifth(const Tensor& all) {
  const auto offsets = all.crows().to_vector<int64_t>();
  const auto draws = rand({all.nnz()}, DType::f64).to_vector<double>();
  std::vector<float> is_held(all.nnz());
  for (size_t user = 0; user + 1 < offsets.size(); ++user) {
    const int64_t end = offsets[user + 1];
    for (int64_t entry = offsets[user], wanted = (end - entry) / 5; entry < end; ++entry) {
      if (draws[entry] * static_cast<double>(end - entry) >= static_cast<double>(wanted)) continue;
      is_held[entry] = 1;
      --wanted;
    }
  }
  return prune(all.with_values(tensor({all.nnz()}, is_held)), {.threshold = 0});
}

// The mean of the vectors after 0, 1, ... layers of smoothing over the graph.
Tensor propagate(const Tensor& graph, const Tensor& vectors) {
  Tensor total = vectors;
  for (int layer = 0; layer < kLayers; ++layer) total = addmm(vectors, graph, total);
  return total / (kLayers + 1);
}

// The mean share of a user's held-out items that are among the user's best scores.
double recall(const Tensor& users, const Tensor& items, const Tensor& seen,
              const Tensor& held_out) {
  double total = 0;
  int64_t tested = 0;
  const int64_t block = std::max<int64_t>(1, (1 << 23) / items.size(0));
  const auto offsets = held_out.crows().to_vector<int64_t>();
  const auto columns = held_out.cols().to_vector<int64_t>();
  for (int64_t first = 0; first < users.size(0); first += block) {
    const int64_t last = std::min(first + block, users.size(0));
    const Tensor scores = matmul(slice(users, 0, first, last), transpose(items));
    const int64_t shown = std::min(kShown, items.size(0));
    const auto best = top_k(scores, shown, slice(seen, 0, first, last)).to_vector<int64_t>();
    for (int64_t user = first; user < last; ++user) {
      const auto wanted =
          std::span(columns).subspan(offsets[user], offsets[user + 1] - offsets[user]);
      if (wanted.empty()) continue;
      const auto hits = std::ranges::count_if(
          std::span(best).subspan((user - first) * shown, shown),
          [&](int64_t item) { return std::ranges::binary_search(wanted, item); });
      total += static_cast<double>(hits) / static_cast<double>(wanted.size());
      ++tested;
    }
  }
  return total / static_cast<double>(tested);
}

void train(const Tensor& interactions, int64_t steps, Device device) {
  const int64_t users = interactions.size(0);
  const int64_t items = interactions.size(1);
  const Tensor held_out = held_out_fifth(interactions);
  if (held_out.nnz() == 0) throw Error("no user has five items, so none can be held out");
  const Tensor seen = prune(interactions - held_out, {.threshold = 0});
  fmt::print("{} users, {} items, {} entries to train on, {} held out\n", users, items, seen.nnz(),
             held_out.nnz());

  const Tensor graph = nn::normalize(nn::bipartite(seen)).to(device);
  const Tensor vectors = parameter(0.1 * randn({users + items, kWidth}, DType::f32, device));
  optim::Adam adam({vectors}, {.lr = 0.03});
  adam.set_schedule(optim::cosine_decay(steps, 0.1));

  // A user, an item of the user's, and an item that the user lacks.
  const int64_t batch = seen.nnz() / 20 + 1;
  const Tensor triples = zeros({3, batch}, DType::i64, device);
  const auto nodes = [&](int64_t which) { return squeeze(slice(triples, 0, which, which + 1), 0); };
  CapturedStep step(device, [&] {
    Tape tape;
    const Tensor smooth = propagate(graph, vectors);
    const Tensor margins =
        pair_dot(smooth, smooth, nodes(0), nodes(1)) - pair_dot(smooth, smooth, nodes(0), nodes(2));
    const Tensor sizes = sum(index_select(dot(vectors, vectors), 0, reshape(triples, {-1})));
    Tensor loss = -mean(log_sigmoid(margins)) + sizes * (0.5e-4 / static_cast<double>(batch));
    adam.step(tape.gradients(loss, adam.parameters()));
    return loss;
  });

  const Tensor entries = seen.indices();
  examples::Progress progress("step", steps);
  for (int64_t done = 1; done <= steps; ++done) {
    const Tensor pairs = index_select(entries, 1, randint(0, seen.nnz(), {batch}));
    const Tensor negatives = nn::sample_negatives(seen, slice(pairs, 0, 0, 1), {.bipartite = true});
    feed(triples, concat({pairs, negatives}) + tensor<int64_t>({3, 1}, {0, users, users}));
    progress.show(done, fmt::format("loss {:.4f}", step().item<double>()));
  }

  const Tensor smooth = propagate(graph, vectors);
  fmt::print("recall@20 by popularity: {:.3f}\n",
             recall(ones({users, 1}), unsqueeze(sum(seen, 0), 1), seen, held_out));
  fmt::print("recall@20: {:.3f}\n", recall(slice(smooth, 0, 0, users),
                                           slice(smooth, 0, users, users + items), seen, held_out));
}

}  // namespace

int main(int argc, char** argv) {
  std::filesystem::path file;
  std::filesystem::path ratings;
  int64_t steps = 800;
  examples::Program program(
      "Trains LightGCN, and tests it on a held-out fifth of each user's items.");
  program.flag("--data", file,
               "A Matrix Market file with a row for each user and a column for each item. Without "
               "it, one is generated");
  program.flag(
      "--ratings", ratings,
      "In place of --data, a table with a user and an item on each line, such as MovieLens's");
  program.flag("--steps", steps, "Batches, each of a twentieth of the entries");
  return program.run(argc, argv, [&](Device device) {
    if (!file.empty() && !ratings.empty()) throw Error("give --data or --ratings, not both");
    const Tensor matrix = !ratings.empty() ? read_ratings(ratings)
                          : file.empty()   ? generated_interactions()
                                           : io::read_matrix_market(file, DType::f32);
    if (matrix.rank() != 2) throw Error(file.string() + ": a matrix is needed");
    train(ones_like(to_csr(matrix)), steps, device);
  });
}
