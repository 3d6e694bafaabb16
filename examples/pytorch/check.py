"""Builds ops.cu and checks its operators against PyTorch's own. Needs PyTorch, ninja, nvcc and a GPU.

Run it as `python3 examples/pytorch/check.py`.
"""

import sys
import unittest
from pathlib import Path

try:
    import torch
    from torch.utils import cpp_extension
except ModuleNotFoundError:
    print("Skipped: this example needs PyTorch.")
    sys.exit(77)

HERE = Path(__file__).resolve().parent
ops = torch.ops.warpfold


def tree_sum(x: torch.Tensor) -> torch.Tensor:
    """Adds neighbours in float32 until one is left, which is warpfold's tree."""
    level = x.flatten().float()
    while level.numel() > 1:
        paired = level.numel() // 2 * 2
        level = torch.cat([level[0:paired:2] + level[1:paired:2], level[paired:]])
    return level[0]


class Operators(unittest.TestCase):
    def test_agree_with_torch_at_any_length_and_layout(self) -> None:
        for dtype in (torch.float16, torch.float32):
            for n in (1, 1000, 3_000_001):
                whole = torch.randn(2, n, dtype=dtype, device="cuda")
                for x in (whole, whole[1], whole.t()):
                    with self.subTest(dtype=dtype, shape=x.shape):
                        self.assertEqual(ops.sum(x).item(), tree_sum(x).item())
                        self.assertAlmostEqual(ops.sum(x).item(), x.sum(dtype=torch.float64).item(), delta=1e-2)
                        self.assertEqual(ops.argmax(x).item(), x.argmax().item())

    def test_halves_do_not_overflow_on_the_way(self) -> None:
        eights = torch.full((1 << 20,), 8, dtype=torch.float16, device="cuda")
        self.assertEqual(ops.sum(torch.cat([eights, -eights])).item(), 0)

    def test_empty_nan_and_wrong_type(self) -> None:
        x = torch.tensor([1, float("nan"), float("inf")], dtype=torch.float16, device="cuda")
        self.assertEqual(ops.argmax(x).item(), x.argmax().item())
        self.assertEqual(ops.sum(x[:0]).item(), 0)
        self.assertEqual(ops.argmax(x[:0]).item(), -1)
        with self.assertRaisesRegex(TypeError, "float16 or float32"):
            ops.sum(x.double())

    def test_scratch_comes_from_torch(self) -> None:
        x = torch.ones(1 << 22, dtype=torch.float16, device="cuda")
        before = torch.cuda.memory_stats()["allocation.all.allocated"]
        ops.sum(x)
        self.assertEqual(torch.cuda.memory_stats()["allocation.all.allocated"] - before, 2)  # The result, and scratch.

    def test_run_on_the_current_stream_so_a_graph_captures_them(self) -> None:
        x = torch.zeros(1 << 22, dtype=torch.float16, device="cuda")
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            total = ops.sum(x)
        x.normal_()
        graph.replay()
        self.assertEqual(total.item(), tree_sum(x).item())


if __name__ == "__main__":
    if not torch.cuda.is_available():
        print("Skipped: this example needs a GPU.")
        sys.exit(77)
    cpp_extension.load(
        name="warpfold_ops",
        sources=[str(HERE / "ops.cu")],
        extra_include_paths=[str(HERE.parents[1] / "include")],
        is_python_module=False,
    )
    torch.manual_seed(0)
    unittest.main()
