"""Each reducer's value and type."""

import contextlib
import math
import subprocess

import numpy as np
import warpfold as wf
from oracle import SUM_AND_ARGMAX, floats
from warpfold import _compiler, _toolchain
from warpfold._dtypes import DTYPES
from warpfold._result_types import result_types

BUILT_IN = [each for each in vars(wf).values() if isinstance(each, wf.Reducer)]


def test_floats():
    x = floats((4, 9))
    exact = x.astype(np.float64)
    reducers = [wf.exact_sum, wf.product, wf.min, wf.max, wf.abs_max, wf.mean, wf.norm, wf.logsumexp]
    expected = [list(map(math.fsum, exact)), exact.prod(1), x.min(1), x.max(1), abs(x).max(1), exact.mean(1)]
    expected += [np.linalg.norm(exact, axis=1), np.logaddexp.reduce(exact, 1)]
    *results, ends, lowest, moments = wf.fuse(*reducers, wf.minmax, wf.argmin, wf.moments)(x, axis=1)
    np.testing.assert_allclose(results, expected, rtol=1e-6)
    np.testing.assert_array_equal([ends.min, ends.max], [x.min(1), x.max(1)])
    np.testing.assert_array_equal([lowest.value, lowest.index], [x.min(1), x.argmin(1)])
    np.testing.assert_allclose([moments.count, moments.mean, moments.variance], [[9] * 4, exact.mean(1), exact.var(1)])


def test_integers():
    x = np.array([[-128, 127, 127, 5], [0, 6, 3, 0]], np.int8)
    results = wf.fuse(wf.sum, wf.all, wf.any, wf.bit_and, wf.bit_or, wf.bit_xor, wf.count, wf.abs_max)(x, axis=1)
    bits = [each.reduce(x, 1) for each in (np.bitwise_and, np.bitwise_or, np.bitwise_xor)]
    np.testing.assert_array_equal(results, [x.sum(1), x.all(1), x.any(1), *bits, [4, 4], [128, 6]])


def test_halves_are_summed_as_floats():
    assert wf.sum(np.ones(100_000, np.float16)) == 100_000


def test_complex_numbers():
    assert wf.fuse(wf.sum, wf.mean, wf.norm)(np.array([3 + 4j, 12j], np.complex64)) == (3 + 16j, 1.5 + 8j, 13)


def test_operators_have_their_own_types_and_identities():
    least = wf.operator("return b < a ? b : a;", identity=math.inf, dtype="float32")
    both = wf.fuse(least, wf.operator("return a + b;", identity=-(2**63), dtype="int64"))
    assert both(np.array([200, 100], np.uint8)) == (100.0, 300)
    assert both(np.array([], np.uint8)) == (math.inf, -(2**63))


def test_any_array_with_dlpack_is_taken():
    class Foreign:
        def __init__(self, array):
            self.array = array

        def __dlpack__(self, **options):
            return self.array.__dlpack__(**options)

        def __dlpack_device__(self):
            return self.array.__dlpack_device__()

        def __array_namespace__(self):
            return Foreign

        @staticmethod
        def from_dlpack(array):
            return Foreign(np.from_dlpack(array))

    total, _ = SUM_AND_ARGMAX(Foreign(np.arange(1, 10, dtype=np.float32)[::-2]))
    assert isinstance(total, Foreign) and total.array == 25


def test_result_types_are_those_of_the_cpp_library():
    lines = [f"#include <{each.header}>" for each in DTYPES.values()]
    lines += ["#include <warpfold/reducers.hpp>", "namespace wf = warpfold;"]
    members = {"argmin": "value", "argmax": "value", "minmax": "min", "moments": "count"}
    for reducer in BUILT_IN:
        for item in DTYPES:
            with contextlib.suppress(TypeError):
                result = f"wf::reduce_result_t<decltype(wf::{reducer.name}{{}}), {DTYPES[item].cpp}>"
                if reducer.name in members:
                    result = f"decltype({result}::{members[reducer.name]})"
                expected = DTYPES[result_types(reducer, item)[0]].cpp
                lines.append(f'static_assert(std::is_same_v<{result}, {expected}>, "{reducer.name} of {item}");')
    command = _compiler.host_command(_toolchain.toolkit_folders("include/cccl", "include"))
    done = subprocess.run(
        [*command, "-std=c++17", "-fsyntax-only", "-"], input="\n".join(lines), capture_output=True, text=True
    )
    assert done.returncode == 0, "\n".join(line for line in done.stderr.splitlines() if "error" in line)
