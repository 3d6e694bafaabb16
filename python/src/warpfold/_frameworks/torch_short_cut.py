"""Tells when a call on tensors may pass PyTorch's dispatcher by, and makes such a `reduce` as cheap as `torch.sum`."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from .._library import Launch
from .._reducers import Reducer
from .._requests import Request
from .torch_tensors import TENSORS

PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)
# torch.compile's check that tensors have the classes, types, layouts, devices and flags of those that it was made with,
# and meet the same transforms and TorchScript or pre-dispatch tracing. One call is quicker than reading any three.
Guards: Any = getattr(torch._C._dynamo.guards, "TensorGuards", None)

_MAX_PRECEDENTS = 16  # They are searched one by one.
_is_compiling = torch.compiler.is_dynamo_compiling
_modes = torch._C._len_torch_dispatch_stack
_has_transforms = torch._C._are_functorch_transforms_active
_is_jit_tracing = torch._C._is_tracing
_increment_version = torch._C._increment_version
_is_included = torch._C._dispatch_tls_is_dispatch_key_included
_PRE_DISPATCH = torch._C.DispatchKey.PreDispatch


def is_watched() -> object:
    """Whether a tracer or a transform has to see the call."""
    return (
        _is_compiling()
        or _modes()
        or _has_transforms()
        or _is_jit_tracing()
        or _is_included(_PRE_DISPATCH)
        or forward_ad._current_level >= 0
    )


def is_dense(x: Any) -> bool:
    return x.layout == torch.strided and not x.is_nested


def is_plain(x: Any) -> bool:
    """Whether `x` is a tensor whose items are those at its address."""
    return type(x) in PLAIN_TYPES and is_dense(x) and not (x.is_conj() or x.is_neg() or x.is_meta or x._is_zerotensor())


def is_only_memory(x: Any) -> bool:
    return is_plain(x) and not (x.requires_grad and torch.is_grad_enabled())


# Of an earlier call: its guards, whether any of its tensors required a gradient, its launch, and its outputs' makers.
_Precedent = tuple[Callable[..., bool], bool, Launch, list[Callable[[], Any]]]


@functools.lru_cache(maxsize=4096)
def _precedents(reducer: str, axis: Any, keepdims: bool, items: int, has_no_out: bool) -> list[_Precedent]:
    """The list that calls with these arguments share, the latest first."""
    return []


def _make_precedent(request: Request, tensors: Sequence[Any]) -> _Precedent:
    launch, makers, _ = TENSORS.prepared(request, 1, *map(TENSORS.describe, tensors))
    guards = Guards(*tensors, dynamic_dims_sizes=None, dynamic_dims_strides=None)
    return guards.check, any(each.requires_grad for each in tensors), launch, makers


def short_cut(x: Any, reducer: Reducer, axis: Any, keepdims: bool, out: Any, validate: bool) -> Any:
    # These are the parts of `is_watched` that guards do not see.
    if _is_compiling() or _modes() or forward_ad._current_level >= 0:
        return None
    # Only plain values may key the precedents: an array can change, and 1.0 and True would pass for 1.
    if type(axis) is tuple:
        for each in axis:
            if type(each) is not int:
                return None
    elif axis is not None and type(axis) is not int:
        return None
    if type(keepdims) is not bool:
        return None
    # Guards end the process if they meet a nested tensor. They tell every other layout apart.
    if x.is_nested or (out is not None and (type(out) not in PLAIN_TYPES or out.is_nested)):
        return None
    tensors = (x,) if out is None else (x, out)
    precedents = _precedents(reducer.text, axis, keepdims, x.numel(), out is None)
    for precedent in precedents:
        if precedent[0](*tensors):
            break
    else:
        if is_watched() or not all(map(is_only_memory, tensors)) or not (out is None or reducer.is_single):
            return None
        precedent = _make_precedent(Request("reduce", reducer.text, axis, keepdims), tensors)
        precedents[:] = precedent, *precedents[: _MAX_PRECEDENTS - 1]

    _, requires_grad, launch, makers = precedent
    if requires_grad and torch.is_grad_enabled():
        return None
    if out is not None:
        _increment_version((out,))
    elif reducer.is_single:
        out = makers[0]()
    else:
        results = [make() for make in makers]
        launch(validate, x.data_ptr(), *map(TENSORS.address, results))
        return reducer.nest(results)
    launch(validate, x.data_ptr(), out.data_ptr())
    return out
