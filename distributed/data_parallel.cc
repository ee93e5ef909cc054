#include "tulle/distributed/data_parallel.h"

#include <algorithm>

#include "tulle/autograd/tape.h"
#include "tulle/distributed/internal/digest.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/halo.h"
#include "tulle/ops/internal/support.h"
#include "tulle/ops/internal/updates.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/sparse.h"

namespace tulle::distributed {

using namespace tulle::internal;

namespace {

struct PatternDigest {
  uint64_t value = 0;
};

constexpr int64_t kDenseForm = 0;

// A number that is the same for tensors that store the same entries.
int64_t form_of(const Tensor& x) {
  if (!x.is_sparse()) return kDenseForm;
  const auto digest = x.pattern()->plans().get({}, [&] {
    PatternDigest all;
    for (const Coordinates& list : x.pattern()->coordinates()) {
      all.value = 31 * all.value + internal::digest(std::span(list.begin(), list.end()));
    }
    return all;
  });
  return static_cast<int64_t>(digest->value | 1);
}

// How the ranks' versions of one tensor compare.
enum class Forms : uint8_t { equal, sparse_and_unequal, dense_and_sparse };

std::vector<Forms> compare_forms(const World& world, const std::vector<Tensor>& tensors,
                                 std::string_view kind) {
  std::string step = fmt::format("{} {}s:", tensors.size(), kind);
  std::vector<int64_t> own;
  for (const Tensor& x : tensors) {
    require(x.defined(), "{} {} has no value", kind, own.size());
    require(!has_halo(x), "{} {} lies on a split graph, and so belongs to one rank; leave it out",
            kind, own.size());
    step += fmt::format(" {} {}", x.dtype(), x.shape());
    own.push_back(form_of(x));
  }
  world.agree(step);
  const auto all = world.gather(tensor<int64_t>({1, std::ssize(own)}, own)).to_vector<int64_t>();
  std::vector<Forms> forms(own.size(), Forms::equal);
  for (size_t at = 0; at < all.size(); ++at) {
    const size_t i = at % own.size();
    if (all[at] == all[i]) continue;
    const bool is_mixed = all[at] == kDenseForm || all[i] == kDenseForm;
    forms[i] = std::max(forms[i], is_mixed ? Forms::dense_and_sparse : Forms::sparse_and_unequal);
  }
  return forms;
}

// The sum of the sparse tensors of the ranks that give theirs. All add the terms in one order.
Tensor sum_of_entries(const World& world, const Tensor& x, bool gives = true) {
  const auto gathered = [&](const Tensor& rows) {
    return world.gather(slice(rows, 0, 0, gives ? x.nnz() : 0));
  };
  const Tensor indices = gathered(transpose(cast_indices(to_coo(x), DType::i32).indices()));
  const Tensor total = coo(x.shape(), transpose(indices), gathered(x.values()));
  return cast_indices(x.layout() == Layout::csr ? to_csr(total) : total, x.index_dtype());
}

// Gradients of one type and device, whose stored values are summed in one collective.
class Bucket {
 public:
  bool takes(const Tensor& gradient, int64_t limit) const {
    return members_.empty() ||
           (gradient.dtype() == members_[0]->dtype() &&
            gradient.device() == members_[0]->device() && bytes_ + bytes_in(gradient) <= limit);
  }

  void add(Tensor& gradient) {
    members_.push_back(&gradient);
    bytes_ += bytes_in(gradient);
  }

  /// Replaces each member by its sum.
  void sum(const World& world) const {
    std::vector<Tensor> lists;
    lists.reserve(members_.size());
    for (const Tensor* member : members_) {
      lists.push_back(reshape(member->stored_values(), {member->stored_values().numel()}));
    }
    const Tensor totals = world.sum(lists.size() == 1 ? lists[0] : concat(lists));
    for (int64_t first = 0; Tensor* member : members_) {
      const Shape shape = member->stored_values().shape();
      *member = member->with_stored_values(totals.view(shape, contiguous_strides(shape), first));
      first += element_count(shape);
    }
  }

 private:
  static int64_t bytes_in(const Tensor& x) {
    return x.stored_values().numel() * static_cast<int64_t>(size_of(x.dtype()));
  }

  std::vector<Tensor*> members_;
  int64_t bytes_ = 0;
};

}  // namespace

void broadcast_parameters(const World& world, const std::vector<Tensor>& parameters, int root) {
  const Call call("broadcast_parameters");
  require(root >= 0 && root < world.size(), "the root is {}, and there are {} ranks", root,
          world.size());
  const NoTape constant;
  const std::vector<Forms> forms = compare_forms(world, parameters, "parameter");
  for (size_t i = 0; i < parameters.size() && world.size() > 1; ++i) {
    const Tensor& x = parameters[i];
    require(forms[i] != Forms::dense_and_sparse, "parameter {} is sparse on only some ranks", i);
    if (forms[i] == Forms::equal) {
      updates::overwrite(x, world.broadcast(x.stored_values(), root));
    } else {
      assign(x, sum_of_entries(world, x, /*gives=*/world.rank() == root));
    }
  }
}

Tensor mean_over_ranks(const World& world, const Tensor& mean, int64_t count) {
  const Call call("mean_over_ranks", {{"mean", mean}});
  require(!mean.is_sparse() && mean.numel() == 1 && kFloatTypes.contains(mean.dtype()),
          "the mean must be one float");
  require(count >= 0, "the count is {}; it must not be negative", count);
  const auto weight = static_cast<double>(count);
  const double own = count == 0 ? 0 : mean.item<double>() * weight;  // A mean of nothing is NaN.
  const auto totals = world.sum(tensor<double>({2}, {own, weight})).to_vector<double>();
  require(totals[1] > 0, "no rank has an example");
  Tensor out = full(mean.shape(), totals[0] / totals[1], mean.dtype(), mean.device());
  record(out, {mean}, [share = weight / totals[1]](const Tensor& dout, Grads grads) {
    *grads[0] = dout * share;
  });
  return out;
}

std::vector<Tensor> sum_gradients(const World& world, std::vector<Tensor> gradients,
                                  const SumOptions& options) {
  const Call call("sum_gradients");
  require(options.bucket_bytes >= 1, "bucket_bytes is {}; it must be at least 1",
          options.bucket_bytes);
  require(std::ranges::none_of(gradients,
                               [](const Tensor& x) { return x.defined() && needs_gradient(x); }),
          "the sum is not differentiable, and a tape follows a gradient; detach it");
  const std::vector<Forms> forms = compare_forms(world, gradients, "gradient");
  if (world.size() == 1) return gradients;
  std::vector<Bucket> buckets;
  for (size_t i = 0; i < gradients.size(); ++i) {
    Tensor& gradient = gradients[i];
    if (forms[i] == Forms::sparse_and_unequal) {
      gradient = sum_of_entries(world, gradient);
      continue;
    }
    if (forms[i] == Forms::dense_and_sparse) gradient = to_dense(gradient);
    if (buckets.empty() || !buckets.back().takes(gradient, options.bucket_bytes))
      buckets.emplace_back();
    buckets.back().add(gradient);
  }
  for (const Bucket& bucket : buckets) bucket.sum(world);
  return gradients;
}

}  // namespace tulle::distributed
