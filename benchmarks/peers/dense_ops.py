"""What each op in Tulle's table of cases means, in dense PyTorch.

A function takes the inputs, with zeros where a sparse one has no entry, and their masks of stored
cells. It may give anything where the result has no entry.
"""

import json
import math
import operator
import re
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

Op = Callable[[list[Tensor], list[Tensor]], Tensor]

# These draw Tulle's own random numbers, which PyTorch does not have.
RANDOM = {"dropout", "rand", "randn", "attention with dropout", "additive_attention with dropout"}

SAME_NAME = (
    "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh sqrt exp expm1 log log1p sigmoid "
    "erf relu neg square abs conj real isnan clone ones_like"
)

UNARY: dict[str, Callable[[Tensor], Tensor]] = {
    **{name: getattr(torch, name) for name in SAME_NAME.split()},
    "acosh, left half": torch.acosh,
    "sign": torch.sgn,
    "gelu": functional.gelu,
    "softplus": functional.softplus,
    "log_sigmoid": functional.logsigmoid,
    "relu6": functional.relu6,
    "elu": lambda x: functional.elu(x, 0.7),
    "leaky_relu": lambda x: functional.leaky_relu(x, 0.2),
    "clamp": lambda x: x.clamp(-1, 1),
    "imag": lambda x: x.imag if x.is_complex() else 0 * x,
    "scale": lambda x: 2 * x + 3,
    "scale, bias first": lambda x: 2 * (x + 3),
    "1 * x": lambda x: 1 * x,
    "3 * x": lambda x: 3 * x,
    "x / 3": lambda x: x / 3,
    "3 / x": lambda x: 3 / x,
    "x < 0.5": lambda x: x < 0.5,
    "1 <= x": lambda x: x >= 1,
    "cast to c128": lambda x: x.to(torch.complex128),
    "cast to f64": lambda x: x.real,
    "cast to i32": lambda x: x.real.int(),
    "cast to bool": lambda x: x != 0,
    "scalars": lambda x: (1 - x) * (x + 2) - 3,
    "the same tensor twice": lambda x: x * x + x / x - x,
    "with_values": lambda x: 2 * x,
}

PLAIN: dict[str, Callable[..., Tensor]] = {
    **dict.fromkeys(["to_dense", "to_dense of vectors", "to_coo", "to_coo of rows"], torch.clone),
    **dict.fromkeys(["to_csr", "prune", "cast_indices"], torch.clone),
    **{name: getattr(torch, name) for name in ["add", "subtract", "multiply", "matmul", "diag"]},
    **{name: getattr(torch, name) for name in ["maximum", "minimum", "adjoint", "diagonal"]},
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "argmax": torch.argmax,
    "make_complex": torch.complex,
    "cross_entropy": functional.cross_entropy,
    "weighted cross_entropy": lambda x, labels, rows, weights: (
        -(weights[labels[rows]] * x.log_softmax(1)[rows, labels[rows]]).sum()
        / weights[labels[rows]].sum()
    ),
    "binary_cross_entropy": lambda x, targets, weight=1: (
        -weight * targets * functional.logsigmoid(x) - (1 - targets) * functional.logsigmoid(-x)
    ).mean(),
    "mean_squared_error": functional.mse_loss,
    "standardize": lambda x: functional.layer_norm(x, x.shape[-1:], eps=0.01),
    "sddmm dot": lambda _, u, v: torch.einsum("mhd,nhd->mnh", u, v),
    "sddmm add": lambda _, u, v: u[:, None] + v,
    "where": lambda x, y, condition: torch.where(condition, x, y),
    "views": lambda x, y: x.T * y[:, :37] + y[:, 1::2],
    "matmul of transposes": lambda x, y: x.T @ y.T,
    "matmul of slices": lambda x, y: x[:, 1:4] @ y[:, ::2],
    "matmul with itself": lambda x: x @ x,
    "masked_matmul": lambda x, y, _: x @ y,
    "masked_matmul with itself": lambda x, _: x @ x.T,
    "dot": lambda x, y: (x * y).sum(-1),
    "dot with itself": lambda x: torch.dot(x, x),
    "pair_dot": lambda u, v, rows, cols: (u[rows] * v[cols]).sum(1),
    "mask_as": lambda x, _: x,
    "broadcast_to": lambda x: x.broadcast_to(2, 4, 3),
    "reshape with -1": lambda x: x.reshape(-1, 2),
    "block_diag": lambda x, y, z: torch.block_diag(x, y, z, x),
    "coo": lambda v, i: v.new_zeros(3, 4).index_put((i[0], i[1]), v, accumulate=True),
    "csr": lambda v, c: PLAIN["coo"](v, [torch.tensor([0, 0, 0, 0, 0, 2, 2]), c]),
}

