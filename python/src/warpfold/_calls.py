"""The public calls. Arrays are of NumPy, PyTorch, CuPy or JAX, or anything else with `__dlpack__`."""

import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ._frameworks import common_framework, framework_of
from ._requests import Request

if TYPE_CHECKING:
    from ._reducers import Reducer

Axis = int | tuple[int, ...] | list[int] | None


def _text_of(reducer: "Reducer") -> str:
    try:
        return reducer.text
    except AttributeError:
        raise TypeError(
            f"warpfold: {reducer!r} is no reducer, as warpfold.sum and warpfold.operator(...) are"
        ) from None


def _integer(number: Any) -> Any:
    """A request keys caches, so it holds no array, which may change. A tracer's symbol stays what it is."""
    if number is None or type(number) is int or type(number).__name__ == "SymInt":
        return number
    if isinstance(number, bool) or str(getattr(number, "dtype", "")).endswith("bool"):
        raise TypeError("warpfold: an axis or a size must be an integer, not a bool")
    return operator.index(number)


def _results(request: Request, reducer: "Reducer", inputs: list[Any], out: Any, validate: bool) -> Any:
    if out is None:
        return reducer.nest(common_framework(inputs).run(request, inputs, (), validate))
    given = reducer.flatten(out)
    common_framework([*inputs, *given]).run(request, inputs, given, validate)
    return reducer.nest(given)


def reduce(
    x: Any, reducer: "Reducer", axis: Axis = None, *, keepdims: bool = False, out: Any = None, validate: bool = True
) -> Any:
    """Reduces `x` along `axis`, which is one axis, several or all. `keepdims` and `out` are as in NumPy.

    A result's items are in row-major order of the reduced axes, and the index of `argmax` counts in that order.
    With `validate=False`, the call neither waits for faults in the data nor checks an operator.
    """
    _text_of(reducer)
    return reducer(x, axis, keepdims=keepdims, out=out, validate=validate)


def reduce_lines(x: Any, reducer: "Reducer", axis: Axis, keepdims: bool, out: Any, validate: bool) -> Any:
    """`reduce`, once no short cut has taken it."""
    axis = tuple(map(_integer, axis)) if isinstance(axis, Sequence) else _integer(axis)
    request = Request("reduce", reducer.text, axis, bool(keepdims))
    if out is None:
        return reducer.nest(framework_of(x).run(request, (x,), (), validate))
    return _results(request, reducer, [x], out, validate)


def reduce_each(arrays: Iterable[Any], reducer: "Reducer", *, out: Any = None, validate: bool = True) -> Any:
    """One result for each of `arrays`, which have one type and any shapes."""
    listed = list(arrays)
    if not listed:
        raise ValueError("warpfold: reduce_each needs at least one array")
    return _results(Request("reduce_each", _text_of(reducer)), reducer, listed, out, validate)


def reduce_segments(x: Any, offsets: Any, reducer: "Reducer", *, out: Any = None, validate: bool = True) -> Any:
    """Result `s` is that of `x[offsets[s]:offsets[s + 1]]` along the first axis."""
    return _results(Request("reduce_segments", _text_of(reducer)), reducer, [x, offsets], out, validate)


def reduce_by_index(
    index: Any, x: Any, reducer: "Reducer", *, size: int | None = None, out: Any = None, validate: bool = True
) -> Any:
    """Result `k` is that of `x[index == k]` along the first axis, for each `k` below `size`, or the length of `out`."""
    text = _text_of(reducer)
    if size is None:
        if out is None:
            raise TypeError("warpfold: reduce_by_index needs the number of results: pass size or out")
        size = len(reducer.flatten(out)[0])
    return _results(Request("reduce_by_index", text, None, False, _integer(size)), reducer, [x, index], out, validate)


def _keyed(call: str, keys: Any, x: Any, reducer: "Reducer", size: int | None, validate: bool) -> tuple[Any, ...]:
    request = Request(call, _text_of(reducer), None, False, _integer(size))
    arrays = common_framework((x, keys)).run(request, (x, keys), (), validate)
    if size is None:
        return arrays[-1], reducer.nest(arrays[:-1])
    return arrays[-2], reducer.nest(arrays[:-2]), arrays[-1]


def reduce_by_key(
    keys: Any, x: Any, reducer: "Reducer", *, size: int | None = None, validate: bool = True
) -> tuple[Any, ...]:
    """The key and the result of each run of equal `keys`. For `size`, see `group_by`."""
    return _keyed("reduce_by_key", keys, x, reducer, size, validate)


def group_by(
    keys: Any, x: Any, reducer: "Reducer", *, size: int | None = None, validate: bool = True
) -> tuple[Any, ...]:
    """The distinct `keys` in ascending order, and the result of each. It waits to learn how many there are.

    With `size` it does not wait, and so can be captured and traced. Both are then of that length, and a third array
    has the true number of groups. What lies past that number is unspecified.
    """
    return _keyed("group_by", keys, x, reducer, size, validate)
