"""Frameworks whose arrays have an address: a call allocates its outputs, and is enqueued at once."""

import functools
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, NoReturn

from .._faults import record_of
from .._jobs import Array, Job, make_job
from .._layouts import contiguous
from .._library import ALLOCATE, DEALLOCATE, Launch, Setting, load
from .._requests import Request
from .._source import HOST
from .._toolchain import architecture_of
from .base import Framework

CPU = -1  # As a device.


class Prepared(NamedTuple):
    """All that calls on arrays of the same descriptions have in common."""

    launch: Launch
    makers: list[Callable[[], Any]]  # Each allocates an output.
    reaches: list[tuple[int, int]]  # Of the inputs and `out`. Empty if the library sees every overlap of the two.


class Eager(Framework):
    # Whether scratch that is allocated in a capture stays reserved for the graph. If not, the library provides it.
    allocates_for_graphs = True

    def __init__(self) -> None:
        self.prepared = functools.lru_cache(maxsize=4096)(self._prepare)
        self._scratch: dict[int, Any] = {}
        self._thread = threading.local()
        self._callbacks = ALLOCATE(self._allocate), DEALLOCATE(self._scratch.pop)

    def describe(self, array: Any) -> Hashable:
        """The array's type, layout and device, as cheaply as they can be had."""
        raise NotImplementedError

    def interpret(self, description: Any) -> tuple[Array, int]:
        """The array and the device of a description."""
        raise NotImplementedError

    def address(self, array: Any) -> int:
        raise NotImplementedError

    def maker(self, array: Array, device: int) -> Callable[[], Any]:
        """A function that allocates such a contiguous array."""
        raise NotImplementedError

    def head(self, array: Any, count: int) -> Any:
        """A copy of the first items, which lets go of the memory of the rest."""
        return array[:count].copy()

    def stream(self, device: int) -> int:
        return 0

    def is_capturing(self, device: int) -> bool:
        return False

    def job_for(self, request: Request, inputs: Sequence[Any], out: Sequence[Any], target: str | None) -> Job:
        return self._job(request, len(inputs), [self.describe(each) for each in (*inputs, *out)], target)[0]

    def run(self, request: Request, inputs: Sequence[Any], out: Sequence[Any], validate: bool) -> Sequence[Any]:
        launch, makers, reaches = self.prepared(request, len(inputs), *map(self.describe, (*inputs, *out)))
        if reaches and self._may_overlap(inputs, out, reaches):
            results = self.run(request, inputs, [make() for make in makers], validate)
            for each, result in zip(out, results, strict=True):
                each[...] = result
            return out
        outputs = out or [make() for make in makers]
        groups = launch(validate, *map(self.address, inputs), *map(self.address, outputs))
        return [self.head(each, groups) for each in outputs] if request.counts_groups else outputs

    def _may_overlap(self, inputs: Sequence[Any], out: Sequence[Any], reaches: list[tuple[int, int]]) -> bool:
        spans = [
            [self.address(each) + place * each.itemsize for place in reach]
            for each, reach in zip((*inputs, *out), reaches, strict=True)
        ]
        return any(max(a[0], b[0]) < min(a[1], b[1]) for a in spans[: len(inputs)] for b in spans[len(inputs) :])

    def _job(self, request: Request, count: int, descriptions: Sequence[Any], target: str | None) -> tuple[Job, int]:
        arrays, devices = zip(*map(self.interpret, descriptions), strict=True)
        if len(set(devices)) > 1:
            names = ["the CPU" if each == CPU else f"GPU {each}" for each in sorted(set(devices))]
            raise ValueError(f"warpfold: a call's arrays must be on one device, but are on {' and '.join(names)}")
        target = target or (HOST if devices[0] == CPU else architecture_of(devices[0]))
        return make_job(request, arrays[:count], arrays[count:], target), devices[0]

    def _prepare(self, request: Request, count: int, *descriptions: Any) -> Prepared:
        """The first `count` descriptions are those of the inputs."""
        job, device = self._job(request, count, descriptions, None)
        makers = [self.maker(Array(each.dtype, contiguous(each.layout.shape)), device) for each in job.outputs]
        layouts = [self.interpret(each)[0].layout for each in descriptions]
        # Except in `reduce`, an array with strides may reach the library as an iterator, whose memory it cannot see.
        is_seen = request.call == "reduce" or len(layouts) == count or all(each.is_contiguous for each in layouts)
        return Prepared(self._launch_of(job, device), makers, [] if is_seen else [each.reach for each in layouts])

    def _launch_of(self, job: Job, device: int) -> Launch:
        library = load(job.instance)
        record = None if device == CPU else record_of(device, library)

        def raise_fault() -> None:
            if record and not self.is_capturing(device):
                record.check()

        def raise_failure(code: int) -> NoReturn:
            raise self._thread.__dict__.pop("error", None) or library.failure(code)

        setting = Setting(device, 0, record and record.address, 0, *self._callbacks, device, self.allocates_for_graphs)
        return library.launch(setting, job.words, functools.partial(self.stream, device), raise_fault, raise_failure)

    def _allocate(self, device: int, size: int) -> int:
        """Scratch from the framework, whose allocator frees in the order of the stream."""
        try:
            memory = self.maker(Array("uint8", contiguous([size])), device)()
        except BaseException as error:  # It cannot pass through C++, so `raise_failure` raises it.
            self._thread.error = error
            return 0
        address = self.address(memory)
        self._scratch[address] = memory
        return address
