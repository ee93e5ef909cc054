#pragma once

#include "tulle/core/tensor.h"

// Message passing on a sparse matrix, in which row i gathers from its columns. For float types.
namespace tulle {

/// How `spmm` joins the messages to a row.
enum class Reduce : uint8_t { sum, mean, max, min };

/// out[i] reduces graph[i, j] · x[j] over the entries of row i, and is 0 for an empty row. Tied
/// extremes share the gradient. `x` is dense, [columns, ...]. If the graph's values are
/// [nnz, heads], then x is [columns, heads, ...], and each head has its own weight.
Tensor spmm(const Tensor& graph, const Tensor& x, Reduce reduce = Reduce::sum);

/// How `sddmm` joins the two ends of an entry.
enum class Combine : bool { dot, add };

/// For each entry (i, j) of the mask, dot(u[i], v[j]) over the last dimension, or u[i] + v[j]. The
/// dimensions in between are heads, and become those of a value. The mask's values are ignored.
Tensor sddmm(const Tensor& mask, const Tensor& u, const Tensor& v, Combine combine = Combine::dot);

}  // namespace tulle
