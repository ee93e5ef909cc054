#include <fmt/format.h>

#include "examples/common/node_dataset.h"
#include "examples/scaling/large_dataset.h"

namespace examples {
namespace {

using namespace tulle;
namespace fs = std::filesystem;

void expect_matrix(const fs::path& file, const Tensor& x, int64_t nodes, bool is_square) {
  if (x.rank() == 2 && x.size(0) == nodes && (!is_square || x.size(1) == nodes)) return;
  throw Error(fmt::format("{}: labels.txt has {} nodes, which {} does not fit", file.string(),
                          nodes, describe(x)));
}

nn::NodeFeatures read_features(const fs::path& folder, int64_t nodes) {
  const bool is_mapped = fs::exists(folder / "features.npy");
  const fs::path file =
      is_mapped ? folder / "features.npy" : plain_or_zipped(folder / "features.mtx");
  const Tensor table = is_mapped ? io::map_npy(file) : io::read_matrix_market(file, DType::f32);
  expect_matrix(file, table, nodes, /*is_square=*/false);
  return nn::NodeFeatures([stored = nn::NodeFeatures(table)](const Tensor& wanted) {
    return cast(to_dense(stored.of(wanted)), DType::f32);
  });
}

}  // namespace

LargeDataset LargeDataset::read(const fs::path& folder) {
  const Tensor labels = io::read_integers(folder / "labels.txt", {-1, kMaxSparseSize});
  // The whole graph is dropped again once a rank has taken its rows.
  const auto rows = [file = plain_or_zipped(folder / "adjacency.mtx"),
                     count = labels.numel()](const Tensor& nodes) {
    const Tensor graph = to_csr(io::read_matrix_market(file, DType::f32));
    expect_matrix(file, graph, count, /*is_square=*/true);
    return nodes.numel() == count ? graph : index_select(graph, 0, nodes);
  };
  std::vector<std::string> owners(labels.numel());
  return {rows, read_features(folder, labels.numel()), labels,
          read_split(folder / "train.txt", labels, owners).nodes,
          read_split(folder / "test.txt", labels, owners).nodes};
}

}  // namespace examples
