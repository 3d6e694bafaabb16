"""What the calls should give, from NumPy alone. Each instance takes seconds to compile, so tests share one reducer."""

import numpy as np
import warpfold as wf
from hypothesis import strategies as st

# The sum's bits tell a wrong order or grouping, and the index a wrong position.
SUM_AND_ARGMAX = wf.fuse(wf.sum, wf.argmax)

seeds = st.integers(0, 2**32 - 1)


def floats(shape, seed=0):
    """Of many magnitudes, so that the order of a sum shows."""
    random = np.random.default_rng(seed)
    return np.asarray(random.normal(size=shape) * 10.0 ** random.integers(-3, 4, size=shape), np.float32)


@st.composite
def strided(draw, shapes):
    """An array whose axes are in any order in memory, with gaps, backwards or broadcast."""
    shape = draw(shapes)
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, 2, -1, 0])) for _ in shape]
    whole = floats([shape[d] * abs(steps[d]) if steps[d] else 1 for d in order], draw(seeds))
    view = whole.transpose(np.argsort(order).astype(int))[(*[slice(None, None, step or 1) for step in steps], ...)]
    return np.broadcast_to(view, shape)


def tree_sum(rows):
    """Joins neighbours along the first axis until one is left."""
    while len(rows) > 1:
        paired = len(rows) // 2 * 2
        rows = np.concatenate([rows[0:paired:2] + rows[1:paired:2], rows[paired:]])
    return rows[0] if len(rows) else np.zeros(rows.shape[1:], rows.dtype)


def sum_and_argmax(rows, positions=None):
    """Along the first axis. `positions` are the indices of the rows, if those do not count from 0."""
    if len(rows) == 0:
        return tree_sum(rows), np.full(rows.shape[1:], -np.inf, rows.dtype), np.full(rows.shape[1:], -1)
    where = rows.argmax(0)
    return tree_sum(rows), rows.max(0), where if positions is None else positions[where]


def stacked(results, features=()):
    return [
        np.array([each[part] for each in results], dtype).reshape(len(results), *features)
        for part, dtype in enumerate([np.float32, np.float32, np.int64])
    ]


def by_label(labels, x, wanted):
    positions = [np.flatnonzero(labels == label) for label in wanted]
    return stacked([sum_and_argmax(x[each], each) for each in positions], x.shape[1:])


def assert_same(kind, result, expected):
    total, (top, where) = result
    for got, want in zip([total, top, where], expected, strict=True):
        np.testing.assert_array_equal(kind.get(got), want, strict=True)
