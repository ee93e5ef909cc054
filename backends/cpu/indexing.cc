#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>

#include "tulle/backends/cpu/kernels.h"
#include "tulle/backends/formulas.h"
#include "tulle/backends/primitives.h"
#include "tulle/backends/scalar.h"
#include "tulle/core/check.h"

namespace tulle::internal::cpu {
namespace {

// An [outer, listed, inner] array, and the [outer, size, inner] one that an index points into.
struct Indexing {
  Indexing(const Shape& listed_shape, const Tensor& index, int64_t size)
      : outer(listed_shape[0]),
        listed(listed_shape[1]),
        inner(listed_shape[2]),
        size(size),
        places(index.data<int64_t>()),
        by_row(index.rank() == 1) {
    check_indices(index, size, "index");
  }

  /// Calls `move(listed offset, indexed offset, length)` for listed rows `begin` to `end`, which
  /// are numbered straight through the outer dimension.
  template <class Move>
  void for_rows(int64_t begin, int64_t end, Move move) const {
    while (begin < end && inner > 0) {
      const int64_t slab = begin / listed;
      const int64_t stop = std::min(end, (slab + 1) * listed);
      const int64_t base = slab * size * inner;
      const int64_t* row_places = by_row ? places : places + slab * listed * inner;
      const int64_t first = slab * listed;
      if (inner == 1) {
        for (int64_t row = begin; row < stop; ++row) move(row, base + row_places[row - first], 1);
      } else if (by_row) {
        for (int64_t row = begin; row < stop; ++row) {
          move(row * inner, base + row_places[row - first] * inner, inner);
        }
      } else {
        for (int64_t row = begin; row < stop; ++row) {
          for (int64_t j = 0; j < inner; ++j) {
            move(row * inner + j, base + places[row * inner + j] * inner + j, 1);
          }
        }
      }
      begin = stop;
    }
  }

  template <class Move>
  void for_all_rows(const Move& move) const {
    parallel_for(outer * listed, grain_for(inner + 1),
                 [&](int64_t begin, int64_t end) { for_rows(begin, end, move); });
  }

