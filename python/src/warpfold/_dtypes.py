"""The types of items, under the names that NumPy, PyTorch and JAX share."""

from typing import NamedTuple


class DType(NamedTuple):
    cpp: str
    kind: str  # As NumPy's: b, i, u, f or c.
    size: int
    header: str = "cstdint"


DTYPES = {
    "bool": DType("bool", "b", 1),
    **{f"int{8 * size}": DType(f"std::int{8 * size}_t", "i", size) for size in (1, 2, 4, 8)},
    **{f"uint{8 * size}": DType(f"std::uint{8 * size}_t", "u", size) for size in (1, 2, 4, 8)},
    "float8_e4m3fn": DType("__nv_fp8_e4m3", "f", 1, "cuda_fp8.h"),
    "float8_e5m2": DType("__nv_fp8_e5m2", "f", 1, "cuda_fp8.h"),
    "float16": DType("__half", "f", 2, "cuda_fp16.h"),
    "bfloat16": DType("__nv_bfloat16", "f", 2, "cuda_bf16.h"),
    "float32": DType("float", "f", 4),
    "float64": DType("double", "f", 8),
    "complex64": DType("cuda::std::complex<float>", "c", 8, "cuda/std/complex"),
    "complex128": DType("cuda::std::complex<double>", "c", 16, "cuda/std/complex"),
}


def known(name: str) -> str:
    if name not in DTYPES:
        raise TypeError(f"warpfold: the type {name} is not supported; these are: {', '.join(DTYPES)}")
    return name


def is_integer(name: str) -> bool:
    return DTYPES[name].kind in "biu"


def can_store(result: str, out: str) -> bool:
    """Whether `out` keeps a result's fraction and imaginary part."""
    rank = {"b": 0, "i": 0, "u": 0, "f": 1, "c": 2}
    return rank[DTYPES[result].kind] <= rank[DTYPES[out].kind]
