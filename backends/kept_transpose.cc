#include "tulle/backends/kept_transpose.h"

#include <cstring>
#include <vector>

#include "tulle/backends/primitives.h"
#include "tulle/core/plans/reindex.h"

namespace tulle::internal::primitives {
namespace {

// Lives on the values' storage, which drops it when they change.
struct Memo {
  bool is_of(const Tensor& x) const {
    return pattern.lock() == x.pattern() && values == x.data<std::byte>() && dtype == x.dtype();
  }

  std::weak_ptr<const Pattern> pattern;
  const std::byte* values;
  DType dtype;
  Tensor moved;  // Undefined for a symmetric matrix, whose storage must not own itself.
};

// Needs no plan, which would take one and a half times the matrix's own memory. Going down the
// rows meets the entries of each column in the order that their mirror images lie in.
bool is_symmetric(const Tensor& x) {
  const Pattern& pattern = *x.pattern();
  if (x.rank() != 2 || x.size(0) != x.size(1) || pattern.halo()) return false;
  const Positions& offsets = pattern.offsets();
  const Coordinates& columns = pattern.columns();
  const std::byte* values = x.data<std::byte>();
  const int64_t bytes = size_of(x.dtype());
  std::vector<int64_t> next(offsets.begin(), offsets.end());
  for (int64_t row = 0; row < x.size(0); ++row) {
    for (int64_t entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
      const int64_t mirror = next[columns[entry]]++;
      if (mirror == offsets[columns[entry] + 1] || columns[mirror] != row ||
          std::memcmp(values + entry * bytes, values + mirror * bytes, bytes) != 0)
        return false;
    }
  }
  return true;
}

// Later values on a pattern are most likely new at each step, and quicker to move than to compare.
bool is_first_on_its_pattern(const Tensor& x) {
  struct Asked {};
  bool is_first = false;
  x.pattern()->plans().get({}, [&] {
    is_first = true;
    return Asked();
  });
  return is_first;
}

}  // namespace

Tensor kept_transpose(const Tensor& x) {
  Storage& storage = *x.storage();
  if (!x.device().is_cpu() || x.is_parameter() || !storage.is_private()) return transposed(x);
  auto memo = std::static_pointer_cast<const Memo>(storage.memo());
  if (!memo || !memo->is_of(x)) {
    Tensor transpose = is_first_on_its_pattern(x) && is_symmetric(x) ? Tensor() : transposed(x);
    if (transpose.defined() && transpose.storage() == x.storage()) return transpose;
    memo = std::make_shared<const Memo>(x.pattern(), x.data<std::byte>(), x.dtype(),
                                        transpose.defined() ? transpose.stored_values() : Tensor());
    storage.set_memo(memo);
  }
  if (!memo->moved.defined()) return x;
  return Tensor::sparse(plans::transpose(x.pattern()).pattern, x.layout(), x.index_dtype(),
                        memo->moved);
}

}  // namespace tulle::internal::primitives
