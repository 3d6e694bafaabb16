"""Each call of the package, with the C++ call that a user of the headers would write for it."""

import ctypes
import functools
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
import warpfold as wf
from torch import Tensor

ROOT = Path(__file__).resolve().parents[2]
BUILT = ROOT / "build" / "python-bench"
# Those of cpp_calls.cu, the slowest to compile first.
FUNCTIONS = ["group_by", "by_index", "rows_by_index", "exact_by_index", "by_key", "segments", "rows", "each", "whole"]
ITEMS, GROUPS, FEATURES = 1 << 26, 1 << 14, 128


class Row(NamedTuple):
    name: str
    ours: "partial[Any]"
    function: str
    labels: Tensor | None = None  # The offsets, index or keys.
    waits: bool = False


def build(function: str) -> None:
    BUILT.mkdir(parents=True, exist_ok=True)
    flags = ["-std=c++17", "-O3", "-arch=native", "-shared", "-Xcompiler=-fPIC", f"-I{ROOT / 'include'}"]
    source = Path(__file__).with_suffix(".cu")
    subprocess.run(["nvcc", *flags, f"-DFUNCTION={function}", source, "-o", BUILT / f"{function}.so"], check=True)


@functools.cache
def _items() -> Tensor:
    return torch.randn(ITEMS, device="cuda")


def rows() -> list[Row]:
    x, index = _items(), torch.randint(GROUPS, (ITEMS,), device="cuda")
    keys, of_rows = index.sort().values, index[: ITEMS // FEATURES]
    offsets = torch.searchsorted(keys, torch.arange(GROUPS + 1, device="cuda"))
    by_index = partial(wf.reduce_by_index, size=GROUPS, validate=False)
    return [
        Row("`reduce` of all", partial(wf.sum, x), "whole"),
        Row("`reduce` of rows", partial(wf.sum, x.view(GROUPS, -1), axis=1), "rows"),
        Row("`reduce_each` of 16 arrays", partial(wf.reduce_each, x.chunk(16), wf.sum), "each"),
        Row("`reduce_segments`", partial(wf.reduce_segments, x, offsets, wf.sum, validate=False), "segments", offsets),
        Row("`reduce_by_index`", partial(by_index, index, x, wf.sum), "by_index", index),
        Row("the same with `exact_sum`", partial(by_index, index, x, wf.exact_sum), "exact_by_index", index),
        Row(
            "the same of 128 features",
            partial(by_index, of_rows, x.view(-1, FEATURES), wf.sum),
            "rows_by_index",
            of_rows,
        ),
        Row("`reduce_by_key` with `size`", partial(wf.reduce_by_key, keys, x, wf.sum, size=GROUPS), "by_key", keys),
        Row("the same without, which waits", partial(wf.reduce_by_key, keys, x, wf.sum), "by_key", keys, True),
        Row("`group_by` with `size`", partial(wf.group_by, index, x, wf.sum, size=GROUPS), "group_by", index),
        Row("the same without, which waits", partial(wf.group_by, index, x, wf.sum), "group_by", index, True),
    ]


def our_calls() -> list["partial[Any]"]:
    return [row.ours for row in rows()]


def contenders(row: Row) -> list[Callable[[], Any]]:
    """Python's call and C++'s, once they are known to give the same bits."""
    result = row.ours()
    expected = result[1] if isinstance(result, tuple) else result
    out, out_keys = torch.empty_like(expected), torch.empty(GROUPS + 1, dtype=torch.int64, device="cuda")
    arrays = [_items(), row.labels, out, out_keys, None if row.waits else out_keys[GROUPS:]]
    addresses = [0 if each is None else each.data_ptr() for each in arrays]
    given = (ctypes.c_int64 * 7)(*addresses, ITEMS, out.shape[0] if out.dim() else 1)
    given.arrays = arrays  # type: ignore[attr-defined]
    cpp = partial(ctypes.CDLL(str(BUILT / f"{row.function}.so")).run, given)
    cpp()
    torch.testing.assert_close(out, expected, rtol=0, atol=0)
    return [row.ours, cpp]
