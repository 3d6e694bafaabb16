"""Sends a call on tensors the cheapest way that autograd and the tracers allow."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from .._jobs import Job
from .._requests import Request
from .base import Framework, ShortCut
from .torch_operator import EagerCall, call_operator
from .torch_short_cut import PLAIN_TYPES, Guards, is_only_memory, is_plain, is_watched, short_cut
from .torch_tensors import TENSORS


class _Torch(Framework):
    def adopt(self, array: Any) -> Any:
        return array if isinstance(array, torch.Tensor) else TENSORS.adopt(array)

    def job_for(self, request: Request, inputs: Sequence[Any], out: Sequence[Any], target: str | None) -> Job:
        return TENSORS.job_for(request, inputs, out, target)

    def short_cut_for(self, kind: type) -> ShortCut | None:
        return short_cut if Guards and kind in PLAIN_TYPES else None

    def is_being_compiled(self) -> bool:
        return bool(torch.compiler.is_dynamo_compiling())

    def run(self, request: Request, inputs: Sequence[Any], out: Sequence[Any], validate: bool) -> Sequence[Any]:
        if is_watched() or not all(map(is_plain, inputs)):
            if forward_ad._current_level >= 0 and any(forward_ad.unpack_dual(x).tangent is not None for x in inputs):
                raise NotImplementedError("warpfold: forward-mode differentiation is not supported")
            results = call_operator(request, inputs, bool(validate) and not torch.compiler.is_compiling())
        elif all(map(is_only_memory, (*inputs, *out))):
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
