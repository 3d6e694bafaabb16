"""Loads a compiled instance. binding/interface.hpp has the other half."""

import ctypes
import functools
import struct

from ._compiler import compile_instance
from ._errors import failure
from ._source import Instance

ALLOCATE = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int64, ctypes.c_size_t)
DEALLOCATE = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


def setting_and_addresses(arrays: int) -> struct.Struct:
    """Packs device, stream, fault record, validate, allocate, deallocate and owner, and then each array's address."""
    return struct.Struct(f"qQQ?7xQQq{arrays}Q")


class Library:
    def __init__(self, instance: Instance) -> None:
        path = compile_instance(instance)
        self.name = path.stem
        self.functions = ctypes.CDLL(str(path))
        self.run = self.functions.warpfold_run
        self.run.restype = ctypes.c_int64
        self.message = self.functions.warpfold_message
        self.message.restype = ctypes.c_char_p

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
