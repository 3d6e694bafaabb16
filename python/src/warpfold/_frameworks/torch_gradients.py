"""The gradient of each reducer. An item's gradient depends on its own group alone, as the result does."""

import functools
from collections.abc import Sequence

import torch
from torch import Tensor

from .._reducers import RECORDS, Reducer, parse
from .._requests import KEYED, Request
from .torch_groups import Groups, Lines, groups_of


@functools.lru_cache(maxsize=1024)
def reads_values(reducer: str) -> bool:
    """Whether the gradient of the reducer with this text needs the items or the results, and not just their shapes."""
    return any(leaf.name not in ("sum", "exact_sum", "mean", "count") for leaf in parse(reducer).leaves())


def _shared_by_ties(groups: Groups, x: Tensor, result: Tensor, incoming: Tensor) -> Tensor:
    """Equal extrema get equal shares, as in `torch.amax`."""
    best = groups.spread(result)
    chosen = (x == best) | (x.isnan() & best.isnan())
    return torch.where(chosen, groups.spread(incoming / groups.count(chosen, result).clamp(min=1)), 0)


def _gradient(name: str, part: int, groups: Groups, x: Tensor, results: Sequence[Tensor], incoming: Tensor) -> Tensor:
    """What `x` gets from `incoming`, which is the gradient of `results[part]`."""
    result = results[part]
    match name, part:
        case "sum" | "exact_sum", _:
            return groups.spread(incoming.to(x.dtype))
        case ("mean", _) | ("moments", 1):
            return groups.spread((incoming / groups.sizes(result).clamp(min=1)).to(x.dtype))
        case "moments", _:
            return (x - groups.spread(results[1])) * groups.spread(2 * incoming / groups.sizes(result).clamp(min=1))
        case "min" | "max" | "minmax", _:
            return _shared_by_ties(groups, x, result, incoming)
        case "abs_max", _:
            return _shared_by_ties(groups, x.abs(), result, incoming) * x.sign()
        case "argmin" | "argmax", _:
            return torch.where(groups.positions(x) == groups.spread(results[1]), groups.spread(incoming), 0)
        case "norm", _:
            return x / groups.spread(torch.where(result == 0, 1, result)) * groups.spread(incoming)
        case "logsumexp", _:
            return (x.to(result.dtype) - groups.spread(result)).exp() * groups.spread(incoming)
    raise NotImplementedError(f"warpfold: {name} has no gradient: detach its input, or use torch.no_grad()")


def _total(
    reducer: Reducer, groups: Groups, x: Tensor, results: Sequence[Tensor], incoming: Sequence[Tensor | None]
) -> Tensor | None:
    total, first = None, 0
    for leaf in reducer.leaves():
        end = first + (1 if leaf.is_single else len(RECORDS[leaf.name]._fields))
        for part, each in enumerate(incoming[first:end]):
            if each is not None and (each.is_floating_point() or each.is_complex()):
                gradient = _gradient(leaf.name, part, groups, x, results[first:end], each)
                total = gradient if total is None else total + gradient
        first = end
    return None if total is None else groups.only_members(total.to(x.dtype))


def gradients(
    request: Request, inputs: Sequence[Tensor], outputs: Sequence[Tensor], incoming: Sequence[Tensor | None]
) -> list[Tensor | None]:
    """One for each input."""
    reducer = parse(request.reducer)
    if request.call == "reduce_each":
        return [
            _total(
                reducer,
                Lines(x, range(x.dim())),
                x,
                [each[i] for each in outputs],
                [None if each is None else each[i] for each in incoming],
            )
            for i, x in enumerate(inputs)
        ]
    if request.call in KEYED and inputs[1].requires_grad and incoming[-1 if request.counts_groups else -2] is not None:
        raise NotImplementedError("warpfold: keys have no gradient: detach them")
    groups = groups_of(request, inputs, outputs[0])
    values = _total(reducer, groups, inputs[0], outputs, incoming)
    return [values, *[None] * (len(inputs) - 1)]
