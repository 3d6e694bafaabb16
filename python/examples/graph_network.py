"""Trains a small graph network twice, and gets the same bits both times.

Message passing sums over each node's edges twice: forwards to gather the messages, and backwards to gather the
gradients of the nodes that sent them. `index_add_` would use float atomics, whose order changes from run to run.
"""

from typing import Any

import torch
import warpfold as wf
from torch import Tensor
from torch.nn import functional

NODES, EDGES, CLASSES, FEATURES = 2_000, 40_000, 4, 32


class PassMessages(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """Each node gets the sum of its senders' rows. The gradient takes the same edges the other way."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, senders: Tensor, receivers: Tensor) -> Any:
        ctx.save_for_backward(senders, receivers)
        return wf.reduce_by_index(receivers, rows[senders], wf.sum, size=len(rows))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        senders, receivers = ctx.saved_tensors
        return wf.reduce_by_index(senders, gradient[receivers], wf.sum, size=len(gradient)), None, None


def train(device: str, steps: int) -> tuple[Tensor, float, float]:
    """Tells a node's class from noisy features, where most edges stay in a class. Gives the weights and two losses."""
    torch.manual_seed(0)
    classes = torch.arange(NODES, device=device) % CLASSES
    wanted = functional.one_hot(classes, FEATURES).float()
    features = wanted + 2 * torch.randn(NODES, FEATURES, device=device)
    senders, others = torch.randint(NODES, (2, EDGES), device=device)
    receivers = torch.where(torch.rand(EDGES, device=device) < 0.8, others - classes[others] + classes[senders], others)

    layers = [torch.nn.Linear(FEATURES, width, device=device) for width in (FEATURES, CLASSES)]
    weights = [each for layer in layers for each in layer.parameters()]
    losses = []
    for _ in range(steps):
        hidden = PassMessages.apply(layers[0](features), senders, receivers).relu() * (NODES / EDGES)
        scores = PassMessages.apply(layers[1](hidden), senders, receivers) * (NODES / EDGES)
        surprise = wf.logsumexp(scores, axis=1, keepdims=True) - scores
        loss = wf.sum(surprise * wanted[:, :CLASSES]) / NODES
        with torch.no_grad():
            for weight, gradient in zip(weights, torch.autograd.grad(loss, weights), strict=True):
                weight -= gradient
        losses.append(loss.item())
    return torch.cat([each.detach().flatten() for each in weights]), losses[0], losses[-1]


def main(device: str, steps: int = 100) -> None:
    (first, before, after), (second, _, _) = train(device, steps), train(device, steps)
    print(f"On {device}, the loss fell from {before:.3f} to {after:.3f}.")
    if not after < before or not torch.equal(first.view(torch.int32), second.view(torch.int32)):
        raise SystemExit("The network did not learn, or the two runs differ.")
    print(f"Both runs ended with the same bits in all {len(first)} weights.")


if __name__ == "__main__":
    main("cuda" if torch.cuda.is_available() else "cpu")
