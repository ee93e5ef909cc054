#include "tulle/ops/reduce.h"

#include <cmath>
#include <limits>
#include <optional>

#include "tulle/core/function_ref.h"
#include "tulle/core/temporaries.h"
#include "tulle/ops/arithmetic.h"
#include "tulle/ops/compare.h"
#include "tulle/ops/convert.h"
#include "tulle/ops/create.h"
#include "tulle/ops/internal/grouping.h"
#include "tulle/ops/internal/map.h"
#include "tulle/ops/reshape.h"
#include "tulle/ops/unary.h"

namespace tulle {

using namespace internal;

namespace {

using Reduction = FunctionRef<Tensor(const Tensor&, const Grouping&)>;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Tensor group_sum(const Tensor& x, const Grouping& groups) {
  return groups.sum(is_inexact(x.dtype()) ? x : cast(x, DType::i64));
}

// Shares each group's gradient among `members`, a mask. Half types cannot count far.
Tensor shared_among(const Tensor& members, const Tensor& dout, const Grouping& groups) {
  const DType wide = compute_type(dout.dtype());
  const Tensor counts = clamp(groups.sum(cast(members, real_type(wide))), 1, kInfinity);
  return groups.spread(cast(cast(dout, wide) / cast(counts, wide), dout.dtype()));
}

Tensor group_mean(const Tensor& x, const Grouping& groups) {
  Tensor out = groups.reduce(kMean, x);
  record(out, {x}, [groups, shape = x.shape()](const Tensor& dout, Grads grads) {
    *grads[0] =
        groups.is_ragged()
            ? shared_among(ones(shape, DType::boolean, dout.device()), dout, groups)
            : groups.spread(dout / std::max(1.0, static_cast<double>(groups.segments().length)));
  });
  return out;
}

template <const ReduceOp& op>
Tensor group_extreme(const Tensor& x, const Grouping& groups) {
  Tensor out = groups.reduce(op, x);
  record(out, {x}, [groups, x, out](const Tensor& dout, Grads grads) {
    const Tensor is_extreme = evaluate<formulas::IsExtreme>(x, groups.spread(detach(out)));
    *grads[0] = where(is_extreme, shared_among(is_extreme, dout, groups), 0);
  });
  return out;
}

Tensor group_logsumexp(const Tensor& x, const Grouping& groups) {
  Tensor out = groups.reduce(kLogSumExp, x);
  record(out, {x}, [groups, x](const Tensor& dout, Grads grads) {
    *grads[0] = groups.spread(dout) * groups.softmax(x, Softmax::plain);
  });
  return out;
}

Tensor group_length(const Tensor& x, const Grouping& groups) {
  Tensor out = groups.reduce(kLength, is_complex(x.dtype()) ? abs(detach(x)) : x);
  record(out, {x}, [groups, x, out](const Tensor& dout, Grads grads) {
    // The direction comes first, since 1 / length may be out of range.
    const auto spread = [&](const Tensor& reduced) {
      return groups.spread(cast(reduced, x.dtype()));
    };
    const Tensor is_zero = out == 0;
    const Tensor direction = x / spread(where(is_zero, 1, out));
    if (!grads.differentiable()) Temporaries::give_up(direction);
    *grads[0] = direction * spread(where(is_zero, 0, dout));
  });
  return out;
}

Tensor group_norm(const Tensor& x, const Grouping& groups, double p) {
  require(p > 0, "p is {}; it must be above 0", p);
  require(is_inexact(x.dtype()), "a float or complex type is needed");
  const Tensor wide = widened(x);  // A half's square soon overflows.
  Tensor result;
  if (p == 1) {
    result = groups.sum(abs(wide));
  } else if (p == 2) {
    result = group_length(wide, groups);
  } else if (p == kInfinity) {
    result = group_extreme<kMax>(abs(wide), groups);
  } else {
    // A power has no finite slope at 0, so zeros are kept out of it.
    const auto power = [](const Tensor& base, double exponent) {
      const Tensor is_zero = base == 0;
      return where(is_zero, 0, pow(where(is_zero, 1, base), exponent));
    };
    // A high power soon overflows too, so each group is scaled to its largest.
    const Tensor sizes = abs(wide);
    const Tensor largest = groups.reduce(kMax, sizes);
    const Tensor unit =
        p > 1 ? where(largest > 0 && largest < kInfinity, largest, 1) : ones_like(largest);
    result = power(groups.sum(power(sizes / groups.spread(unit), p)), 1 / p) * unit;
  }
  return cast(result, real_type(x.dtype()));
}

struct Along {
  int dim;
  bool keep_dim;
};

// `of_nothing` is what an empty dense dimension gives, if it is no error.
Tensor reduce(std::string_view op, const Tensor& x, std::optional<Along> along, Reduction reduction,
              std::optional<double> of_nothing) {
  const Call call(op, {{"x", x}});
  const auto reduce_dense = [&](const Tensor& values, const Grouping& groups) {
    Tensor out = reduction(values, groups);
    if (x.is_sparse() || groups.segments().length > 0) return out;
    if (!of_nothing) fail("there are no elements to reduce");
    return out + *of_nothing;
  };
  if (!along) {
    const Tensor values = values_of(x);
    return reduce_dense(values, Grouping::whole(values.shape()));
  }
  const int dim = wrap_dim(along->dim, x.rank());
  if (dim >= x.sparse_dim()) {
    const int values_dim = x.is_sparse() ? dim - x.sparse_dim() + 1 : dim;
    return on_values(x, [&](const Tensor& values) {
      const Tensor out = reduce_dense(values, Grouping::along(values.shape(), values_dim));
      return along->keep_dim ? out : squeeze(out, values_dim);
    });
  }
  Shape shape = x.shape();
  shape[dim] = 1;
  if (!along->keep_dim) shape.erase(shape.begin() + dim);
  const Tensor rows = transpose(x, order_with_last(x, dim));
  return reshape(reduction(rows.values(), Grouping::rows_of(rows)), shape);
}

Tensor reduce_norm(const Tensor& x, double p, std::optional<Along> along) {
  const auto reduction = [p](const Tensor& values, const Grouping& groups) {
    return group_norm(values, groups, p);
  };
  return reduce("norm", x, along, reduction, 0);
}

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

}  // namespace

Tensor sum(const Tensor& x) { return reduce("sum", x, {}, &group_sum, 0); }
Tensor mean(const Tensor& x) { return reduce("mean", x, {}, &group_mean, kNan); }
Tensor max(const Tensor& x) { return reduce("max", x, {}, &group_extreme<kMax>, {}); }
Tensor min(const Tensor& x) { return reduce("min", x, {}, &group_extreme<kMin>, {}); }
Tensor logsumexp(const Tensor& x) {
  return reduce("logsumexp", x, {}, &group_logsumexp, -kInfinity);
}
Tensor norm(const Tensor& x, double p) { return reduce_norm(x, p, {}); }

Tensor sum(const Tensor& x, int dim, bool keep_dim) {
  return reduce("sum", x, Along{dim, keep_dim}, &group_sum, 0);
}

Tensor mean(const Tensor& x, int dim, bool keep_dim) {
  return reduce("mean", x, Along{dim, keep_dim}, &group_mean, kNan);
}

Tensor max(const Tensor& x, int dim, bool keep_dim) {
  return reduce("max", x, Along{dim, keep_dim}, &group_extreme<kMax>, {});
}

Tensor min(const Tensor& x, int dim, bool keep_dim) {
  return reduce("min", x, Along{dim, keep_dim}, &group_extreme<kMin>, {});
}

Tensor logsumexp(const Tensor& x, int dim, bool keep_dim) {
  return reduce("logsumexp", x, Along{dim, keep_dim}, &group_logsumexp, -kInfinity);
}

Tensor norm(const Tensor& x, double p, int dim, bool keep_dim) {
  return reduce_norm(x, p, Along{dim, keep_dim});
}

}  // namespace tulle
