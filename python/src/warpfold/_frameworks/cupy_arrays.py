"""CuPy's arrays."""

from collections.abc import Callable, Hashable
from typing import Any

import cupy

from .._jobs import Array
from .eager import Eager
from .numpy_arrays import array_in_bytes


class _CuPy(Eager):
    allocates_for_graphs = False

    def borrow(self, array: Any) -> Any:
        return cupy.from_dlpack(array)

    def describe(self, array: Any) -> Hashable:
        return array.dtype, array.shape, array.strides, array.data.device_id

    def interpret(self, description: Any) -> tuple[Array, int]:
        return array_in_bytes(*description[:3]), description[3]

    def address(self, array: Any) -> int:
        return int(array.data.ptr)

    def maker(self, array: Array, device: int) -> Callable[[], Any]:
        shape, dtype = array.layout.shape, cupy.dtype(array.dtype)

        def make() -> Any:
            if cupy.cuda.runtime.getDevice() == device:
                return cupy.ndarray(shape, dtype)
            with cupy.cuda.Device(device):
                return cupy.ndarray(shape, dtype)

        return make

    def stream(self, device: int) -> int:
        return int(cupy.cuda.get_current_stream(device).ptr)

    def is_capturing(self, device: int) -> bool:
        return bool(cupy.cuda.get_current_stream(device).is_capturing())


CUPY = _CuPy()
