"""Reducers as Python objects. Each only spells a reducer of the C++ library."""

import ast
import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from . import _calls
from ._frameworks import SHORT_CUTS


class Indexed(NamedTuple):
    """The result of `argmin` and `argmax`."""

    value: Any
    index: Any


class MinMax(NamedTuple):
    """The result of `minmax`."""

    min: Any
    max: Any


class Moments(NamedTuple):
    """The result of `moments`. The variance divides by `count`."""

    count: Any
    mean: Any
    variance: Any


RECORDS: dict[str, Any] = {"argmin": Indexed, "argmax": Indexed, "minmax": MinMax, "moments": Moments}


class Reducer:
    """What to compute. Calling it is short for `reduce` with it."""

    def __init__(self, name: str, parts: tuple["Reducer", ...] = (), options: tuple[Any, ...] = ()) -> None:
        self.name = name
        self.parts = parts
        self.options = options
        # A Python literal that says all of it. It keys caches, and stands for the reducer in traced graphs.
        self.text: str = f"({name!r}, [{', '.join([part.text for part in parts])}], {options!r})"
        self.is_single = len(parts) == 0 and name not in RECORDS

    def __call__(
        self, x: Any, axis: "_calls.Axis" = None, *, keepdims: bool = False, out: Any = None, validate: bool = True
    ) -> Any:
        short_cut = SHORT_CUTS.get(type(x))
        if short_cut and (done := short_cut(x, self, axis, keepdims, out, validate)) is not None:
            return done
        return _calls.reduce_lines(x, self, axis, keepdims, out, validate)

    def __repr__(self) -> str:
        if self.name == "operator":
            return f"warpfold.operator({self.options[0]!r})"
        return f"warpfold.fuse({', '.join(map(repr, self.parts))})" if self.parts else f"warpfold.{self.name}"

    def nest(self, arrays: Sequence[Any]) -> Any:
        """The result as the user gets it, from an array for each of its parts."""
        if self.parts:
            return self._take(iter(arrays))
        return arrays[0] if self.is_single else RECORDS[self.name](*arrays)

    def _take(self, arrays: Iterator[Any]) -> Any:
        if self.parts:
            return tuple([part._take(arrays) for part in self.parts])
        if self.is_single:
            return next(arrays)
        record = RECORDS[self.name]
        return record(*[next(arrays) for _ in record._fields])

    def flatten(self, out: Any) -> list[Any]:
        """The inverse of `nest`."""
        if self.is_single:
            return [out[0] if isinstance(out, tuple) and len(out) == 1 else out]
        count = len(self.parts or RECORDS[self.name]._fields)
        if not isinstance(out, (tuple, list)) or len(out) != count:
            raise TypeError(f"warpfold: out must be a tuple of {count} for {self!r}, as its result is")
        if not self.parts:
            return list(out)
        return [array for part, each in zip(self.parts, out, strict=True) for array in part.flatten(each)]

    def leaves(self) -> list["Reducer"]:
        """The reducers in it that are no `fuse`, in the order of their results."""
        return [leaf for part in self.parts for leaf in part.leaves()] if self.parts else [self]


@functools.lru_cache(maxsize=1024)
def parse(text: str) -> Reducer:
    """The reducer that has this `text`."""

    def build(name: str, parts: list[Any], options: tuple[Any, ...]) -> Reducer:
        return Reducer(name, tuple(build(*part) for part in parts), options)

    return build(*ast.literal_eval(text))


def fuse(*reducers: Reducer) -> Reducer:
    """Gives a tuple of each reducer's result, from one pass over the items."""
    if len(reducers) == 0 or not all(isinstance(each, Reducer) for each in reducers):
        raise TypeError("warpfold: fuse takes one reducer or more, such as fuse(warpfold.sum, warpfold.max)")
    return Reducer("fuse", reducers)


def operator(
    body: str, *, identity: float | None = None, dtype: str | None = None, associative: bool = False
) -> Reducer:
    """A reducer from the C++ body of `T operator()(T a, T b)`, which must be associative but need not commute.

    `T` is the type named by `dtype`, or else the items'. `identity` is the result of no items, and is needed by
    segments and by index. With `associative`, you vouch for that law and it is not checked.
    """
    if not isinstance(body, str):
        raise TypeError('warpfold: an operator is C++ text, such as "return a + b;"')
    if dtype is not None and not isinstance(dtype, str):
        raise TypeError('warpfold: the dtype of an operator is a name, such as "float32"')
    if identity is not None and not isinstance(identity, (int, float)):
        raise TypeError("warpfold: the identity of an operator is a Python int or float")
    # As text, since infinity is no Python literal.
    number = None if identity is None else repr(int(identity) if isinstance(identity, int) else float(identity))
    return Reducer("operator", (), (body, number, dtype, bool(associative)))
