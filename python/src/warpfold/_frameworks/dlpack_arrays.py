"""Any other array with `__dlpack__`. A framework that we know borrows its memory."""

import importlib.util
import sys
from collections.abc import Sequence
from typing import Any

from .._jobs import Job
from .._requests import Request
from . import torch_framework
from .base import Framework

_DLPACK_CPU = 1


def _borrower(inputs: Sequence[Any], out: Sequence[Any]) -> Framework:
    for each in (*inputs, *out):
        if not hasattr(each, "__dlpack__"):
            raise TypeError(f"warpfold: expected an array with __dlpack__, not {type(each).__name__}")
    name = type(inputs[0]).__name__
    if inputs[0].__dlpack_device__()[0] == _DLPACK_CPU:
        from .numpy_arrays import NUMPY

        return NUMPY
    if out:  # Only NumPy is sure to tell that what it borrows is read-only.
        raise TypeError(f"warpfold: a {name} on a GPU takes no out: convert the arrays to PyTorch's or CuPy's")
    if "torch" not in sys.modules and importlib.util.find_spec("cupy"):
        from .cupy_arrays import CUPY

        return CUPY
    if importlib.util.find_spec("torch"):
        return torch_framework()
    raise TypeError(f"warpfold: a {name} on a GPU needs PyTorch or CuPy, to allocate the results")


class _DLPack(Framework):
    def job_for(self, request: Request, inputs: Sequence[Any], out: Sequence[Any], target: str | None) -> Job:
        known = _borrower(inputs, out)
        return known.job_for(request, list(map(known.borrow, inputs)), list(map(known.borrow, out)), target)

    def run(self, request: Request, inputs: Sequence[Any], out: Sequence[Any], validate: bool) -> Sequence[Any]:
        known = _borrower(inputs, out)
        results = known.run(request, list(map(known.borrow, inputs)), list(map(known.borrow, out)), validate)
        if out or not hasattr(inputs[0], "__array_namespace__"):
            return results
        # The index turns a scalar of NumPy's back into an array.
        return [inputs[0].__array_namespace__().from_dlpack(each[...]) for each in results]


DLPACK = _DLPack()
