#include "tulle/nn/layerwise.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "tulle/autograd/tape.h"
#include "tulle/core/check.h"
#include "tulle/core/pattern.h"
#include "tulle/nn/sampler.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/create.h"
#include "tulle/ops/internal/updates.h"
#include "tulle/ops/reshape.h"

namespace tulle::nn {

using namespace tulle::internal;

namespace {

Tensor empty_in_file(const Shape& shape, DType dtype, const std::filesystem::path& folder) {
  const size_t bytes = std::max<size_t>(1, element_count(shape) * size_of(dtype));
  std::string name = folder / "tulle-XXXXXX";
  const int file = mkstemp(name.data());
  int failure = errno;
  void* memory = MAP_FAILED;
  if (file >= 0) {
    unlink(name.c_str());
    // With the space reserved, a full disk is an error here and not a signal later.
    failure = posix_fallocate(file, 0, static_cast<off_t>(bytes));
    if (failure == 0) memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (failure == 0) failure = errno;
    close(file);
  }
  require(memory != MAP_FAILED, "{} bytes cannot be kept in {}: {}", bytes, folder.string(),
          std::generic_category().message(failure));
  const auto storage = std::make_shared<Storage>(
      Device::cpu(), memory, bytes, Storage::Writers::tulle, [=] { munmap(memory, bytes); });
  return Tensor::over(storage, shape, contiguous_strides(shape), dtype);
}

// The node after the last of the batch that starts at `first`.
int64_t batch_end(const Pattern& graph, int64_t first, int64_t most_entries) {
  const Positions& offsets = graph.offsets();
  const int64_t nodes = graph.row_count();
  int64_t end = std::min(first + 1, nodes);
  while (end < nodes && end + 1 - first + offsets[end + 1] - offsets[first] <= most_entries) ++end;
  return end;
}

Tensor infer_layer(const NeighbourSampler& sampler, const NodeFeatures& input, int64_t layer,
                   const LayerFunction& apply, const LayerwiseOptions& options) {
  const int64_t nodes = sampler.graph().size(0);
  Tensor out;
  for (int64_t first = 0; first < nodes || !out.defined();) {
    const int64_t end = batch_end(*sampler.graph().pattern(), first, options.batch_entries);
    const Sample sample = sampler.sample(arange(end - first) + static_cast<double>(first), 0);
    const Tensor rows = apply(layer, sample.blocks[0].to(options.device),
                              input.of(sample.nodes).to(options.device));

    const Call call("infer_by_layer", {{"result", rows}});
    require(!rows.is_sparse() && rows.rank() >= 1 && rows.size(0) == end - first,
            "layer {} must give a dense row for each of its block's {} targets", layer,
            end - first);
    const Shape shape = join_shapes({nodes}, subshape(rows.shape(), 1, rows.rank()));
    if (!out.defined()) {
      out = options.spill_folder.empty() ? empty(shape, rows.dtype())
                                         : empty_in_file(shape, rows.dtype(), options.spill_folder);
    }
    require(shape == out.shape() && rows.dtype() == out.dtype(),
            "layer {} gave other batches rows of {}", layer, describe(out));
    updates::overwrite(slice(out, 0, first, end), rows.to(Device::cpu()));
    first = end;
  }
  return out;
}

}  // namespace

Tensor infer_by_layer(const Tensor& graph, const NodeFeatures& features, int64_t layers,
                      const LayerFunction& apply, const LayerwiseOptions& options) {
  const NeighbourSampler sampler = [&] {  // Outside this call, a layer's errors keep its name.
    const Call call("infer_by_layer", {{"graph", graph}});
    require(layers >= 1 && options.batch_entries >= 1,
            "layers and batch_entries are {} and {}; both must be at least 1", layers,
            options.batch_entries);
    features.check_node_count(graph.size(0));
    return NeighbourSampler(graph, {kAllNeighbours});
  }();
  const NoTape constant;
  Tensor rows = infer_layer(sampler, features, 0, apply, options);
  for (int64_t layer = 1; layer < layers; ++layer) {
    rows = infer_layer(sampler, rows, layer, apply, options);
  }
  return rows;
}

}  // namespace tulle::nn
