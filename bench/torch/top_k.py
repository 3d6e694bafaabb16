"""Times torch.topk on the shapes of the benchmark's `top 8` rows, and prints a JSON line for each."""

import json
from functools import partial

import torch
from cold_timing import microseconds

SHAPES = [(1024, 128_256), (32, 128_256), (65_536, 256)]


def main() -> None:
    other_data = torch.rand(64 << 20, device="cuda")
    for rows, width in SHAPES:
        items = torch.rand(rows, width, device="cuda").bfloat16()
        us = microseconds(partial(torch.topk, items, 8, dim=1), other_data)
        print(json.dumps({"name": f"top 8/{rows}x{width}", "peer": "PyTorch", "us": us}))


if __name__ == "__main__":
    main()
