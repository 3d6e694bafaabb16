"""Faults in the data that no call has waited for. Each GPU's kernels leave theirs in a word of pinned memory."""

import ctypes
import threading

from ._library import Library


class FaultRecord:
    def __init__(self, device: int, library: Library) -> None:
        """Any `library` for a GPU will do."""
        self._device = ctypes.c_int64(device)
        self._library = library
        address = ctypes.c_void_p()
        library.call("warpfold_make_record", self._device, ctypes.byref(address))
        self.address = address.value or 0
        self.word = ctypes.c_uint32.from_address(self.address)

    def check(self) -> None:
        # Waiting first also keeps a kernel that is still running from reporting its fault a second time.
        self._library.call("warpfold_synchronize", self._device)
        fault, self.word.value = self.word.value, 0
        if fault:
            describe = self._library.functions.warpfold_describe_fault
            describe.restype = ctypes.c_char_p
            raise ValueError(f"{describe(fault).decode()} (in an earlier call that did not wait)")


_records: dict[int, FaultRecord] = {}
_lock = threading.Lock()


def record_of(device: int, library: Library) -> FaultRecord:
    with _lock:
        if device not in _records:
            _records[device] = FaultRecord(device, library)
        return _records[device]


def check() -> None:
    """Waits for the GPUs in use, and raises `ValueError` for a fault in the data of a call that did not wait."""
    for record in list(_records.values()):
        record.check()
