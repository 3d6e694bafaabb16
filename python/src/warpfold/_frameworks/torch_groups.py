"""Which items made which result, as gradients need to know. No float is summed here, so nothing depends on an order."""

import math
from collections.abc import Sequence

import torch

from .._requests import Request, reduced_axes


class Lines:
    """The groups along some axes."""

    def __init__(self, values: torch.Tensor, axes: Sequence[int]) -> None:
        self._shape = values.shape
        self._axes = list(axes)
        self._kept = [1 if d in axes else extent for d, extent in enumerate(values.shape)]

    def spread(self, results: torch.Tensor) -> torch.Tensor:
        """Each item's result."""
        return results.reshape(self._kept).expand(self._shape)

    def count(self, chosen: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
        """How many `chosen` items each group has, in the shape of the results `like`."""
        return (chosen.sum(self._axes) if self._axes else chosen.long()).reshape(like.shape)

    def sizes(self, like: torch.Tensor) -> torch.Tensor:
        return like.new_full((), math.prod([self._shape[d] for d in self._axes]), dtype=torch.int64)

    def positions(self, like: torch.Tensor) -> torch.Tensor:
        """Each item's index, as `argmax` counts it."""
        shape = [extent if d in self._axes else 1 for d, extent in enumerate(self._shape)]
        return torch.arange(math.prod(shape), device=like.device).reshape(shape)

    def only_members(self, items: torch.Tensor) -> torch.Tensor:
        """Zero for the items that are in no group."""
        return items


class Labelled:
    """The groups of rows that have one label. A row whose label is not below `size` is in none."""

    def __init__(self, values: torch.Tensor, labels: torch.Tensor, size: int, starts: torch.Tensor | None) -> None:
        self._column = [values.shape[0]] + [1] * (values.dim() - 1)
        self._is_member = (labels >= 0) & (labels < size)
        self._labels = torch.where(self._is_member, labels, size)
        self._size = size
        self._starts = starts

    def spread(self, results: torch.Tensor) -> torch.Tensor:
        return torch.cat([results, results.new_zeros((1, *results.shape[1:]))]).index_select(0, self._labels)

    def count(self, chosen: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
        counts = chosen.new_zeros((self._size + 1, *chosen.shape[1:]), dtype=torch.int64)
        return counts.index_add(0, self._labels, chosen.long())[:-1]

    def sizes(self, like: torch.Tensor) -> torch.Tensor:
        return self.count(self._is_member.reshape(self._column), like)

    def positions(self, like: torch.Tensor) -> torch.Tensor:
        rows = torch.arange(self._column[0], device=like.device)
        return (rows if self._starts is None else rows - self.spread(self._starts)).reshape(self._column)

    def only_members(self, items: torch.Tensor) -> torch.Tensor:
        return torch.where(self._is_member.reshape(self._column), items, 0)


Groups = Lines | Labelled


def _number_runs(differs: torch.Tensor, keys: torch.Tensor) -> torch.Tensor:
    return torch.cat([differs.new_zeros(1), differs]).cumsum(0)[: keys.shape[0]]


def groups_of(request: Request, inputs: Sequence[torch.Tensor], result: torch.Tensor) -> Groups:
    values = inputs[0]
    if request.call == "reduce":
        return Lines(values, reduced_axes(request.axis, values.dim()))
    given, starts = inputs[1].detach(), None
    if request.call == "reduce_by_index":
        labels = given.long()
    elif request.call == "reduce_segments":
        offsets = given.long().contiguous()
        labels = torch.searchsorted(offsets, torch.arange(values.shape[0], device=values.device), right=True) - 1
        starts = offsets[:-1]
    elif request.call == "reduce_by_key":
        labels = _number_runs(given[1:] != given[:-1], given)
    else:
        # All NaN are one key, the last, whatever their signs.
        keys, order = (torch.where(given.isnan(), math.nan, given) if given.is_floating_point() else given).sort()
        labels = torch.empty_like(order).scatter(
            0, order, _number_runs((keys[1:] != keys[:-1]) & ~keys[:-1].isnan(), keys)
        )
    return Labelled(values, labels, result.shape[0], starts)
