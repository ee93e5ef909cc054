// Loads a GCN that PyG trained and an MLP that PyTorch pruned, and compares the predictions.

#include <fmt/format.h>

#include "benchmarks/harness.h"
#include "examples/common/program.h"

using namespace tulle;

namespace {

constexpr double kTolerance = 1e-5;

// PyTorch keeps a weight as [out, in].
nn::GcnConv gcn_layer(const NamedTensors& saved, const std::string& name, Device device) {
  const Tensor weight = transpose(find(saved, name + ".lin.weight"));
  const nn::GcnConv layer(weight.size(0), weight.size(1));
  nn::restore(layer, {{"weight", weight}, {"bias", find(saved, name + ".bias")}});
  nn::move_to(layer, device);
  return layer;
}

// torch.nn.utils.prune keeps the whole weight and a mask.
nn::SparseLinear pruned_layer(const NamedTensors& saved, const std::string& name, Device device) {
  const Tensor mask = to_csr(find(saved, name + ".weight_mask"));
  const nn::SparseLinear layer(mask_as(find(saved, name + ".weight_orig"), mask),
                               find(saved, name + ".bias"));
  nn::move_to(layer, device);
  return layer;
}

void compare(std::string_view model, const Tensor& logits, const Tensor& expected) {
  const Tensor got = logits.to(Device::cpu());
  const auto same = sum(argmax(got, 1) == argmax(expected, 1)).item<int64_t>();
  const double difference = (max(abs(got - expected)) / max(abs(expected))).item<double>();
  fmt::print("{}: {} of {} predictions are the same; logits differ by {:.1e} of the largest\n",
             model, same, got.size(0), difference);
  if (same != got.size(0) || !(difference <= kTolerance)) throw Error("the predictions differ");
}

}  // namespace

int main(int argc, char** argv) {
  std::filesystem::path data;
  examples::Program program("Runs models from PyTorch in Tulle, by way of safetensors.");
  program.flag("--data", data, "A graph folder, as examples/gcn reads");
  return program.run(argc, argv, [&](Device device) {
    const Tensor graph =
        nn::gcn_normalize(io::read_matrix_market(data / "adjacency.mtx", DType::f32)).to(device);
    const Tensor features =
        to_dense(io::read_matrix_market(data / "features.mtx", DType::f32)).to(device);
    const benchmarks::Scratch scratch;
    const std::string folders = fmt::format("'{}' '{}'", data.string(), scratch.path().string());
    for (const std::string& line : benchmarks::run_peer("formats_predictions", folders))
      fmt::print("{}\n", line);
    const auto load = [&](const std::string& name) {
      return io::read_safetensors(scratch.path() / (name + ".safetensors")).tensors;
    };

    const NamedTensors gcn = load("gcn");
    const Tensor gathered = relu(gcn_layer(gcn, "convs.0", device)(graph, features));
    compare("GCN", gcn_layer(gcn, "convs.1", device)(graph, gathered), find(load("logits"), "gcn"));
    const NamedTensors mlp = load("mlp");
    const Tensor hidden = relu(pruned_layer(mlp, "0", device)(features));
    compare("Pruned MLP", pruned_layer(mlp, "2", device)(hidden), find(load("logits"), "mlp"));
  });
}
