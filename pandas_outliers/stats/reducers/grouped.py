"""Statistics of many samples at once: the groups of a column, or several short columns."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...arrays import Floats, Ints
from ...lazy import cached_property
from ...table import Groups
from .base import Reducer, ends_of_sorted
from .whole import Whole

# So few samples are searched faster one by one than all at once.
_FEW_SAMPLES = 100


class _Sorted(Reducer):
    """Samples that lie sorted in one buffer."""

    _sorted: Floats
    _starts: Ints
    _by_sample = (*Reducer._by_sample, "_starts")

    def batches(self) -> Iterator[Reducer]:
        # Sorted first, so that the batches share that.
        _ = self._sorted
        return super().batches()

    def in_order(self) -> Floats:
        """The sorted values of one sample after another."""
        shifts = np.repeat(self._starts - (np.cumsum(self.count) - self.count), self.count)
        values: Floats = self._sorted.take(shifts + np.arange(len(shifts)))
        return values

    def count_under(self, edges: Floats) -> Ints:
        if not 0 < len(self.count) <= _FEW_SAMPLES:
            return super().count_under(edges)
        # NaN sorts last, but no value lies under it.
        pairs = zip(self._samples(), np.fmax(edges.T, -np.inf), strict=True)
        return np.array([sample.searchsorted(own) for sample, own in pairs]).T

    def _samples(self) -> Iterator[Floats]:
        for start, count in zip(self._starts.tolist(), self.count.tolist(), strict=True):
            yield self._sorted[start : start + count]

    def _at(self, ranks: Ints) -> Floats:
        return self._sorted.take(self._starts + ranks)


class Grouped(_Sorted):
    def __init__(self, values: Floats, groups: Groups) -> None:
        self._values = values
        self._groups = groups
        self._unusable = np.flatnonzero(~np.isfinite(values))
        unusable_ids = groups.row_ids[self._unusable]
        self.count = groups.sizes - np.bincount(unusable_ids, minlength=len(groups))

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

    @cached_property
    def _starts(self) -> Ints:  # type: ignore[override]
        return self._groups.padded.starts

    @cached_property
    def _sorted(self) -> Floats:  # type: ignore[override]
        padded = self._groups.padded
        values = np.full(padded.length, np.inf)
        values[padded.slots] = self._values
        values[padded.slots[self._unusable]] = np.inf
        for stretch, width in padded.matrices:
            values[stretch].reshape(-1, width).sort(axis=1)
        return values


class Stacked(_Sorted):
    """The samples of one column after another. A rule's many small steps then serve them all."""

    def __init__(self, columns: Sequence[Whole | Grouped]) -> None:
        self._columns = columns
        self.count = np.concatenate([column.count for column in columns])
        self._starts = np.cumsum(self.count) - self.count

    def ends(self, most: int) -> tuple[Floats, Ints]:
        return ends_of_sorted(self.in_order(), self.count, most)

    def in_order(self) -> Floats:
        return self._sorted[self._starts[0] :][: self.count.sum()]

    def _moments(self, scale: float) -> tuple[Floats, Floats]:
        mean, squares = np.hstack([column._moments(scale) for column in self._columns])
        return mean, squares

    @cached_property
    def _sorted(self) -> Floats:  # type: ignore[override]
        # An empty sample at the end needs a place too.
        return np.concatenate([*(column.in_order() for column in self._columns), [np.inf]])
