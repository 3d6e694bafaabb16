"""Times torch.topk on the shapes of the benchmark's `top 8` rows, and prints a JSON line for each."""

import json
import statistics
from collections.abc import Callable
from functools import partial

import torch

SHAPES = [(1024, 128_256), (32, 128_256), (65_536, 256)]
CALLS = 21


def median_us(call: Callable[[], object], other_data: torch.Tensor) -> float:
    """Device time between two events, after the L2 cache has been filled with other data."""
    call()
    times = []
    for _ in range(CALLS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        other_data.sum()
        start.record()
        call()
        end.record()
        end.synchronize()
        times.append(1000 * start.elapsed_time(end))
    return float(statistics.median(times))


def main() -> None:
    other_data = torch.rand(64 << 20, device="cuda")
    for rows, width in SHAPES:
        items = torch.rand(rows, width, device="cuda").bfloat16()
        us = median_us(partial(torch.topk, items, 8, dim=1), other_data)
        print(json.dumps({"name": f"top 8/{rows}x{width}", "peer": "PyTorch", "us": us}))


if __name__ == "__main__":
    main()