ALONG: dict[str, Callable[..., Tensor]] = {
    "slice": lambda dim, x: x.narrow(dim, -1, 1),
    "slice by 2": lambda dim, x: x.index_select(dim, torch.arange(0, x.shape[dim], 2)),
    "empty slice": lambda dim, x: x.narrow(dim, 1, 0),
    "concat": lambda dim, x, y: torch.cat([x, y, x], dim),
    **{
        name: lambda dim, x, *rest, name=name: getattr(x, name)(dim, *rest)
        for name in ["index_select", "gather", "scatter_add", "index_add", "argmax", "argmin"]
    },
}


def reduce(name: str, x: Tensor, stored: Tensor, dim: int) -> Tensor:
    """Of the stored cells alone, and 0 where there are none."""
    count = stored.sum(dim, keepdim=True)
    # A group with no entry gets harmless ones, which keeps NaN out of the gradient.
    lowest = torch.where(count == 0, 1.0, -math.inf)
    if name in {"sum", "mean"}:
        result = x.sum(dim, keepdim=True) / (count.clamp(min=1) if name == "mean" else 1)
    elif name.startswith("norm"):
        result = torch.linalg.vector_norm(x, float(name.split()[1]), dim, keepdim=True)
    elif name == "min":
        result = x.where(stored, -lowest).amin(dim, keepdim=True)
    else:
        fold = torch.amax if name == "max" else torch.logsumexp
        result = fold(x.where(stored, lowest), dim, keepdim=True)
    return result.where(count > 0, 0)


def softmax(name: str, x: Tensor, stored: Tensor, dim: int) -> Tensor:
    hidden = ~stored & stored.any(dim, keepdim=True)
    function = torch.softmax if name == "softmax" else torch.log_softmax
    return function(x.masked_fill(hidden, -math.inf), dim)


def top_k(k: int, x: list[Tensor], stored: list[Tensor]) -> Tensor:
    values, indices = (x[0] if len(x) == 1 else x[0].masked_fill(stored[1], -math.inf)).topk(k)
    return indices.where(values > -math.inf, -1)


OPTIMIZERS: dict[str, Callable[[list[Tensor]], torch.optim.Optimizer]] = {
    "Adam": lambda x: torch.optim.Adam(x, 0.1, (0.8, 0.9), eps=1e-3, weight_decay=0.25),
    "AdamW": lambda x: torch.optim.AdamW(x, 0.1, (0.8, 0.9), eps=1e-3, weight_decay=0.25),
    "Sgd": lambda x: torch.optim.SGD(x, 0.1, weight_decay=0.25),
    "Sgd with momentum": lambda x: torch.optim.SGD(x, 0.1, 0.8, weight_decay=0.25),
    "Sgd by Nesterov": lambda x: torch.optim.SGD(x, 0.1, 0.8, weight_decay=0.25, nesterov=True),
}


