"""Times PyTorch on the rows of bench/features.cu, and prints a line of JSON for each."""

import json
import math
from collections.abc import Callable, Iterator
from functools import partial

import torch
from cold_timing import microseconds
from torch import Tensor
from torch.nn import functional

TYPES = {"float": torch.float32, "bf16": torch.bfloat16}
Row = tuple[str, Callable[[], Tensor]]


def cut(n: int, mean: int) -> Tensor:
    """Offsets of segments whose lengths vary around `mean`, or for 0 fall as Zipf's do."""
    segments = n // (mean or 16)
    i = torch.arange(segments + 1, device="cuda")
    if mean:
        offsets = i * mean + torch.randint_like(i, mean + 1)
    else:
        offsets = (n * torch.log(i.double() + 1) / math.log(segments + 1)).long()
    offsets[0], offsets[-1] = 0, n
    return offsets


def by_segments(label: str, items: Tensor) -> Iterator[Row]:
    plain = [(width, mean) for mean in (32, 0) for width in (3, 8, 32, 64, 128, 300, 301, 1024)]
    gathered = [(width, mean) for mean in (32, 0) for width in (32, 64, 128, 1024)]
    both = [(128, mean) for mean in (1, 4, 2048)]
    for kind, cases in (("segments", plain + both), ("gathered", gathered + both)):
        for width, mean in cases:
            n = min(2**30 // (width * items.element_size()), 2**26)
            rows, offsets = items[: n * width].view(n, width), cut(n, mean)
            name = f"features/{kind}/{label}/{width}/" + (f"mean {mean}" if mean else "Zipf")
            if kind == "segments":
                yield name, partial(torch.segment_reduce, rows, "sum", offsets=offsets, unsafe=True)
            else:
                picks = (torch.arange(n, device="cuda") * 2654435761 % n).int()
                bag = partial(functional.embedding_bag, mode="sum", include_last_offset=True)
                yield name, partial(bag, picks, rows, offsets.int())


def draw(n: int, bins: int, kind: str) -> Tensor:
    if kind == "Zipf":
        return ((bins + 1.0) ** torch.rand(n, device="cuda", dtype=torch.float64)).int() - 1
    if kind == "sorted":
        return (torch.arange(n, device="cuda") * bins // n).int()
    return torch.randint(bins, (n,), device="cuda", dtype=torch.int32)


def by_index(label: str, items: Tensor) -> Iterator[Row]:
    for n, width in ((2**21, 128), (2**20, 1024)):
        rows = items[: n * width].view(n, width)
        for log2, kind in ((10, "uniform"), (17, "uniform"), (17, "Zipf"), (17, "sorted")):
            call = partial(torch.ops.aten.embedding_dense_backward, rows, draw(n, 2**log2, kind), 2**log2, -1, False)
            yield f"features/index/{label}/{width}/2^{log2} bins/{kind}", call


def main() -> None:
    evictor = torch.ones(2**26, device="cuda")
    for label, dtype in TYPES.items():
        items = torch.rand(2**30, device="cuda", dtype=dtype)
        for source in (by_index, by_segments):
            for name, call in source(label, items):
                print(json.dumps({"name": name, "peer": "PyTorch", "us": microseconds(call, evictor)}), flush=True)


if __name__ == "__main__":
    main()
