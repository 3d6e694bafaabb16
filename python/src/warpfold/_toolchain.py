"""Finds the compilers and the GPU's architecture."""

import ctypes
import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

from ._errors import CompileError

_NO_NVCC = (
    "warpfold: no nvcc was found, and calls are compiled with it or its headers. Install warpfold with its nvcc extra, "
    "or run: pip install 'cuda-toolkit[nvcc,cccl,cudart,crt,nvvm]==13.0.2'. Or set CUDA_HOME to a CUDA Toolkit."
)


def nvcc() -> Path:
    """The one in CUDA_HOME, if that is set. Else the first of NVIDIA's wheel, the PATH and the usual place."""
    if home := os.environ.get("CUDA_HOME"):
        places = [Path(home, "bin")]
    else:
        wheels = [Path(folder, "nvidia", "cu13", "bin") for folder in sys.path if os.path.isabs(folder)]
        places = [*wheels, *map(Path, os.get_exec_path()), Path("/usr/local/cuda/bin")]
    found = shutil.which("nvcc", path=os.pathsep.join(map(str, places)))
    if found is None:
        raise CompileError(_NO_NVCC + (f" It is now {home}, which has no bin/nvcc." if home else ""))
    return Path(found).resolve()


def cxx() -> Path:
    names = [os.environ["CXX"]] if os.environ.get("CXX") else ["g++", "c++"]
    for name in names:
        if found := shutil.which(name):
            return Path(found).absolute()
    raise CompileError(
        f"warpfold: no C++ compiler was found as {' or '.join(names)}. Install one (on Debian or Ubuntu: "
        "apt install g++), or set CXX to its path."
    )


def toolkit_folders(*names: str) -> list[Path]:
    """Those that exist. Conda keeps them under targets/."""
    root = nvcc().parent.parent
    bases = [root, *sorted(root.glob(f"targets/{os.uname().machine}-*"))]
    return [base / name for base in bases for name in names if (base / name).is_dir()]


@functools.cache
def version_of(program: Path) -> str:
    try:
        return subprocess.run([program, "--version"], capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise CompileError(f"warpfold: {program} does not run: {error}") from None


@functools.cache
def architecture_of(device: int) -> str:
    driver = ctypes.CDLL("libcuda.so.1")
    handle, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    code = (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(handle), device)
        or driver.cuDeviceGetAttribute(ctypes.byref(major), 75, handle)  # COMPUTE_CAPABILITY_MAJOR
        or driver.cuDeviceGetAttribute(ctypes.byref(minor), 76, handle)  # COMPUTE_CAPABILITY_MINOR
    )
    if code:
        raise RuntimeError(f"warpfold: asking for the architecture of GPU {device} failed with CUDA error {code}")
    return f"sm_{major.value}{minor.value}"
