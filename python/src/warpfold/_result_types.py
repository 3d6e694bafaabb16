"""The types of a reducer's results, which outputs are allocated with. A test holds them to the C++ library's."""

from ._dtypes import DTYPES, known
from ._reducers import Reducer

# The kinds of item that a reducer takes, where those are not all the real ones.
_TAKES = {
    **dict.fromkeys(["sum", "product", "mean", "norm", "count", "operator"], "biufc"),
    **dict.fromkeys(["bit_and", "bit_or", "bit_xor"], "biu"),
}


def result_types(reducer: Reducer, item: str) -> list[str]:
    """One for each array of the result."""
    return [each for leaf in reducer.leaves() for each in types_of_leaf(leaf, item)]


def types_of_leaf(reducer: Reducer, item: str) -> list[str]:
    kind, size = DTYPES[item].kind, DTYPES[item].size
    if kind not in _TAKES.get(reducer.name, "biuf"):
        raise TypeError(f"warpfold: {reducer.name} does not take items of {item}")
    is_narrow_float = item == "complex64" or (kind == "f" and size <= 4)
    match reducer.name:
        case "sum" | "product":
            return [{"b": "int64", "i": "int64", "u": "uint64", "c": item}.get(kind, f"float{max(8 * size, 32)}")]
        case "exact_sum":
            if item not in ("float32", "float64"):
                raise TypeError(f"warpfold: exact_sum takes items of float32 or float64, not {item}")
            return [item]
        case "minmax":
            return [item, item]
        case "abs_max":
            return [f"u{item}" if kind == "i" else item]
        case "argmin" | "argmax":
            return [item, "int64"]
        case "all" | "any":
            return ["bool"]
        case "count":
            return ["int64"]
        case "mean":
            return ["complex128" if kind == "c" else "float64"]
        case "norm" | "logsumexp":
            return ["float32" if is_narrow_float else "float64"]
        case "moments":
            return ["int64", "float64", "float64"]
        case "operator":
            return [known(reducer.options[2] or item)]
        case _:
            return [item]
