"""Sends a call on tensors the cheapest way that autograd and the tracers allow."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from .._jobs import Job
from .._requests import Request
from .base import Framework, ShortCut
from .eager import Launch
from .torch_operator import EagerCall, call_operator
from .torch_tensors import TENSORS

_is_compiling = torch.compiler.is_dynamo_compiling
_modes = torch._C._len_torch_dispatch_stack
_has_transforms = torch._C._are_functorch_transforms_active
_is_jit_tracing = torch._C._is_tracing
_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)


def _is_watched() -> object:
    """Whether a tracer or a transform has to see the call. If not, the dispatcher's microseconds may be saved."""
    return _is_compiling() or _modes() or _has_transforms() or _is_jit_tracing() or forward_ad._current_level >= 0


def _is_plain(x: Any) -> bool:
    """Whether `x` is a tensor whose items are those at its address."""
    return type(x) in _PLAIN_TYPES and not (x.is_conj() or x.is_neg() or x.is_meta)


def _is_only_memory(x: Any) -> bool:
    return _is_plain(x) and not (x.requires_grad and torch.is_grad_enabled())


@functools.lru_cache(maxsize=4096)
def _prepared(reducer: str, axis: Any, keepdims: bool, out: Any, *x: Any) -> tuple[Launch, Callable[[], Any]]:
    launch, (make,) = TENSORS.prepare(Request("reduce", reducer, axis, keepdims), 1, x, *([out] if out else []))
    return launch, make


def _short_cut(x: Any, reducer: str, axis: Any, keepdims: bool, out: Any, validate: bool) -> Any:
    """It has `torch.sum`'s host time to match, so it spells out `_is_only_memory` and `describe` for `x`."""
    if _is_watched() or x.is_neg() or x.is_conj() or x.is_meta or type(axis) is list:
        return None
    if x.requires_grad and torch.is_grad_enabled():
        return None
    if out is None:
        launch, make = _prepared(reducer, axis, keepdims, None, x.dtype, x.shape, x.stride(), x.device)
        out = make()
    elif _is_only_memory(out):
        launch, _ = _prepared(reducer, axis, keepdims, TENSORS.describe(out), x.dtype, x.shape, x.stride(), x.device)
        torch.autograd.graph.increment_version((out,))
    else:
        return None
    launch(validate, x.data_ptr(), out.data_ptr())
    return out


class _Torch(Framework):
    def adopt(self, array: Any) -> Any:
        return array if isinstance(array, torch.Tensor) else TENSORS.adopt(array)

    def job_for(self, request: Request, inputs: Sequence[Any], out: Sequence[Any], target: str | None) -> Job:
        return TENSORS.job_for(request, inputs, out, target)

    def short_cut_for(self, kind: type) -> ShortCut | None:
        return _short_cut if kind in _PLAIN_TYPES else None

    def is_being_compiled(self) -> bool:
        return bool(_is_compiling())

    def run(self, request: Request, inputs: Sequence[Any], out: Sequence[Any], validate: bool) -> Sequence[Any]:
        if _is_watched() or not all(map(_is_plain, inputs)):
            if forward_ad._current_level >= 0 and any(forward_ad.unpack_dual(x).tangent is not None for x in inputs):
                raise NotImplementedError("warpfold: forward-mode differentiation is not supported")
            results = call_operator(request, inputs, bool(validate) and not torch.compiler.is_compiling())
        elif all(map(_is_only_memory, (*inputs, *out))):
            if out:
                torch.autograd.graph.increment_version(out)
            return TENSORS.run(request, inputs, out, validate)
        else:
            results = EagerCall.apply(request, validate, *inputs)
        for each, result in zip(out, results, strict=False):
            _store(each, result)
        return results


def _store(out: torch.Tensor, result: torch.Tensor) -> None:
    """By a copy, which autograd and the tracers can follow."""
    if out.shape != result.shape:
        raise ValueError(f"warpfold: out has the shape {tuple(out.shape)}, but the result has {tuple(result.shape)}")
    # A copy would wrap an integer that does not fit, where a call reports it.
    if out.dtype != result.dtype and not (out.is_complex() or (out.is_floating_point() and not result.is_complex())):
        raise TypeError(f"warpfold: under autograd or a tracer, {result.dtype} cannot go to an out of {out.dtype}")
    out.copy_(result)


TORCH = _Torch()
