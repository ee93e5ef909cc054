#include "tulle/nn/multi_head_attention.h"

#include "tulle/core/internal.h"
#include "tulle/nn/required_mode.h"
#include "tulle/ops/reshape.h"

namespace tulle::nn {

using namespace tulle::internal;

MultiHeadAttention::MultiHeadAttention(int64_t width, int64_t heads,
                                       const MultiHeadAttentionOptions& options)
    : heads(heads),
      dropout(options.dropout),
      query(width, width, {options.bias}),
      key(width, width, {options.bias}),
      value(width, width, {options.bias}),
      output(width, width, {options.bias}) {
  const Call call("MultiHeadAttention");
  require(heads > 0 && width % heads == 0, "a width of {} cannot be split into {} heads", width,
          heads);
  require(dropout >= 0 && dropout <= 1, "the dropout is {}; it must be from 0 to 1", dropout);
}

Tensor MultiHeadAttention::operator()(const Tensor& mask, const Tensor& x, const Tensor& context,
                                      std::optional<Mode> mode) const {
  const Call call("MultiHeadAttention",
                  {{"mask", mask}, {"x", x}, {"context", context}, {"weight", query.weight}});
  require(x.rank() == 2 || x.rank() == 3, "x must be [length, width], or a batch of those");
  const auto in_heads = [&](const Tensor& t) {
    return reshape(t,
                   join_shapes(subshape(t.shape(), 0, t.rank() - 1), {heads, t.size(-1) / heads}));
  };
  const Tensor queries = in_heads(query(x));
  const Tensor keys = in_heads(key(context));
  const Tensor values = in_heads(value(context));
  return output(reshape(attention(mask, queries, keys, values, detail::dropout_in(mode, dropout)),
                        x.shape()));
}

}  // namespace tulle::nn
