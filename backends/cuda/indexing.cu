#include <bit>

#include "tulle/backends/cuda/launch.cuh"
#include "tulle/backends/formulas.h"
#include "tulle/backends/primitives.h"

namespace tulle::internal::cuda {
namespace {

// An [outer, listed, inner] array, and the [outer, size, inner] one that an index points into.
struct Indexing {
  Indexing(CudaContext& context, const Shape& listed_shape, const Tensor& index, int64_t size)
      : listed(listed_shape[1]),
        inner(listed_shape[2]),
        size(size),
        places(index.data<int64_t>()),
        by_row(index.rank() == 1),
        fault(context.fault()) {}

  /// The element of the indexed array that listed element `i` stands for, or -1 for a bad index.
  TULLE_PORTABLE int64_t indexed(int64_t i) const {
    const int64_t row = i / inner;
    const int64_t slab = row / listed;
    const int64_t place = places[by_row ? row - slab * listed : i];
    if (!fault->accepts(Fault::Kind::index, place, size)) return -1;
    return (slab * size + place) * inner + (i - row * inner);
  }

  int64_t listed;
  int64_t inner;
  int64_t size;
  const int64_t* places;
  bool by_row;
  Fault* fault;
};

template <class T>
void gather(CudaContext& context, Indexing indexing, const Stored<T>* from, Stored<T>* to,
            int64_t count) {
  for_each(context, count, [=] TULLE_DEVICE(int64_t i) {
    const int64_t at = indexing.indexed(i);
    to[i] = at < 0 ? Stored<T>() : from[at];
  });
}

template <class T>
void scatter(CudaContext& context, Indexing indexing, const Stored<T>* from, Stored<T>* to,
             int64_t count) {
  for_each(context, count, [=] TULLE_DEVICE(int64_t i) {
    if (const int64_t at = indexing.indexed(i); at >= 0) to[at] = from[i];
  });
}

// The index's elements, sorted by where they point, with bad ones last, at `size`.
Sorted sort_by_target(CudaContext& context, Indexing indexing, int64_t count, int64_t size) {
  const Tensor keys = Tensor::allocate({count}, DType::i64, context.device());
  const Tensor sources = Tensor::allocate({count}, DType::i64, context.device());
  auto* key = keys.mutable_data<int64_t>(kOwn);
  auto* source = sources.mutable_data<int64_t>(kOwn);
  if (indexing.by_row) indexing.inner = 1;
  for_each(context, count, [=] TULLE_DEVICE(int64_t i) {
    const int64_t at = indexing.indexed(i);
    key[i] = at < 0 ? size : at;
    source[i] = i;
  });
  return sort_pairs(context, keys, sources,
                    static_cast<int>(std::bit_width(static_cast<uint64_t>(size) | 1)));
}

// The first of each run of equal targets sums the run, in the order listed. Atomics would add in an
// order that changes from run to run.
template <class T>
void add_runs(CudaContext& context, const Sorted& sorted, int64_t size, int64_t inner,
              const Tensor& source, const Tensor& out) {
  const int64_t count = sorted.keys.numel();
  const int64_t* keys = sorted.keys.data<int64_t>();
  const int64_t* sources = sorted.values.data<int64_t>();
  const Array<T> terms(source);
  const Array<T> sums(out);
  for_each(context, source.numel(), [=] TULLE_DEVICE(int64_t i) {
    const int64_t column = i % inner;
    const int64_t first = i / inner % count;
    const int64_t slab = i / inner / count;
    const int64_t key = keys[first];
    if (key == size || (first > 0 && keys[first - 1] == key)) return;
    formulas::Cascade<Number<T>, formulas::Summed> sum(0);
    for (int64_t next = first; next < count && keys[next] == key; ++next) {
      sum.add(terms[(slab * count + sources[next]) * inner + column]);
    }
    sums.set((slab * size + key) * inner + column, sum.result());
  });
}

Tensor Gather(CudaContext& context, const Tensor& x, const Tensor& index) {
  const int64_t listed = index.size(index.rank() == 1 ? 0 : 1);
  Tensor out = Tensor::allocate({x.size(0), listed, x.size(2)}, x.dtype(), x.device());
  const Indexing indexing(context, out.shape(), index, x.size(1));
  visit<kAllTypes>(x.dtype(), [&]<class T>() {
    gather<T>(context, indexing, Array<T>(x).data(), Array<T>(out).data(), out.numel());
  });
  return out;
}

void PutRows(CudaContext& context, const Tensor& target, const Tensor& rows, const Tensor& source) {
  const Indexing indexing(context, join_shapes({1}, source.shape()), rows, target.size(0));
  visit<kInexactTypes>(source.dtype(), [&]<class T>() {
    scatter<T>(context, indexing, Array<T>(source).data(), Array<T>(target).data(), source.numel());
  });
}

Tensor ScatterAdd(CudaContext& context, const Tensor& source, const Tensor& index, int64_t size,
                  Targets targets) {
  Tensor out = primitives::filled({source.size(0), size, source.size(2)}, 0, source.dtype(),
                                  source.device());
  const Indexing indexing(context, source.shape(), index, size);
  visit<kAllTypes>(source.dtype(), [&]<class T>() {
    if (targets == Targets::distinct) {
      return scatter<T>(context, indexing, Array<T>(source).data(), Array<T>(out).data(),
                        source.numel());
    }
    // An index with an element for each value treats both arrays as flat.
    const int64_t places = indexing.by_row ? size : out.numel();
    add_runs<T>(context, sort_by_target(context, indexing, index.numel(), places), places,
                indexing.by_row ? indexing.inner : 1, source, out);
  });
  return out;
}

}  // namespace

void register_indexing() {
  register_kernel(kGather, "Gather", kDense, kAllTypes, Gather);
  register_kernel(kPutRows, "PutRows", kDense, kInexactTypes, PutRows);
  register_kernel(kScatterAdd, "ScatterAdd", kDense, kAllTypes, ScatterAdd);
}

}  // namespace tulle::internal::cuda
