"""The code of docs/python.md."""

from functools import partial

import numpy as np
import warpfold as wf

x = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def test_the_first_calls():
    index, keys, values = np.array([1, 1]), np.array([7, 3, 7]), np.array([1.0, 2.0, 4.0])
    # [first]
    sums = wf.sum(x, axis=(0, 2), keepdims=True)  # Short for wf.reduce(x, wf.sum, ...).
    total, (top, where) = wf.reduce(x, wf.fuse(wf.sum, wf.argmax), axis=-1)
    bins = wf.reduce_by_index(index, x, wf.exact_sum, size=2)
    distinct, means = wf.group_by(keys, values, wf.mean)
    # [/first]
    np.testing.assert_array_equal(sums, x.sum((0, 2), keepdims=True), strict=True)
    np.testing.assert_array_equal([total, top, where], [x.sum(-1), x.max(-1), x.argmax(-1)])
    np.testing.assert_array_equal(bins, [0 * x[0], x.sum(0)])
    assert (distinct.tolist(), means.tolist()) == ([3, 7], [2, 2.5])


def test_an_operator_keeps_the_order_of_its_operands(kind):
    x, offsets = kind.put([4, 0, 7, 0, 0, 0, 2, 9, 0]), kind.put([0, 4, 4, 6, 9])
    # [operator]
    last_nonzero = wf.operator("return b != 0 ? b : a;", identity=0)
    latest = wf.reduce_segments(x, offsets, last_nonzero)
    # [/operator]
    assert kind.get(latest).tolist() == [7, 0, 0, 9]


def test_checking_later():
    index = np.array([1, 0])
    # [check]
    bins = wf.reduce_by_index(index, x, wf.sum, size=2, validate=False)
    wf.check()  # Waits for the GPU, and raises if an index was out of range.
    # [/check]
    np.testing.assert_array_equal(bins, x[::-1])


def test_precompiled_calls_compile_nothing(caplog):
    target = "host"
    # [precompile]
    wf.precompile(partial(wf.max, x, axis=1), partial(wf.norm, x), target=target)
    # [/precompile]
    caplog.clear()
    wf.max(x, axis=1)
    wf.norm(x)
    assert not caplog.records
