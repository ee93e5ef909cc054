// Times one training step of a model, and its peak memory, beside each PyTorch variant.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "benchmarks/harness.h"
#include "benchmarks/models.h"
#include "examples/common/program.h"

using namespace tulle;

namespace {

constexpr double kLearningRate = 0.01;
constexpr int kComparedSteps = 5;

// Before training, and after each of the first steps. These have no dropout, so all must agree.
using Losses = std::array<double, kComparedSteps + 1>;

struct Variant {
  double milliseconds = 0;
  double bytes = 0;
  std::string name;
  Losses losses = {};

  void print() const {
    fmt::print("  {:<34}{:11.3f} ms{:10.2f} MiB\n", name, milliseconds, bytes / (1 << 20));
  }
};

std::vector<Variant> run_peers(const std::string& name, const benchmarks::Model& model,
                               Device device) {
  const benchmarks::Scratch scratch;
  scratch.write(model.inputs);
  for (const auto& [key, tensor] : model.parameters) scratch.write({{"parameter." + key, tensor}});
  const auto lines = benchmarks::run_peer(
      "training",
      fmt::format("{} {} {} {}", name, device, scratch.path().string(), kComparedSteps));
  fmt::print("{}; {}\n", benchmarks::machine(), lines.at(0));
  std::vector<Variant> variants(lines.size() - 1);
  for (size_t i = 0; Variant& variant : variants) {
    std::istringstream line(lines[++i]);
    line >> variant.milliseconds >> variant.bytes;
    for (double& loss : variant.losses) line >> loss;
    std::getline(line >> std::ws, variant.name);
    variant.print();
  }
  return variants;
}

std::vector<Tensor> parameters_of(const benchmarks::Model& model) {
  std::vector<Tensor> parameters;
  for (const auto& [key, tensor] : model.parameters) parameters.push_back(tensor);
  return parameters;
}

// Captured, as the timed step is.
Losses first_losses(const benchmarks::Model& model, Device device) {
  optim::Adam adam(parameters_of(model), {.lr = kLearningRate});
  CapturedStep step(device, [&] {
    Tape tape;
    Tensor loss = model.loss(Mode::infer);
    adam.step(tape.gradients(loss, adam.parameters()));
    return loss;
  });
  Losses losses;
  for (double& loss : losses) loss = step().item<double>();
  return losses;
}

// A step may move the loss by less than a tolerance on the loss itself, so its change is compared.
void check_agreement(const Losses& own, const Variant& peer) {
  benchmarks::check_close("the loss of " + peer.name, own[0], peer.losses[0], 1e-4);
  for (int step = 1; step <= kComparedSteps; ++step) {
    benchmarks::check_close(fmt::format("the change in the loss of {} by step {}", peer.name, step),
                            own[step] - own[0], peer.losses[step] - peer.losses[0], 1e-2);
  }
}

// The peak is that of a plain step and the plans that it keeps, above the bytes of the inputs and
// Adam's two moments.
Variant run_own(const benchmarks::Model& model, size_t input_bytes, Device device) {
  const std::vector<Tensor> parameters = parameters_of(model);
  optim::Adam adam(parameters, {.lr = kLearningRate});
  const auto train = [&] {
    Tape tape;
    adam.step(tape.gradients(model.loss(Mode::train), parameters));
    return Tensor();
  };
  train();
  trim_memory(device);
  train();
  const MemoryStats memory = memory_stats(device);
  for (const Tensor& x : parameters) input_bytes += 2 * x.nnz() * size_of(x.dtype());
  CapturedStep step(device, train);
  return {benchmarks::milliseconds(device, 1.5, std::ref(step)),
          static_cast<double>(memory.peak - input_bytes), "Tulle"};
}

}  // namespace

int main(int argc, char** argv) {
  std::string name = "gcn";
  std::string matrix = "gen-arxiv";
  benchmarks::Sizes sizes;
  bool is_alone = false;
  examples::Program program("Times a training step in Tulle and in PyTorch.");
  program.flag("--model", name, "Which",
               {"gcn", "gat", "sage", "lightgcn", "sparse_mlp", "transformer", "learn_matrix"});
  program.flag("--graph", matrix, "A Matrix Market file, or a gen- name in inputs.h");
  program.flag("--features", sizes.features, "Dense input features");
  program.flag("--hidden", sizes.hidden, "Hidden units, which GAT splits into 8 heads");
  program.flag("--classes", sizes.classes, "Classes");
  program.flag("--alone", is_alone, "Leave out the peers, as for profiling");
  return program.run(argc, argv, [&](Device device) {
    const benchmarks::Model model = benchmarks::make_model(name, matrix, sizes, device);
    const size_t input_bytes = memory_stats(device).live;
    const std::vector<Variant> peers =
        is_alone ? std::vector<Variant>() : run_peers(name, model, device);
    const Losses losses = first_losses(model, device);
    for (const Variant& peer : peers) check_agreement(losses, peer);
    const Variant own = run_own(model, input_bytes, device);
    if (!(model.loss(Mode::infer).item<double>() < losses[0]))
      throw Error("the steps did not lower the loss");
    own.print();
    if (is_alone) return;
    fmt::print("{:.2f}x the speed of the fastest, and {:.2f} of the memory of the leanest\n",
               std::ranges::min(peers, {}, &Variant::milliseconds).milliseconds / own.milliseconds,
               own.bytes / std::ranges::min(peers, {}, &Variant::bytes).bytes);
  });
}
