"""Statistics of every group at once, with no loop over the groups."""

import copy
from collections.abc import Iterator

import numpy as np

from ...arrays import Floats, Ints
from ...lazy import cached_property
from ...parallel import blocks
from ...table import Groups
from .base import Reducer

_GROUPS_PER_BATCH = 4096


class Grouped(Reducer):
    def __init__(self, values: Floats, groups: Groups) -> None:
        self._values = values
        self._groups = groups
        self._unusable = np.flatnonzero(~np.isfinite(values))
        unusable_ids = groups.row_ids[self._unusable]
        self.count = groups.sizes - np.bincount(unusable_ids, minlength=len(groups))

    def batches(self) -> Iterator[Reducer]:
        for block in blocks(len(self.count), _GROUPS_PER_BATCH):
            batch = copy.copy(self)
            batch._sorted = self._sorted
            batch.count, batch._starts = self.count[block], self._starts[block]
            yield batch

    def in_order(self) -> Floats:
        """The sorted values of one group after another."""
        shifts = np.repeat(self._starts - (np.cumsum(self.count) - self.count), self.count)
        values: Floats = self._sorted.take(shifts + np.arange(len(shifts)))
        return values

    def _samples(self) -> Iterator[Floats]:
        for start, count in zip(self._starts, self.count, strict=True):
            yield self._sorted[start : start + count]

    def _moments(self, scale: float) -> tuple[Floats, Floats]:
        def group_sums(values: Floats) -> Floats:
            values[self._unusable] = 0
            return np.bincount(self._groups.row_ids, values, len(self._groups)).astype(float)

        values = self._values * scale
        rough = group_sums(values) / self.count
        deviations = values - self._groups.per_row(rough)
        # Running sums drift; the mean of the deviations takes that back.
        drift = group_sums(deviations) / self.count
        squares = group_sums(deviations**2) - self.count * drift**2
        return rough + drift, np.maximum(squares, 0)

    def _at(self, ranks: Ints) -> Floats:
        return self._sorted.take(self._starts + ranks)

    @cached_property
    def _starts(self) -> Ints:
        return self._groups.padded.starts

    @cached_property
    def _sorted(self) -> Floats:
        padded = self._groups.padded
        values = np.full(padded.length, np.inf)
        values[padded.slots] = self._values
        values[padded.slots[self._unusable]] = np.inf
        for stretch, width in padded.matrices:
            values[stretch].reshape(-1, width).sort(axis=1)
        return values