def optimize(name: str, x: list[Tensor], stored: list[Tensor]) -> Tensor:
    """What a gradient does not store keeps its weight and its state."""
    weight = x[0].detach().clone()
    optimizer = OPTIMIZERS[name]([weight])
    for gradient, touched in zip(x[1:], stored[1:], strict=True):
        state = optimizer.state[weight]
        before = {key: value.clone() for key, value in (state | {"weight": weight}).items()}
        weight.grad = gradient.detach()
        optimizer.step()
        for key, value in (state | {"weight": weight}).items():
            if key != "step":
                value.copy_(value.where(touched, before.get(key, torch.zeros_like(value))))
    return weight


def spmm(name: str, x: list[Tensor], stored: list[Tensor]) -> Tensor:
    messages = x[0][..., None] * x[1]
    return reduce(name, messages, stored[0][..., None].expand_as(messages), 1).squeeze(1)


def attend(scores: Tensor, mask: Tensor, values: Tensor) -> Tensor:
    seen = mask[..., None].expand_as(scores)
    return torch.einsum("mnh,nhd->mhd", softmax("softmax", scores, seen, 1) * seen, values)


def attention(x: list[Tensor], stored: list[Tensor]) -> Tensor:
    queries, keys, values = x[1:] if len(x) == 4 else x[1:] * 3
    scores = torch.einsum("mhd,nhd->mnh", queries, keys) / math.sqrt(queries.shape[-1])
    return attend(scores, stored[0], values)


def additive_attention(x: list[Tensor], stored: list[Tensor]) -> Tensor:
    return attend(functional.leaky_relu(x[1][:, None] + x[2], 0.2), stored[0], x[3])


def gcn_normalize(x: list[Tensor], _: list[Tensor]) -> Tensor:
    looped = x[0] + torch.eye(len(x[0]))
    factor = looped.sum(1).rsqrt()
    return factor[:, None] * looped * factor


def divide(x: list[Tensor], stored: list[Tensor]) -> Tensor:
    return x[0] / x[1].where(stored[1], 1)


def find_with_dimension(name: str, dim: int) -> Op:
    if name in ALONG:
        return lambda x, _: ALONG[name](dim, *x)
    if name.endswith("softmax"):
        return lambda x, stored: softmax(name, x[0], stored[0], dim)
    # The table keeps dimension 1, and drops the others.
    return lambda x, stored: reduce(name, x[0], stored[0], dim).squeeze(() if dim == 1 else dim)


def find_with_arguments(op: str) -> Op:
    name, _, rest = op.partition(" ")
    if name in {"sum", "mean", "max", "min", "logsumexp", "norm"}:
        return lambda x, stored: reduce(op, x[0].flatten(), stored[0].flatten(), 0).squeeze(0)
    if name == "spmm":
        return lambda x, stored: spmm(rest, x, stored)
    if name == "pow":
        return lambda x, stored: x[0].where(stored[0], 1) ** float(rest)
    if name == "top_k":
        return lambda x, stored: top_k(int(rest), x, stored)
    if name == "addmm":
        beta, alpha = map(float, rest.split())
        return lambda x, _: beta * x[0] + alpha * (x[1] @ x[2])
    sizes: Any = json.loads(op[op.index("[") :])
    if name == "transpose":
        return lambda x, _: x[0].permute(sizes)
    return lambda x, _: (x[0].T if "transpose" in rest else x[0]).reshape(sizes)


def find(op: str) -> Op:
    if op in UNARY:
        return lambda x, stored: UNARY[op](x[0].where(stored[0], 0.5 if "acosh" not in op else 2))
    if op in PLAIN:
        return lambda x, _: PLAIN[op](*x)
    if op in OPTIMIZERS:
        return lambda x, _: optimize(op, x, [torch.tensor(True)] * len(x))
    if op.endswith(" on used rows"):
        return lambda x, stored: optimize(op.removesuffix(" on used rows"), x, stored)
    if match := re.fullmatch(r"(.*) along (\d)", op):
        return find_with_dimension(match[1], int(match[2]))
    special: dict[str, Op] = {
        "gcn_normalize": gcn_normalize,
        "divide": divide,
        "attention": attention,
        "attention with itself": attention,
        "additive_attention": additive_attention,
    }
    return special.get(op) or find_with_arguments(op)
