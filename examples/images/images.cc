#include "examples/images/images.h"

#include <fmt/format.h>

namespace examples {
namespace {

using namespace tulle;

// An IDX file of bytes: 0, 0, 8 and the rank, then each size in four bytes with the highest first.
Tensor read_idx(std::filesystem::path path, int rank) {
  if (!std::filesystem::exists(path)) path += ".gz";
  const std::string file = io::read_bytes(path);
  const std::vector<int32_t> bytes(reinterpret_cast<const uint8_t*>(file.data()),
                                   reinterpret_cast<const uint8_t*>(file.data() + file.size()));
  const int header = 4 + 4 * rank;
  if (std::ssize(bytes) < header ||
      !file.starts_with(std::string{0, 0, 8, static_cast<char>(rank)})) {
    throw Error(fmt::format("{}: this is not an IDX file of bytes with {} dimensions",
                            path.string(), rank));
  }
  Shape shape(rank);
  for (int at = 4; at < header; ++at) shape[at / 4 - 1] = shape[at / 4 - 1] * 256 + bytes[at];
  if (detail::try_element_count(shape) != std::ssize(bytes) - header ||
      std::ssize(bytes) == header) {
    throw Error(fmt::format("{}: the file is empty, or its length does not match its header",
                            path.string()));
  }
  return reshape(slice(tensor({std::ssize(bytes)}, bytes), 0, header, std::ssize(bytes)), shape);
}

}  // namespace

Images Images::read(const std::filesystem::path& folder, const std::string& name) {
  const Tensor pixels = read_idx(folder / (name + "-images-idx3-ubyte"), 3);
  const Tensor labels = read_idx(folder / (name + "-labels-idx1-ubyte"), 1);
  if (labels.size(0) != pixels.size(0) || max(labels).item<int64_t>() >= kClasses) {
    throw Error(fmt::format("{}: each image needs a label from 0 to 9", (folder / name).string()));
  }
  return {reshape(cast(pixels, DType::f32) / 255, {pixels.size(0), -1}), cast(labels, DType::i64)};
}

Images Images::generate(int64_t count, uint64_t seed) {
  constexpr int64_t kPixels = 196;
  Generator generator(seed);
  const Tensor labels = generator.randint(0, kClasses, {count});
  const Tensor originals = index_select(Generator(0).rand({kClasses, kPixels}), 0, labels);
  return {0.25 * originals + 0.75 * generator.rand({count, kPixels}), labels};
}

}  // namespace examples
