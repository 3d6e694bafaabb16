"""The kinds of array that the tests run on, each with the way from and to NumPy."""

import os

import numpy as np
import pytest

NAMES = ["numpy", "torch_cpu", "jax_cpu", "torch_gpu", "cupy_gpu", "jax_gpu"]


def require_gpu(is_there):
    if not is_there:
        (pytest.fail if os.environ.get("WARPFOLD_REQUIRE_GPU") == "1" else pytest.skip)("no GPU")


def flattened(array):
    """A buffer that holds the items with the same strides, and the position of the first in it."""
    reaches = [
        (extent - 1) * stride // array.itemsize for extent, stride in zip(array.shape, array.strides, strict=True)
    ]
    origin = -sum(reach for reach in reaches if reach < 0)
    buffer = np.zeros(sum(map(abs, reaches)) + 1, array.dtype)
    np.ndarray(array.shape, array.dtype, buffer, origin * array.itemsize, array.strides)[...] = array
    return buffer, origin


class NumPy:
    on_gpu = False
    is_writable = True
    type = (np.ndarray, np.generic)

    def put(self, array):
        """The same items, with the same strides where the framework has those."""
        return np.asarray(array)

    def get(self, array):
        assert isinstance(array, self.type)
        return np.asarray(array)


class Torch(NumPy):
    def __init__(self, on_gpu):
        self.torch = pytest.importorskip("torch")
        require_gpu(not on_gpu or self.torch.cuda.is_available())
        self.on_gpu = on_gpu
        self.device = "cuda" if on_gpu else "cpu"

    def put(self, array):
        array = np.asarray(array)
        if array.size == 0 or min(array.strides, default=0) < 0:
            return self.torch.from_numpy(array.copy()).to(self.device)
        strides = [stride // array.itemsize for stride in array.strides]
        return self.torch.from_numpy(flattened(array)[0]).to(self.device).as_strided(array.shape, strides)

    def get(self, array):
        assert array.device.type == self.device
        return array.detach().cpu().numpy()


class CuPy(NumPy):
    on_gpu = True

    def __init__(self):
        self.cupy = pytest.importorskip("cupy")
        require_gpu(self.cupy.cuda.is_available())

    def put(self, array):
        array = np.asarray(array)
        if array.size == 0:
            return self.cupy.asarray(array)
        buffer, origin = flattened(array)
        first = self.cupy.asarray(buffer).data + origin * array.itemsize
        return self.cupy.ndarray(array.shape, array.dtype, first, array.strides)

    def get(self, array):
        return self.cupy.ndarray.get(array)


class Jax(NumPy):
    is_writable = False

    def __init__(self, on_gpu):
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        self.jax = pytest.importorskip("jax")
        self.jax.config.update("jax_enable_x64", True)
        require_gpu(not on_gpu or self.jax.default_backend() == "gpu")
        self.on_gpu = on_gpu
        self.device = self.jax.devices("gpu" if on_gpu else "cpu")[0]
        self.type = self.jax.Array

    def put(self, array):
        return self.jax.device_put(np.array(array, order="C"), self.device)


def make(name):
    framework, _, place = name.partition("_")
    if framework in ("torch", "jax"):
        return (Torch if framework == "torch" else Jax)(place == "gpu")
    return CuPy() if framework == "cupy" else NumPy()
