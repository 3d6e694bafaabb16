"""The README's lines of Python."""
# ruff: noqa: E401, I001

# [lines]
import torch, warpfold as wf

x = torch.randn(64, 4096)  # On the CPU or a GPU; or an array of CuPy, JAX or NumPy.
assert wf.sum(x, axis=1)[7] == wf.sum(x[7])  # Row 7 has the same bits in a batch as alone.
# [/lines]
