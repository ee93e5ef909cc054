"""Times a training step in each way that a PyTorch user could write it.

usage: training.py MODEL DEVICE FOLDER STEPS
Prints the versions, and then for each variant: milliseconds, peak bytes, the loss before training
and after each of STEPS steps without dropout, and its name.
"""

import sys
from pathlib import Path

import torch
import torch_geometric

from peers import models
from peers.harness import Step, milliseconds, peak_bytes, read_all

LEARNING_RATE = 0.01


def captured(step: Step) -> Step:
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    replay: Step = graph.replay
    return replay


def first_losses(variant: models.Variant, steps: int) -> list[float]:
    optimizer = torch.optim.Adam(variant.parameters, LEARNING_RATE)
    losses: list[float] = []
    for _ in range(steps + 1):
        loss = variant.loss(False)
        losses.append(loss.item())
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return losses


def report(variant: models.Variant, device: torch.device, steps: int) -> None:
    losses = first_losses(variant, steps)
    captures = device.type == "cuda" and variant.can_capture
    optimizer = torch.optim.Adam(variant.parameters, LEARNING_RATE, fused=True, capturable=captures)
    torch.compiler.reset()
    loss = torch.compile(variant.loss, dynamic=False) if variant.compiles else variant.loss

    def step() -> None:
        loss(True).backward()
        optimizer.step()
        optimizer.zero_grad()

    step()
    peak = peak_bytes(step, device)
    time_taken = milliseconds(captured(step) if captures else step, device, 1.5)
    name = variant.name + ", compiled" * variant.compiles + ", captured" * captures
    print(time_taken, peak, *losses, name, flush=True)


def main() -> None:
    device = torch.device(sys.argv[2])
    print(f"PyTorch {torch.__version__}, PyG {torch_geometric.__version__}")
    for variant in getattr(models, sys.argv[1])(read_all(Path(sys.argv[3]), device)):
        try:
            report(variant, device, int(sys.argv[4]))
        except torch.OutOfMemoryError:
            print(f"{variant.name} ran out of memory", file=sys.stderr)


if __name__ == "__main__":
    main()
