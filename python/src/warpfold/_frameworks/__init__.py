"""One module for each kind of array. None is imported before its framework is in use."""

import sys
from collections.abc import Callable
from typing import Any

from .base import Framework

_by_type: dict[type, Framework] = {}

# By the exact type of `x`, a quicker way for `reduce` with one array of results. It takes `x`, the reducer's text,
# `axis`, `keepdims`, `out` and `validate`, and returns None where it does not apply.
SHORT_CUTS: dict[type, Callable[..., Any]] = {}


def register(kind: type, framework: Framework) -> None:
    _by_type[kind] = framework


def framework_of(array: Any) -> Framework:
    kind = type(array)
    if kind not in _by_type:
        _by_type[kind] = _find(array)
    return _by_type[kind]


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
