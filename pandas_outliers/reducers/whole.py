"""Statistics of one whole column, by selection instead of sorting."""

from bisect import bisect_left, insort
from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Ints
from .base import Reducer

_SORT_BELOW = 20_000
_MOST_SCANS = 8


class Whole(Reducer):
    def __init__(self, values: Floats) -> None:
        # Our own copy, which selection reorders in place.
        self._values = values[np.isfinite(values)]
        self.count = np.array([len(self._values)])
        # Ranks whose values are in their sorted place, between two sentinels.
        self._placed = [-1, len(self._values)]
        self._is_sorted = False

    def samples(self) -> Iterator[Floats]:
        self._sort()
        yield self._values

    def distance_at(self, centre: Floats, ranks: Ints) -> Floats:
        return Whole(np.abs(self._values - centre)).at(ranks)

    def _moments(self, scale: float) -> tuple[Floats, Floats]:
        values = self._values if scale == 1 else self._values * scale
        mean = values.sum() / self.count
        deviations = values - mean
        return mean, np.array([np.einsum("i,i", deviations, deviations)])

    def _at(self, ranks: Ints) -> Floats:
        if not len(self._values):
            return np.full(ranks.shape, np.nan)
        if len(self._values) < _SORT_BELOW:
            self._sort()
        if not self._is_sorted:
            self._place(sorted(set(ranks.ravel().tolist())))
        return self._values[ranks]

    def count_under(self, edges: Floats) -> Ints:
        if len(edges) > _MOST_SCANS:
            self._sort()
        if self._is_sorted:
            return np.searchsorted(self._values, edges)
        return np.array([[np.count_nonzero(self._values < edge)] for edge in edges[:, 0]])

    def _sort(self) -> None:
        if not self._is_sorted:
            self._values.sort()
            self._is_sorted = True

    def _place(self, ranks: list[int]) -> None:
        # One rank at a time, the middle first: NumPy vectorises only single-rank partitions, and
        # each narrows the stretch that the next must search.
        if not ranks:
            return
        middle = len(ranks) // 2
        rank = ranks[middle]
        after = bisect_left(self._placed, rank)
        if self._placed[after] != rank:
            start = self._placed[after - 1] + 1
            _select(self._values[start : self._placed[after]], rank - start)
            insort(self._placed, rank)
        self._place(ranks[:middle])
        self._place(ranks[middle + 1 :])


def _select(values: Floats, rank: int) -> None:
    if 0 < rank < len(values) - 1:
        values.partition(rank)
    else:
        extreme = values.argmax() if rank else values.argmin()
        values[[rank, extreme]] = values[[extreme, rank]]
