"""CuPy's streams and graphs."""

import kinds
import numpy as np
import pytest
import warpfold as wf
from oracle import SUM_AND_ARGMAX, assert_same, by_label, floats

cupy = pytest.importorskip("cupy")


@pytest.fixture(params=["cupy_gpu"])
def kind(request):
    return kinds.make(request.param)


def test_the_current_stream_is_used(kind):
    source = "for (long long start = clock64(); clock64() - start < 1000000;) {} x = 1"
    fill_slowly = cupy.ElementwiseKernel("", "float32 x", source)
    x = cupy.zeros(2**20, np.float32)
    SUM_AND_ARGMAX(x)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        assert SUM_AND_ARGMAX(fill_slowly(x))[0].item() == 2**20


def test_a_capture_replays(kind):
    x, labels = floats(400_000), np.arange(400_000) % 7
    values, index = kind.put(np.zeros_like(x)), kind.put(labels)
    with cupy.cuda.Stream() as stream:
        stream.begin_capture()
        result = wf.reduce_by_index(index, values, SUM_AND_ARGMAX, size=7)
        graph = stream.end_capture()
        values.set(x)
        graph.launch()
        assert_same(kind, result, by_label(labels, x, range(7)))
