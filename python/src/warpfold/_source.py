"""Spells the C++ of one instance: a call of the library with its types and ranks fixed."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from ._dtypes import DTYPES, is_integer
from ._reducers import Reducer, parse
from ._result_types import types_of_leaf

HOST = "host"
OPERATOR_FILE = "operator"  # What the compiler's messages call the text of an operator, with a number after it.


class Instance(NamedTuple):
    """All that is fixed when a call is compiled. A rank of 0 stands for contiguous items."""

    target: str  # HOST, or an architecture such as sm_90.
    call: str
    reducer: str
    item: str
    results: tuple[str, ...]
    may_fault: bool
    rank: int = 0
    axes: int = 0  # How many are reduced: the last ones.
    out_rank: int = 0
    label: str = "int64"  # The type of the offsets, index or keys.
    label_rank: int = 0
    count_type: str = ""  # By key, if the number of groups is stored and not returned.

    def __str__(self) -> str:
        return f"{self.call} with {parse(self.reducer)!r} of {self.item} for {self.target}"


def operators_in(reducer: Reducer) -> list[Reducer]:
    return [leaf for leaf in reducer.leaves() if leaf.name == "operator"]


def _literal(number: str, dtype: str) -> str:
    value = float(number)
    if is_integer(dtype):
        bits, is_signed = 1 if dtype == "bool" else 8 * DTYPES[dtype].size, DTYPES[dtype].kind == "i"
        lowest = -(2 ** (bits - 1)) if is_signed else 0
        whole = int(number) if number.lstrip("-").isdigit() else value
        if not lowest <= whole < lowest + 2**bits or whole != int(whole):
            raise ValueError(f"warpfold: the identity {number} is no value of {dtype}")
        return f"static_cast<T>({int(whole) % 2**64}ULL)"
    if math.isfinite(value):
        return f"wf::python::converted<T>({value.hex()})"
    special = "quiet_NaN" if math.isnan(value) else "infinity"
    return f"wf::python::converted<T>({'-' * (value < 0)}cuda::std::numeric_limits<double>::{special}())"


def _operator_struct(number: int, reducer: Reducer, item: str) -> str:
    body, identity, _, _ = reducer.options
    (dtype,) = types_of_leaf(reducer, item)
    empty = f"WARPFOLD_HOST_DEVICE T identity() const {{ return {_literal(identity, dtype)}; }}" if identity else ""
    return f"""
