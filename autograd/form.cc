#include "tulle/autograd/form.h"

#include <algorithm>
#include <span>

#include "tulle/core/check.h"

namespace tulle::internal::autograd {

Form::Form(const Tensor& x)
    : nnz_(x.nnz()),
      size_(x.is_sparse() ? nnz_ * element_count(std::span(x.shape()).subspan(x.sparse_dim()))
                          : nnz_),
      rank_(x.rank()),
      dtype_(x.dtype()),
      layout_(x.layout()),
      is_parameter_(x.is_parameter()) {
  std::copy_n(x.shape().begin(), std::min(x.shape().size(), leading_sizes_.size()),
              leading_sizes_.begin());
  const auto mix = [&](auto part) {
    digest_ = (digest_ + static_cast<uint64_t>(part) + 1) * 0x9E3779B97F4A7C15;
  };
  for (const int64_t size : x.shape()) mix(size);
  mix(x.dtype());
  mix(x.device().is_cpu() ? -1 : x.device().index());
}

bool Form::accepts(const Tensor& gradient) const {
  const Form other(gradient);
  const bool is_some_rows = is_parameter_ && layout_ == Layout::dense && gradient.sparse_dim() == 1;
  return other.digest_ == digest_ &&
         (is_some_rows || (other.layout_ == layout_ && other.nnz_ == nnz_));
}

std::string Form::text() const {
  const auto shown =
      std::span(leading_sizes_).first(std::min<size_t>(rank_, leading_sizes_.size()));
  return fmt::format("{} {} [{}{}]", layout_, dtype_, fmt::join(shown, ", "),
                     std::ssize(shown) < rank_ ? ", ..." : "");
}

}  // namespace tulle::internal::autograd