  int64_t outer;
  int64_t listed;
  int64_t inner;
  int64_t size;
  const int64_t* places;
  bool by_row;
};

// A call to memcpy would cost many times what one value does.
template <class T>
void copy_values(const T* from, int64_t count, T* to) {
  if (count == 1) {
    std::memcpy(to, from, sizeof(T));
  } else {
    std::memcpy(to, from, count * sizeof(T));
  }
}

// How a plan moves a sparse tensor's values, as in every backward pass. The check costs nothing
// beside a random read, where a pass of its own would cost a quarter.
template <class T>
void gather_values(const T* from, int64_t size, const Tensor& index, T* to) {
  const auto* places = index.data<int64_t>();
  constexpr int64_t kAhead = 32;
  const bool prefetches = size * int64_t{sizeof(T)} > 3 * private_cache_bytes();
  parallel_for(index.numel(), kGrain / 2, [=, &index](int64_t begin, int64_t end) {
    const auto move = [=, &index](int64_t i) {
      if (static_cast<uint64_t>(places[i]) >= static_cast<uint64_t>(size))
        check_indices(index, size, "index");
      std::memcpy(to + i, from + places[i], sizeof(T));
    };
    for (; prefetches && begin + kAhead < end; ++begin) {
      __builtin_prefetch(from + std::min<uint64_t>(places[begin + kAhead], size));
      move(begin);
    }
    for (; begin < end; ++begin) move(begin);
  });
}

Tensor Gather(CpuContext&, const Tensor& x, const Tensor& index) {
  const int64_t listed = index.size(index.rank() == 1 ? 0 : 1);
  Tensor out = Tensor::allocate({x.size(0), listed, x.size(2)}, x.dtype());
  visit_size(x.dtype(), [&]<class T>() {
    if (x.size(0) == 1 && x.size(2) == 1)
      return gather_values(raw<T>(x), x.size(1), index, mutable_raw<T>(out));
    Indexing(out.shape(), index, x.size(1))
        .for_all_rows(
            [from = raw<T>(x), to = mutable_raw<T>(out)](int64_t at, int64_t place, int64_t n) {
              copy_values(from + place, n, to + at);
            });
  });
  return out;
}

// About the most terms that any one place gets. A full count would cost as much as the sum, so it
// takes one row of each few, at an offset that no regular pattern follows.
int64_t most_repeats(const Indexing& indexing) {
  constexpr int64_t kFew = 16;
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const int64_t columns = indexing.by_row ? 1 : indexing.inner;
  const Tensor counts = Tensor::allocate({indexing.size * columns}, DType::i32);
  auto* count = counts.mutable_data<int32_t>(kOwn);
  int64_t most = 0;
  for (int64_t slab = 0; slab < (indexing.by_row ? 1 : indexing.outer); ++slab) {
    std::fill_n(count, counts.numel(), 0);
    for (int64_t i = 0; i < indexing.listed / kFew && most * kFew <= formulas::kLongestRun; ++i) {
      const auto offset =
          static_cast<int64_t>(static_cast<uint64_t>(i) * kGoldenRatio >> 32) % kFew;
      const int64_t* places =
          indexing.places + (slab * indexing.listed + i * kFew + offset) * columns;
      for (int64_t j = 0; j < columns; ++j)
        most = std::max<int64_t>(most, ++count[places[j] * columns + j]);
    }
  }
  return most * kFew;
}

// Each output element gets its terms from one thread, in the order listed: no atomics, same bits.
// That thread clears it first, which brings it into the right cache.
template <class Term, class T>
void sum_rows(const Indexing& indexing, const Term* from, T* to) {
  const auto add = [=](int64_t at, int64_t place, int64_t n) {
    for (int64_t j = 0; j < n; ++j) {
      to[place + j] =
          (Scalar<T>::of(to[place + j]) + Scalar<T>::of(convert<T>(from[at + j]))).value;
    }
  };
  const int64_t slab_cost = indexing.listed * indexing.inner;
  const int64_t slab_size = indexing.size * indexing.inner;
  constexpr int64_t kWideRow = 16;
  if (indexing.outer != 1 || !indexing.by_row || indexing.inner < kWideRow) {
    return parallel_for(
        indexing.outer, grain_for(slab_cost + slab_size / 4), [&](int64_t begin, int64_t end) {
          for (int64_t slab = begin; slab < end; ++slab) {
            std::fill_n(to + slab * slab_size, slab_size, T());
            indexing.for_rows(slab * indexing.listed, (slab + 1) * indexing.listed, add);
          }
        });
  }
  // Every thread reads the whole index, which is little beside rows this wide.
  const int64_t parts = std::max<int64_t>(1, (slab_cost + slab_size / 4) / kGrain);
  Partition(indexing.size, indexing.size / parts + 1).run([&](int64_t, int64_t begin, int64_t end) {
    std::fill(to + begin * indexing.inner, to + end * indexing.inner, T());
    indexing.for_rows(0, indexing.listed, [&](int64_t at, int64_t place, int64_t n) {
      if (place >= begin * n && place < end * n) add(at, place, n);
    });
  });
}

void put(const Indexing& indexing, const Tensor& source, const Tensor& out) {
  visit_size(source.dtype(), [&]<class T>() {
    indexing.for_all_rows(
        [from = raw<T>(source), to = mutable_raw<T>(out)](int64_t at, int64_t place, int64_t n) {
          copy_values(from + at, n, to + place);
        });
  });
}

void PutRows(CpuContext&, const Tensor& target, const Tensor& rows, const Tensor& source) {
  put(Indexing(join_shapes({1}, source.shape()), rows, target.size(0)), source, target);
}

Tensor ScatterAdd(CpuContext&, const Tensor& source, const Tensor& index, int64_t size,
                  Targets targets) {
  const Indexing indexing(source.shape(), index, size);
  const Shape shape = {source.size(0), size, source.size(2)};
  if (targets == Targets::distinct) {
    Tensor out = size == indexing.listed ? Tensor::allocate(shape, source.dtype())
                                         : primitives::filled(shape, 0, source.dtype(), {});
    put(indexing, source, out);
    return out;
  }
  // A place that gets very many terms would drift in f32.
  const DType compute = compute_type(source.dtype());
  if (widest_type(compute) != compute && indexing.listed > formulas::kLongestRun &&
      most_repeats(indexing) > formulas::kLongestRun) {
    const Tensor terms = packed(source, compute);
    const Tensor sums = Tensor::allocate(shape, widest_type(compute));
    visit<DTypes{DType::f32, DType::c64}>(compute, [&]<class T>() {
      sum_rows(indexing, terms.data<T>(), sums.mutable_data<Widest<T>>(kOwn));
    });
    return packed(sums, source.dtype());
  }
  const Tensor sums = Tensor::allocate(shape, compute);
  if (source.dtype() == DType::bf16) {  // Which widens by a shift, at no cost.
    sum_rows(indexing, source.data<BFloat16>(), sums.mutable_data<float>(kOwn));
  } else {
    const Tensor terms = packed(source, sums.dtype());
    visit<compute_types(kAllTypes)>(terms.dtype(), [&]<class T>() {
      sum_rows(indexing, terms.data<T>(), sums.mutable_data<T>(kOwn));
    });
  }
  return packed(sums, source.dtype());
}

}  // namespace

void check_indices(const Tensor& indices, int64_t size, std::string_view what) {
  const auto* data = indices.data<int64_t>();
  // A sign bit shows a bad index. With no branch, this loop is vectorised.
  std::atomic<uint64_t> signs = 0;
  parallel_for(indices.numel(), 4 * kGrain,
               [&, last = static_cast<uint64_t>(size - 1)](int64_t begin, int64_t end) {
                 uint64_t seen = 0;
                 for (const uint64_t index : std::span(data + begin, data + end))
                   seen |= index | (last - index);
                 signs |= seen;
               });
  if (signs >> 63 == 0) return;
  const int64_t* bad =
      std::find_if(data, data + indices.numel(), [=](int64_t i) { return i < 0 || i >= size; });
  fail("{} {} at position {} is out of range for size {}", what, *bad, bad - data, size);
}

void register_indexing() {
  register_kernel(kGather, "Gather", kDense, kAllTypes, Gather);
  register_kernel(kPutRows, "PutRows", kDense, kInexactTypes, PutRows);
  register_kernel(kScatterAdd, "ScatterAdd", kDense, kAllTypes, ScatterAdd);
}

}  // namespace tulle::internal::cpu
