#include <fmt/compile.h>

#include <complex>

#include "tulle/autograd/tape.h"
#include "tulle/core/check.h"
#include "tulle/core/internal.h"
#include "tulle/core/parallel.h"
#include "tulle/core/partition.h"
#include "tulle/core/pattern.h"
#include "tulle/core/visit.h"
#include "tulle/io/internal/atomic_file.h"
#include "tulle/io/matrix_market.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/reshape.h"

namespace tulle::io {

using namespace tulle::internal;

namespace {

// fmt gives the shortest digits that read back as the same number.
template <class T>
void write_entries(internal::AtomicFile& file, const Tensor& matrix) {
  const T* values = matrix.data<T>();
  const auto* places = matrix.is_sparse() ? &matrix.pattern()->coordinates() : nullptr;
  const auto append = [&](fmt::memory_buffer& text, int64_t i) {
    const auto out = fmt::appender(text);
    if (places)
      fmt::format_to(out, FMT_COMPILE("{} {} "), (*places)[0][i] + 1, (*places)[1][i] + 1);
    if constexpr (is_complex(kDTypeOf<T>)) {
      fmt::format_to(out, FMT_COMPILE("{} {}\n"), values[i].real(), values[i].imag());
    } else {
      fmt::format_to(out, FMT_COMPILE("{}\n"), values[i]);
    }
  };
  constexpr int64_t kBlock = int64_t{1} << 18;
  for (int64_t first = 0; first < matrix.nnz(); first += kBlock) {
    const Partition partition(std::min(kBlock, matrix.nnz() - first), grain_for(16));
    std::vector<fmt::memory_buffer> texts(partition.parts());
    partition.run([&](int64_t part, int64_t begin, int64_t end) {
      for (int64_t i = first + begin; i < first + end; ++i) append(texts[part], i);
    });
    for (const fmt::memory_buffer& text : texts) file.write({text.data(), text.size()});
  }
}

}  // namespace

void write_matrix_market(const std::filesystem::path& path, const Tensor& matrix) {
  const Call call("write_matrix_market", {{"matrix", matrix}});
  require(matrix.rank() == 2 && matrix.sparse_dim() != 1,
          "the format holds one matrix of single numbers");
  const NoTape not_part_of_a_model;
  const Tensor wide = cast(matrix.to(Device::cpu()), compute_type(matrix.dtype()));
  const Tensor listed = wide.is_sparse() ? wide : contiguous(transpose(wide));

  using Compression = internal::AtomicFile::Compression;
  internal::AtomicFile file(path,
                            path.extension() == ".gz" ? Compression::gzip : Compression::none);
  const std::string_view real_field = is_integer(wide.dtype()) ? "integer" : "real";
  file.write(fmt::format("%%MatrixMarket matrix {} {} general\n{} {}{}\n",
                         wide.is_sparse() ? "coordinate" : "array",
                         is_complex(wide.dtype()) ? "complex" : real_field, wide.size(0),
                         wide.size(1), wide.is_sparse() ? fmt::format(" {}", wide.nnz()) : ""));
  visit<compute_types(kAllTypes)>(wide.dtype(), [&]<class T>() { write_entries<T>(file, listed); });
  file.commit();
}

}  // namespace tulle::io
