"""Loads a compiled instance. binding/interface.hpp and launch.hpp have the other half."""

import ctypes
import functools
import struct
from collections.abc import Callable, Sequence
from typing import NoReturn

from ._compiler import compile_instance
from ._errors import failure
from ._source import Instance

ALLOCATE = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int64, ctypes.c_size_t)
DEALLOCATE = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


# Takes `validate` and the address of each array. Returns the number of groups, if the call counts them.
Launch = Callable[..., int]


class Setting(ctypes.Structure):
    _fields_ = [
        ("device", ctypes.c_int64),
        ("stream", ctypes.c_void_p),
        ("fault_record", ctypes.c_void_p),
        ("validate", ctypes.c_int64),
        ("allocate", ALLOCATE),
        ("deallocate", DEALLOCATE),
        ("owner", ctypes.c_int64),
        ("allocates_for_graphs", ctypes.c_int64),
    ]


class Library:
    def __init__(self, instance: Instance) -> None:
        path = compile_instance(instance)
        self.name = path.stem
        self.functions = ctypes.CDLL(str(path))
        self.run = self.functions.warpfold_run
        self.message = self.functions.warpfold_message
        self.message.restype = ctypes.c_char_p

    def launch(
        self,
        setting: Setting,
        layout: Sequence[int],
        current_stream: Callable[[], int],
        raise_fault: Callable[[], None],
        raise_failure: Callable[[int], NoReturn],
    ) -> Launch:
        """Each call fills in the setting's `stream` and `validate`, and first calls `raise_fault` if there is one."""
        make = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)(("warpfold_make_launch", self.functions))
        words = struct.pack(f"{len(layout)}q", *layout)
        made: Launch = make((bytes(setting), words, current_stream, raise_fault, raise_failure))
        return made

    def failure(self, code: int) -> Exception:
        """The exception of this thread's last call, which returned `code`."""
        return failure(code, self.message().decode(errors="replace"))

    def call(self, name: str, *arguments: object) -> None:
        function = getattr(self.functions, name)
        function.restype = ctypes.c_int64
        if code := function(*arguments):
            raise self.failure(code)


@functools.cache
def load(instance: Instance) -> Library:
    return Library(instance)
