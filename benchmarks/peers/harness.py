"""Timing, and the inputs that Tulle's side has written."""

import statistics
import time
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

import numpy
import scipy.sparse
import torch
from torch import Tensor

Step = Callable[[], object]


def milliseconds(step: Step, device: torch.device, seconds: float) -> float:
    wait: Step = torch.cuda.synchronize if device.type == "cuda" else lambda: None
    stop = time.perf_counter() + seconds / 4
    while time.perf_counter() < stop:
        step()
        wait()
    times: list[float] = []
    stop = time.perf_counter() + seconds
    while (len(times) < 3 and sum(times) < 2) or (len(times) < 200 and time.perf_counter() < stop):
        start = time.perf_counter()
        step()
        wait()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def read_all(folder: Path, device: torch.device) -> dict[str, Tensor]:
    """What Scratch::write wrote: dense tensors, and CSR with i32 indices."""
    tensors = {path.stem: torch.tensor(numpy.load(path)) for path in folder.glob("*.npy")}
    for path in folder.glob("*.npz"):
        matrix = scipy.sparse.load_npz(path)
        indices = [torch.tensor(array).int() for array in (matrix.indptr, matrix.indices)]
        tensors[path.stem] = torch.sparse_csr_tensor(
            *indices, torch.tensor(matrix.data), matrix.shape
        )
    return {name: x.to(device) for name, x in tensors.items()}


def peak_bytes(step: Step, device: torch.device) -> int:
    """The most that a step holds, above what was held before it."""
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        step()
        return int(torch.cuda.max_memory_allocated() - before)
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        step()
    events = sorted(profile.kineto_results.events(), key=lambda event: event.start_ns())
    return max(accumulate(event.nbytes() for event in events if event.name() == "[memory]"))
