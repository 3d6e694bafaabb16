"""NumPy's arrays, which are reduced on the host."""

import sys
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np

from .._jobs import Array
from .._layouts import Layout
from .._requests import Request
from .eager import CPU, Eager


def array_in_bytes(dtype: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> Array:
    """From a NumPy dtype, and strides that count bytes."""
    if not dtype.isnative:
        raise TypeError("warpfold: the array's byte order is not this machine's")
    size = dtype.itemsize or 1
    if any(stride % size and extent > 1 for extent, stride in zip(shape, strides, strict=True)):
        raise ValueError("warpfold: the array's strides are not multiples of its items' size: pass a copy")
    return Array(dtype.name, Layout(shape, tuple(stride // size for stride in strides)))


class _NumPy(Eager):
    def borrow(self, array: Any) -> Any:
        return np.from_dlpack(array)

    def describe(self, array: Any) -> Hashable:
        if "numpy.ma" in sys.modules and isinstance(array, np.ma.MaskedArray):
            raise TypeError("warpfold: a masked array is not supported: pass its filled()")
        return array.dtype, array.shape, array.strides

    def interpret(self, description: Any) -> tuple[Array, int]:
        return array_in_bytes(*description), CPU

    def address(self, array: Any) -> int:
        address: int = array.ctypes.data
        if address % array.itemsize and array.size:
            raise ValueError("warpfold: the array's items are not aligned to their size: pass a copy")
        return address

    def maker(self, array: Array, device: int) -> Callable[[], Any]:
        return partial(np.empty, array.layout.shape, np.dtype(array.dtype))

    def run(self, request: Request, inputs: Sequence[Any], out: Sequence[Any], validate: bool) -> Sequence[Any]:
        if not all(each.flags.writeable for each in out):
            raise ValueError("warpfold: out is read-only")
        arrays = [np.asanyarray(each) for each in inputs]  # A scalar has no address.
        return [each if each.ndim else each[()] for each in super().run(request, arrays, out, validate)]


NUMPY = _NumPy()
