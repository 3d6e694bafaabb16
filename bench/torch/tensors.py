"""Times PyTorch on the rows of bench/tensors.cu, and prints a line of JSON for each."""

import json
from collections.abc import Callable, Iterator
from functools import partial

import torch
from cold_timing import microseconds
from torch import Tensor

TYPES = {"float": torch.float32, "bf16": torch.bfloat16}
IMAGES = ((256, 256, 56), (256, 1024, 14), (256, 2048, 7), (2048, 2048, 7))
# A row's name, and the ways to do its work. The fastest counts.
Row = tuple[str, list[Callable[[], object]]]


def statistics_of(x: Tensor) -> list[Callable[[], object]]:
    return [partial(torch.var_mean, x, (0, 2, 3)), partial(torch.batch_norm_stats, x, 1e-5)]


def training(label: str, items: Tensor) -> Iterator[Row]:
    for n, c, side in IMAGES:
        x = items[: n * c * side * side].view(n, c, side, side)
        yield f"batch norm/NCHW/{label}/{n}x{c}x{side}x{side}", statistics_of(x)
    x = items[: 256 * 56 * 56 * 256].view(256, 56, 56, 256).permute(0, 3, 1, 2)
    yield f"batch norm/channels last/{label}/256x256x56x56", statistics_of(x)

    tensors, start = [], 0
    for i in range(300):
        size = int(2 ** (8 + 16 * (i * 7 % 300) / 299))
        tensors.append(items[start : start + size])
        start += (size + 255) // 256 * 256
    yield f"norm of each/{label}/300 tensors", [partial(torch._foreach_norm, tensors)]


def dot_products(items: Tensor) -> Iterator[Row]:
    for n in (2**23, 10_000_019):
        basis, vector = items[: 16 * n].view(16, n), items[16 * n : 17 * n]
        yield f"dot products with one vector/float/16x{n}", [partial(torch.mv, basis, vector)]


def bounding_boxes(items: Tensor) -> Iterator[Row]:
    points = items[: 2**21 * 32 * 3].view(-1, 32, 3)
    yield "bounding boxes/float3/groups of 32", [partial(torch.aminmax, points, dim=1)]


def main() -> None:
    evictor = torch.ones(2**26, device="cuda")
    items = {label: torch.rand(2**29, device="cuda", dtype=dtype) for label, dtype in TYPES.items()}
    rows = [row for label in TYPES for row in training(label, items[label])]
    for name, calls in [*rows, *dot_products(items["float"]), *bounding_boxes(items["float"])]:
        us = min(microseconds(call, evictor) for call in calls)
        print(json.dumps({"name": f"tensors/{name}", "peer": "PyTorch", "us": us}), flush=True)


if __name__ == "__main__":
    main()
