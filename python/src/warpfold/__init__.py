"""Ordered, reproducible reductions for PyTorch, CuPy, JAX and NumPy: a result depends on its own items alone."""

from ._calls import group_by, reduce, reduce_by_index, reduce_by_key, reduce_each, reduce_segments
from ._errors import CompileError, LawError
from ._faults import check
from ._frameworks import register_torch_operator as _register_torch_operator
from ._precompile import precompile
from ._reducers import Indexed, MinMax, Moments, Reducer, fuse, operator

__version__ = "0.2.0"

# These are made here, so that no other module of the package has Python's own `sum`, `min` and `max` hidden from it.
sum = Reducer("sum")
exact_sum = Reducer("exact_sum")
product = Reducer("product")
min = Reducer("min")
max = Reducer("max")
minmax = Reducer("minmax")
abs_max = Reducer("abs_max")
argmin = Reducer("argmin")
argmax = Reducer("argmax")
all = Reducer("all")
any = Reducer("any")
bit_and = Reducer("bit_and")
bit_or = Reducer("bit_or")
bit_xor = Reducer("bit_xor")
count = Reducer("count")
mean = Reducer("mean")
norm = Reducer("norm")
moments = Reducer("moments")
logsumexp = Reducer("logsumexp")

__all__ = [
    "CompileError", "Indexed", "LawError", "MinMax", "Moments", "Reducer", "abs_max", "all", "any", "argmax", "argmin",
    "bit_and", "bit_or", "bit_xor", "check", "count", "exact_sum", "fuse", "group_by", "logsumexp", "max", "mean",
    "min", "minmax", "moments", "norm", "operator", "precompile", "product", "reduce", "reduce_by_index",
    "reduce_by_key", "reduce_each", "reduce_segments", "sum",
]  # fmt: skip

_register_torch_operator()
