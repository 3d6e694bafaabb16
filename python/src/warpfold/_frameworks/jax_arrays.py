"""JAX's arrays. A call is a custom call of XLA, so it is the same under `jax.jit` and outside it."""

import ctypes
import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import jaxlib
import numpy as np

from .._compiler import compile_xla_bridge
from .._errors import failure
from .._faults import FaultRecord, record_of
from .._jobs import Array, Job, make_job
from .._layouts import contiguous
from .._library import load
from .._reducers import parse
from .._requests import Request
from .._source import HOST, Instance, operators_in
from .._toolchain import architecture_of
from .base import Framework


@functools.cache
def _bridge() -> ctypes.CDLL:
    bridge = ctypes.CDLL(str(compile_xla_bridge(Path(jax.ffi.include_dir()), jaxlib.__version__)))
    jax.ffi.register_ffi_target("warpfold", jax.ffi.pycapsule(bridge.warpfold_xla_host), platform="cpu")
    jax.ffi.register_ffi_target("warpfold", jax.ffi.pycapsule(bridge.warpfold_xla_gpu), platform="CUDA")
    return bridge


@functools.cache
def _registered(instance: Instance, device: int) -> tuple[str, FaultRecord | None]:
    """The name under which XLA finds the instance."""
    library = load(instance)
    record = None if instance.target == HOST else record_of(device, library)
    address = ctypes.c_void_p(record.address if record else None)
    _bridge().warpfold_xla_add(library.name.encode(), library.run, library.message, address)
    return library.name, record


def _is_traced(array: Any) -> bool:
    return isinstance(array, jax.core.Tracer)


def _device_of(arrays: Sequence[Any]) -> Any:
    """A tracer has no device, so the default one stands in."""
    if not any(map(_is_traced, arrays)):
        return min(arrays[0].devices(), key=lambda device: device.id)
    default = jax.config.jax_default_device
    return jax.local_devices(backend=default)[0] if default is None or isinstance(default, str) else default


def _stored_as(dtype: str) -> str:
    return str(jax.dtypes.canonicalize_dtype(dtype))


@functools.lru_cache(maxsize=4096)
def _job(request: Request, target: str, widest: str, *inputs: tuple[Any, tuple[int, ...]]) -> Job:
    """`widest` only keeps the jobs of JAX's 32-bit and 64-bit modes apart."""
    return make_job(request, [Array(str(dtype), contiguous(shape)) for dtype, shape in inputs], (), target, _stored_as)


class _Jax(Framework):
    def job_for(self, request: Request, inputs: Sequence[Any], out: Sequence[Any], target: str | None) -> Job:
        if out:
            raise TypeError("warpfold: JAX's arrays cannot be written to, so there is no out")
        if request.counts_groups:
            if any(map(_is_traced, inputs)):
                raise TypeError(f"warpfold: when it is traced, {request.call} needs a size")
            request = request._replace(size=inputs[0].size)
        device = _device_of(inputs)
        target = target or (HOST if device.platform == "cpu" else architecture_of(device.local_hardware_id))
        return _job(request, target, _stored_as("int64"), *[(each.dtype, each.shape) for each in inputs])

    def run(self, request: Request, inputs: Sequence[Any], out: Sequence[Any], validate: bool) -> Sequence[Any]:
        job = self.job_for(request, inputs, out, None)
        name, record = _registered(job.instance, _device_of(inputs).local_hardware_id)
        is_traced = any(map(_is_traced, inputs))
        if record and record.word.value and not is_traced:
            record.check()
        may_raise = job.instance.may_fault or bool(operators_in(parse(request.reducer)))
        waits = bool(validate) and may_raise and not is_traced
        shapes = [jax.ShapeDtypeStruct(each.layout.shape, each.dtype) for each in job.outputs]
        call = jax.ffi.ffi_call("warpfold", shapes, vmap_method="sequential")
        try:
            outputs: Sequence[Any] = call(*inputs, name=name, layout=np.array(job.words, np.int64), validate=waits)
            if waits:
                jax.block_until_ready(outputs)
        except (jax.errors.JaxRuntimeError, ValueError) as error:
            if found := re.search(r"\[(-\d)\] (warpfold: .*)", str(error), re.DOTALL):
                raise failure(int(found[1]), found[2]) from None
            raise
        if request.counts_groups:
            count = int(outputs[-1])
            return [each[:count] for each in outputs[:-1]]
        return outputs


JAX = _Jax()
