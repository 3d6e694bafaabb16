"""One module for each kind of array. None is imported before its framework is in use."""

import sys
from typing import Any

from .base import Framework, ShortCut

_by_type: dict[type, Framework] = {}

# By the exact type of an array, what its framework's `short_cut_for` gave.
SHORT_CUTS: dict[type, ShortCut | None] = {}


def register(kind: type, framework: Framework) -> None:
    _by_type[kind] = framework
    SHORT_CUTS[kind] = framework.short_cut_for(kind)


def framework_of(array: Any) -> Framework:
    framework = _by_type.get(type(array))
    if framework is None:
        framework = _find(array)
        if not framework.is_being_compiled():  # torch.compile cannot follow a change to these tables.
            register(type(array), framework)
    return framework


def _is_from(array: Any, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(array, getattr(sys.modules[module], name))


def _find(array: Any) -> Framework:
    if _is_from(array, "torch", "Tensor"):
        from .torch_calls import TORCH

        return TORCH
    if _is_from(array, "numpy", "ndarray") or _is_from(array, "numpy", "generic"):
        from .numpy_arrays import NUMPY

        return NUMPY
    if _is_from(array, "cupy", "ndarray"):
        from .cupy_arrays import CUPY

        return CUPY
    if _is_from(array, "jax", "Array"):
        from .jax_arrays import JAX

        return JAX
    from .dlpack_arrays import DLPACK

    return DLPACK
