"""Runs Tulle's cases again in dense PyTorch, and compares values and gradients.

usage: agreement.py CASES.jsonl
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from peers import dense_ops

TYPES = {"f64": torch.float64, "i32": torch.int32, "i64": torch.int64, "bool": torch.bool}
TOLERANCE = 1e-11


def cells(item: dict[str, Any]) -> Tensor:
    values, imag = (torch.tensor(item[part], dtype=torch.float64) for part in ("real", "imag"))
    if item["type"] == "c128":
        return torch.complex(values, imag).reshape(item["shape"])
    return values.to(TYPES[item["type"]]).reshape(item["shape"])


def stored(item: dict[str, Any]) -> Tensor:
    return torch.tensor(item["stored"], dtype=torch.bool).reshape(item["shape"])


def difference(item: dict[str, Any], expected: Tensor) -> float:
    """The largest, relative to 1 or to the value."""
    if list(expected.shape) != item["shape"]:
        return float("inf")
    expected = expected.detach().to(torch.complex128).where(stored(item), 0)
    errors = (cells(item).to(torch.complex128) - expected).abs() / expected.abs().clamp(min=1)
    return float(errors.nan_to_num(float("inf")).max()) if errors.numel() else 0


def check(case: dict[str, Any]) -> float:
    inputs = [cells(item) for item in case["inputs"]]
    leaves = [x.requires_grad_() for x in inputs if x.is_floating_point() or x.is_complex()]
    out = dense_ops.find(case["op"])(inputs, [stored(item) for item in case["inputs"]])
    errors = [difference(case["out"], out)]
    if case["gradients"]:
        if out.requires_grad:
            out.backward(cells(case["seed"]), inputs=leaves)
        for item, x in zip(case["gradients"], inputs, strict=True):
            errors.append(difference(item, torch.zeros_like(x) if x.grad is None else x.grad))
    return max(errors)


def main() -> int:
    torch.set_default_dtype(torch.float64)
    cases = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    cases = [case for case in cases if case["op"].partition(" of ")[0] not in dense_ops.RANDOM]
    results = [(check(case), case["name"]) for case in cases]
    failures = [(error, name) for error, name in results if error > TOLERANCE]
    for error, name in failures:
        print(f"{name} differs by {error:.1e}", file=sys.stderr)
    print(
        f"PyTorch {torch.__version__}: {len(results)} cases, {len(failures)} differ; "
        f"the largest relative difference is {max(results)[0]:.1e}"
    )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
