"""One module for each kind of array. None is imported before its framework is in use."""

import sys
from collections.abc import Sequence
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


def common_framework(arrays: Sequence[Any]) -> Framework:
    """Frameworks are not mixed: a borrowed array loses its gradient, its mask, its lazy sign or its protection."""
    framework = framework_of(arrays[0])
    for each in arrays[1:]:
        if type(each) is not type(arrays[0]) and framework_of(each) is not framework:
            names = f"{_name_of(arrays[0])} and {_name_of(each)}"
            raise TypeError(f"warpfold: a call's arrays must all be of one framework, but are {names}: convert one")
    return framework


def torch_framework() -> Framework:
    from .torch_release import require_supported

    require_supported()
    from .torch_calls import TORCH

    return TORCH


def register_torch_operator() -> None:
    """If PyTorch is loaded, an exported program may need the operator before any call does."""
    if torch := sys.modules.get("torch"):
        from .torch_release import IS_SUPPORTED

        if IS_SUPPORTED:
            register(torch.Tensor, torch_framework())


def _name_of(array: Any) -> str:
    return f"{type(array).__module__.partition('.')[0]}.{type(array).__name__}"


def _is_from(array: Any, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(array, getattr(sys.modules[module], name))


def _find(array: Any) -> Framework:
    if _is_from(array, "torch", "Tensor"):
        return torch_framework()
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