struct operator{number} {{
  using T = {DTYPES[dtype].cpp};
  WARPFOLD_HOST_DEVICE T lift({DTYPES[item].cpp} item) const {{ return wf::python::converted<T>(item); }}
  {empty}
  WARPFOLD_HOST_DEVICE T operator()(T a, T b) const {{
#line 1 "{OPERATOR_FILE}{number}"
{body}
  }}
#line 1 "generated"
}};
"""


def spell_reducer(reducer: Reducer, numbers: Iterator[int]) -> str:
    if reducer.parts:
        return f"wf::fuse({', '.join(spell_reducer(part, numbers) for part in reducer.parts)})"
    if reducer.name == "operator":
        made = f"operator{next(numbers)}{{}}"
        return f"wf::associative({made})" if reducer.options[3] else made
    if reducer.name == "moments":
        return "wf::finished(wf::moments{}, wf::python::count_mean_variance{})"
    return f"wf::{reducer.name}{{}}"


def _zipped(outputs: str | tuple[object, ...]) -> str:
    if isinstance(outputs, str):
        return outputs
    return f"wf::zip({', '.join(_zipped(each) for each in outputs)})"  # type: ignore[arg-type]


def _statements(instance: Instance, reducer: Reducer) -> str:
    """The body of `run`, in which `given` has the arrays."""
    call, count = instance.call, len(instance.results)
    side, tail = ("host", "reducer()") if instance.target == HOST else ("device", "reducer(), ctx")
    form = {"reduce_each": "as_range", "reduce_axes": "as_view_or_range"}.get(call, "as_rows_or_range")
    outputs = [
        f"{form}<{DTYPES[dtype].cpp}, {instance.out_rank}>(given.output({i}))"
        for i, dtype in enumerate(instance.results)
    ]
    out = _zipped(reducer.nest(outputs))
    values = f"{form}<const item, {instance.rank}>(given.input(0))"
    label = DTYPES[instance.label].cpp
    labels = f"as_range<const {label}, {instance.label_rank}>(given.input(1))"
    match call:
        case "reduce_into":
            arguments = f"{values}, {out}.begin()"
        case "reduce_axes":
            axes = ", ".join(map(str, range(instance.rank - instance.axes, instance.rank)))
            arguments = f"{values}, {{{axes}}}, {out}"
        case "reduce_each":
            return f"""std::vector<decltype(items({{}}))> ranges;
    for (std::int64_t i = 0; i < given.input_count(); ++i) ranges.push_back(items(given.input(i)));
    wf::{side}::reduce_each(ranges, {out}, {tail});
    return 0;"""
        case "reduce_segments":
            arguments = f"{values}, {labels}, {out}"
        case "reduce_by_index":
            arguments = f"{labels}, {values}, {out}"
        case _:
            arguments = f"{labels}, items(given.input(0)), as_range<{label}, 0>(given.output({count})), {out}"
            if not instance.count_type:
                return f"return wf::{side}::{call}({arguments}, {tail});"
            total = f"static_cast<{DTYPES[instance.count_type].cpp}*>(given.output({count + 1}).data)"
            if side == "host":
                twin = f"[](const auto&... all) {{ return wf::host::{call}(all...); }}"
                return f"call_into({twin}, {arguments}, {total}, {tail});\n    return 0;"
            call, arguments = f"{call}_into", f"{arguments}, {total}"
    return f"wf::{side}::{call}({arguments}, {tail});\n    return 0;"


def source_of(instance: Instance) -> str:
    reducer = parse(instance.reducer)
    operators = operators_in(reducer)
    on_host = instance.target == HOST
    dtypes = [instance.item, instance.label, *instance.results]
    dtypes += [dtype for each in operators for dtype in types_of_leaf(each, instance.item)]
    header = "reduce" if instance.call == "reduce_into" else instance.call
    headers = sorted({DTYPES[dtype].header for dtype in dtypes} | {"cmath", "vector"})
    if on_host:
        headers += [f"warpfold/host/{header}.hpp", "binding/host.hpp"]
    else:
        headers += [f"warpfold/device/{header}.cuh", "binding/device.cuh"]
        headers += ["warpfold/sort.cuh"] if instance.call in ("reduce_by_index", "group_by") else []
    includes = "\n".join(f"#include <{each}>" for each in [*headers, "binding/launch.hpp"])
    return f"""{includes}

namespace wf = warpfold;

namespace {{
using namespace wf::python;
{"".join(_operator_struct(i, each, instance.item) for i, each in enumerate(operators))}
struct call {{
  using item = {DTYPES[instance.item].cpp};
  static constexpr bool may_fault = {str(instance.may_fault).lower()};

  static auto reducer() {{ return {spell_reducer(reducer, itertools.count())}; }}
  static auto items(const array& values) {{ return as_range<const item, {instance.rank}>(values); }}
  static std::int64_t value_arrays(const arguments& given) {{
    return {"given.input_count()" if instance.call == "reduce_each" else 1};
  }}
  static std::int64_t run(const arguments& given{"" if on_host else ", const wf::context& ctx"}) {{
    {_statements(instance, reducer)}
  }}
}};
}}  // namespace

WARPFOLD_EXPORT std::int64_t warpfold_run(const std::int64_t* layout, void* const* addresses, const setting* how) {{
  return run<call>({{layout, addresses}}, *how);
}}

WARPFOLD_EXPORT PyObject* warpfold_make_launch(PyObject* parts) {{ return make_launch<warpfold_run>(parts); }}
"""
