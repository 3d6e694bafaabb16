"""The folder of compiled calls. A file appears in it whole or not at all, and is built by one process at a time."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path


def digest(*parts: str | bytes) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return total.hexdigest()[:32]


def folder() -> Path:
    """Its files get loaded and run, so nobody else may be able to write there."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "warpfold", "python")
    path = Path(os.environ.get("WARPFOLD_CACHE") or default).absolute()
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = path.stat()
    if status.st_uid not in (os.geteuid(), 0) or status.st_mode & 0o022:
        raise PermissionError(
            f"warpfold: other users can write to the cache {path}. Run chmod go-w on it if it is yours, or set "
            "WARPFOLD_CACHE to a folder that is."
        )
    return path


def built_by_any_tools(content: str) -> Path | None:
    return min(folder().glob(f"{content}-*.so"), default=None)


def fetch(content: str, tools: str, build: Callable[[Path], Path]) -> Path:
    """The library with these two digests. If it is missing, `build` makes it in the empty folder that it is given."""
    library = folder() / f"{content}-{tools}.so"
    if library.exists():
        return library
    # The system releases the lock of a process that is killed, and the next one clears away what that left.
    with library.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if library.exists():
            return library
        leftovers = library.with_suffix(".build")
        shutil.rmtree(leftovers, ignore_errors=True)
        # A killed process's compiler may still be writing, so no two builds have the same folder.
        work = leftovers / os.urandom(8).hex()
        work.mkdir(parents=True)
        try:
            built = build(work)
            with built.open("rb") as file:
                os.fsync(file.fileno())
            built.replace(library)
        finally:
            shutil.rmtree(leftovers, ignore_errors=True)
    return library
