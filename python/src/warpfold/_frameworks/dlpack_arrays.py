"""Any other array with `__dlpack__`. A framework that we know borrows its memory."""

import importlib.util
import sys
from collections.abc import Sequence
from typing import Any

from .._jobs import Job
from .._requests import Request
from .base import Framework, require_dlpack

_DLPACK_CPU = 1


def _borrower(array: Any) -> Framework:
    if require_dlpack(array).__dlpack_device__()[0] == _DLPACK_CPU:
        from .numpy_arrays import NUMPY

        return NUMPY
    if "torch" not in sys.modules and importlib.util.find_spec("cupy"):
        from .cupy_arrays import CUPY

        return CUPY
    if importlib.util.find_spec("torch"):
        from .torch_calls import TORCH

        return TORCH
    raise TypeError(f"warpfold: a {type(array).__name__} on a GPU needs PyTorch or CuPy, to allocate the results")


class _DLPack(Framework):
    def adopt(self, array: Any) -> Any:
        return array

    def job_for(self, request: Request, inputs: Sequence[Any], out: Sequence[Any], target: str | None) -> Job:
        known = _borrower(inputs[0])
        return known.job_for(request, list(map(known.adopt, inputs)), list(map(known.adopt, out)), target)

    def run(self, request: Request, inputs: Sequence[Any], out: Sequence[Any], validate: bool) -> Sequence[Any]:
        known = _borrower(inputs[0])
        results = known.run(request, list(map(known.adopt, inputs)), list(map(known.adopt, out)), validate)
        if out or not hasattr(inputs[0], "__array_namespace__"):
            return results
        # The index turns a scalar of NumPy's back into an array.
        return [inputs[0].__array_namespace__().from_dlpack(each[...]) for each in results]


DLPACK = _DLPack()
