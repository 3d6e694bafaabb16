"""Times the Python package beside eager PyTorch, torch.compile and deterministic mode, and prints a Markdown table.

Usage: speed.py [part of a row's name]...
"""

import statistics
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import torch
import warpfold as wf
from torch import Tensor

TYPES = {"float": torch.float32, "bf16": torch.bfloat16}
PEERS: dict[str, tuple[wf.Reducer, Any]] = {
    "sum": (wf.sum, torch.sum),
    "max": (wf.max, torch.amax),
    "logsumexp": (wf.logsumexp, torch.logsumexp),
}
LAYOUTS = {"rows": ((32_768, 4_096), 1), "columns": ((32_768, 4_096), 0), "narrow rows": ((1 << 24, 8), 1)}
HEADER = (
    "| µs | warpfold | eager | `torch.compile` | deterministic | best peer over warpfold |\n|---|--:|--:|--:|--:|--:|"
)


class Row(NamedTuple):
    name: str
    make_inputs: Callable[[], tuple[Tensor, ...]]
    ours: Callable[..., Any]
    theirs: Callable[..., Any]


def normal(shape: tuple[int, ...], dtype: torch.dtype) -> tuple[Tensor]:
    return (torch.randn(shape, dtype=dtype, device="cuda"),)


def scattered(bins: int) -> tuple[Tensor, Tensor]:
    return torch.randint(bins, (1 << 24,), device="cuda"), torch.randn(1 << 24, device="cuda")


def index_add(index: Tensor, x: Tensor, bins: int) -> Tensor:
    return x.new_zeros(bins).index_add_(0, index, x)


def rows() -> Iterator[Row]:
    for layout, (shape, axis) in LAYOUTS.items():
        for name, (ours, theirs) in PEERS.items():
            for item, dtype in TYPES.items():
                inputs = partial(normal, shape, dtype)
                yield Row(f"{name}, {item} {layout}", inputs, partial(ours, axis=axis), partial(theirs, dim=axis))
    yield Row(
        "batch-norm statistics, float",
        partial(normal, (128, 256, 56, 56), torch.float32),
        lambda x: wf.moments(x, axis=(0, 2, 3))[:0:-1],
        partial(torch.var_mean, dim=(0, 2, 3), correction=0),
    )
    for reducer in (wf.sum, wf.exact_sum):
        for bins in (256, 1 << 20):
            by_index = partial(wf.reduce_by_index, reducer=reducer, size=bins, validate=False)
            name = f"{reducer.name} by index, {bins:,} bins"
            yield Row(name, partial(scattered, bins), by_index, partial(index_add, bins=bins))


def deterministically(call: Callable[[], Any]) -> Any:
    torch.use_deterministic_algorithms(True)
    try:
        return call()
    finally:
        torch.use_deterministic_algorithms(False)


def contenders(row: Row) -> list[Callable[[], Any]]:
    """In the order of the table's columns, each compiled and checked."""
    inputs = row.make_inputs()
    torch.compiler.reset()
    eager = partial(row.theirs, *inputs)
    compiled = partial(torch.compile(row.theirs, dynamic=False), *inputs)
    calls = [partial(row.ours, *inputs), eager, compiled, partial(deterministically, eager)]
    for call in calls:
        torch.testing.assert_close(call(), eager(), rtol=0.02, atol=0.05, check_dtype=False)
    return list(calls)


def median_us(call: Callable[[], Any], other_data: Tensor) -> float:
    """Device time between two events, after the L2 cache has been filled with other data. Slow calls run less often."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    call()
    times: list[float] = []
    while len(times) < 11 and sum(times) < 20e3:
        other_data.sum()  # It also lasts long enough to hide the host's time.
        start.record()
        call()
        end.record()
        end.synchronize()
        times.append(1e3 * start.elapsed_time(end))
    return statistics.median(times)


def line(name: str, calls: list[Callable[[], Any]]) -> str:
    other_data = torch.rand(256 << 20, device="cuda")
    times = [median_us(call, other_data) for call in calls]
    return f"| {name} | {' | '.join(f'{us:,.0f}' for us in times)} | {min(times[1:]) / times[0]:.2f}× |"


def main(wanted: list[str]) -> None:
    print(HEADER)
    for row in rows():
        if not wanted or any(part in row.name for part in wanted):
            print(line(row.name, contenders(row)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
