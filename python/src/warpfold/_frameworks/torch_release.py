"""Whether the PyTorch in use is new enough. Unlike the other modules for PyTorch, this loads with any release."""

import torch

_OLDEST = (2, 8)
IS_SUPPORTED = tuple(map(int, torch.__version__.split(".")[:2])) >= _OLDEST


def require_supported() -> None:
    if not IS_SUPPORTED:
        raise RuntimeError(
            f"warpfold: tensors need PyTorch {_OLDEST[0]}.{_OLDEST[1]} or later, not {torch.__version__}"
        )
