"""Times what a call from Python costs the host: when it is cached, in a new process, and the first time."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial

import torch
import warpfold as wf

NEW_PROCESS = """
import time, torch
x = torch.ones(64, 1024, device="cuda")
torch.cuda.synchronize()
start = time.perf_counter()
import warpfold
warpfold.sum(x, axis=1)
torch.cuda.synchronize()
print(time.perf_counter() - start)
"""


def host_us(call: Callable[[], object]) -> float:
    """The median of batches that are too short to fill the stream's queue."""
    times = []
    for _ in range(31):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(200):
            call()
        times.append((time.perf_counter() - start) / 200 * 1e6)
    return statistics.median(times)


def cached_calls() -> None:
    x, out = torch.ones(64, 1024, device="cuda"), torch.empty(64, device="cuda")
    pairs = {
        "whole": (partial(wf.sum, x), partial(torch.sum, x)),
        "rows": (partial(wf.sum, x, 1), partial(torch.sum, x, 1)),
        "rows, with `out`": (partial(wf.sum, x, 1, out=out), partial(torch.sum, x, 1, out=out)),
    }
    print("| host µs | `wf.sum` | `torch.sum` |\n|---|--:|--:|")
    for name, (ours, theirs) in pairs.items():
        print(f"| {name} | {host_us(ours):.1f} | {host_us(theirs):.1f} |", flush=True)


def first_calls() -> None:
    with tempfile.TemporaryDirectory() as cache:
        for name in ("With an empty cache", "In a new process"):
            seconds = subprocess.check_output(
                [sys.executable, "-c", NEW_PROCESS], env={**os.environ, "WARPFOLD_CACHE": cache}
            )
            print(f"{name}, the import and the first call take {float(seconds):.2f} s.", flush=True)


if __name__ == "__main__":
    cached_calls()
    first_calls()
