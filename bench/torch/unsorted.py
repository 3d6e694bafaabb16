"""Times index_add_ on the `exact_sum` rows of bench/unsorted.cu, and prints a line of JSON for each."""

import json
from functools import partial

import torch
from cold_timing import microseconds
from torch import Tensor

ITEMS = 2**26


def draw(bins_log2: int, kind: str) -> Tensor:
    bins = 2**bins_log2
    if kind == "uniform":
        return torch.randint(bins, (ITEMS,), device="cuda", dtype=torch.int32)
    if kind == "sorted":
        return (torch.arange(ITEMS, device="cuda") * bins // ITEMS).int()
    ranks = torch.exp2(torch.rand(ITEMS, device="cuda") * bins_log2).long()
    return (ranks * 2654435761 % bins).int()


def scatter_add(out: Tensor, indices: Tensor, values: Tensor) -> Tensor:
    return out.zero_().index_add_(0, indices, values)


def main() -> None:
    evictor = torch.ones(2**26, device="cuda")
    values = torch.rand(ITEMS, device="cuda")
    for bins_log2 in (2, 12, 16, 20, 24):
        out = torch.empty(2**bins_log2, device="cuda")
        for kind in ("uniform", "Zipf", "sorted"):
            us = microseconds(partial(scatter_add, out, draw(bins_log2, kind), values), evictor)
            print(json.dumps({"name": f"by index/exact_sum/2^{bins_log2} {kind}", "peer": "PyTorch", "us": us}))


if __name__ == "__main__":
    main()
