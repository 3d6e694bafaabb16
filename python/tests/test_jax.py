"""JAX's transformations, and its 32-bit mode."""

import kinds
import numpy as np
import pytest
import warpfold as wf
from oracle import SUM_AND_ARGMAX, assert_same, by_label, floats, sum_and_argmax

jax = pytest.importorskip("jax")


@pytest.fixture(params=["jax_cpu", "jax_gpu"])
def kind(request):
    made = kinds.make(request.param)
    with jax.default_device(made.device):
        yield made


def test_jit(kind):
    x, index = floats((100, 3)), np.arange(100) % 7
    function = jax.jit(lambda index, x: wf.reduce_by_index(index, x * 2, SUM_AND_ARGMAX, size=7))
    assert_same(kind, function(kind.put(index), kind.put(x)), by_label(index, x * 2, range(7)))


def test_vmap_gives_each_row_its_own_bits(kind):
    x = floats((4, 100))
    assert_same(kind, jax.vmap(SUM_AND_ARGMAX)(kind.put(x)), sum_and_argmax(x.T))


def test_results_have_32_bits_unless_64_are_enabled(kind):
    with jax.enable_x64(False):
        mean, (_, where) = wf.fuse(wf.mean, wf.argmax)(kind.put(np.float32([1, 5, 3])))
        assert (mean.dtype, mean, where.dtype, where) == (np.float32, 3, np.int32, 1)


def test_what_jax_cannot_do_is_refused(kind):
    x, keys = kind.put(floats(4)), kind.put(np.arange(4))
    with pytest.raises(ValueError, match="cannot be differentiated"):
        jax.grad(lambda x: SUM_AND_ARGMAX(x)[0])(x)
    with pytest.raises(TypeError, match="needs a size"):
        jax.jit(lambda keys, x: wf.group_by(keys, x, wf.sum))(keys, x)
    with pytest.raises(TypeError, match="there is no out"):
        wf.sum(x, out=x)
