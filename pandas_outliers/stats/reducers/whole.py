"""Statistics of one whole column, by selection instead of sorting."""

import math
from bisect import bisect_left, insort
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...lazy import cached_property
from ...parallel import CACHED_VALUES, blocks
from .base import Reducer, ends_of_sorted

_SORT_BELOW = 20_000
_SAMPLE_ABOVE = 200_000
_MOST_SCANS = 8
_END_SHARES = (0.08, 0.002)
# Sorting beats selecting where 1,000 values of a column hold fewer distinct ones than this.
_PROBED, _FEW_DISTINCT = 1000, 200
_MOST_ROUNDS = 3

_ROWS_PER_SAMPLED, _MOST_SAMPLED = 32, 2**16
# A sample must not keep pace with weekdays, hours or a few sensors that take turns.
_COMMON_CYCLES = 2 * 3 * 5 * 7 * 11 * 13
# In standard errors of the sample's quantile, so that about one in 1,000 is missed.
_MARGIN = 3.3


class Whole(Reducer):
    def __init__(self, values: Floats) -> None:
        self._column = values
        # Ranks whose values are in their sorted place.
        self._placed: list[int] = []
        self._is_sorted = False

    @cached_property
    def count(self) -> Ints:  # type: ignore[override]
        return np.array([np.count_nonzero(self._is_finite)])

    @cached_property
    def _is_finite(self) -> Bools:
        return np.isfinite(self._column)

    @cached_property
    def _values(self) -> Floats:
        """Our own copy, which selection reorders in place."""
        is_finite, count = self._is_finite, int(self.count[0])
        # The last values fill the holes, which is twice as fast as closing them up.
        values = self._column[:count].copy()
        values[np.flatnonzero(~is_finite[:count])] = self._column[count:][is_finite[count:]]
        return values

    @cached_property
    def _sorts_quickly(self) -> bool:
        if (count := len(self._values)) < _SORT_BELOW:
            return True
        return len(np.unique(self._values[:: count // _PROBED])) < _FEW_DISTINCT

    def in_order(self) -> Floats:
        self._sort()
        return self._values

    def _samples(self) -> Iterator[Floats]:
        yield self.in_order()

    def distance_at(self, centre: Floats, ranks: Ints) -> Floats:
        def distances(values: Floats) -> Floats:
            offsets = values - centre
            return np.abs(offsets, out=offsets)

        bands = _Bands.around(self._column, ranks.T / max(self.count[0], 1), distances)
        found = bands.at(self._in_range(ranks).T) if bands else None
        return Whole(distances(self._values)).at(ranks) if found is None else found.T

    def quantiles(self, *fractions: float) -> Floats:
        if bands := _Bands.around(self._column, np.array(fractions)[:, None], np.asarray):
            self.count = np.array([bands.finite])
            ranks = np.multiply.outer(fractions, self.count - 1)
            found = bands.at(self._in_range(np.floor(ranks).astype(np.intp) + np.arange(2)))
            if found is not None:
                return np.asarray(found[:, :1] + (found[:, 1:] - found[:, :1]) * (ranks % 1))
        return super().quantiles(*fractions)

    def _moments(self, scale: float) -> tuple[Floats, Floats]:
        column = self._column if scale == 1 else self._column * scale
        centre = 0.0
        # Sums around a point far from the mean lose digits. Each round gives a nearer point.
        for _ in range(_MOST_ROUNDS):
            count, total, squares = _sums_around(column, centre)
            # Known now, which spares a rule of means the copy that `count` would make.
            self.count = np.array([count])
            shift = total / max(count, 1)
            centre += shift
            if not total * shift > 0.9 * squares:
                break
        return np.array([centre]), np.array([max(squares - total * shift, 0.0)])

    def _at(self, ranks: Ints) -> Floats:
        if not len(self._values):
            return np.full(ranks.shape, np.nan)
        if self._sorts_quickly:
            self._sort()
        if not self._is_sorted:
            self._place(ranks.ravel().tolist())
        return self._values[ranks]

    def count_under(self, edges: Floats) -> Ints:
        if self._sorts_quickly or len(edges) > _MOST_SCANS * (1 + len(self._placed)):
            self._sort()
        if self._is_sorted:
            return np.searchsorted(self._values, edges)
        # Only the stretch between two placed values can lie on both sides of an edge.
        fences = [-1, *self._placed, len(self._values)]
        counts = [
            fences[i] + 1 + np.count_nonzero(self._values[fences[i] + 1 : fences[i + 1]] < edge)
            for edge in edges[:, 0]
            for i in [np.searchsorted(self._values[self._placed], edge)]
        ]
        return np.array(counts, dtype=np.intp).reshape(edges.shape)

    def ends(self, most: int) -> tuple[Floats, Ints]:
        if self._sorts_quickly:
            return ends_of_sorted(self.in_order(), self.count, most)
        # Fence both ends off in steps, so that each search near them is a short one.
        for share in _END_SHARES:
            depth = int(share * len(self._values))
            self.at(np.array([[depth], [len(self._values) - 1 - depth]]))
        outer = np.sort(np.concatenate([self._values[:depth], self._values[-depth:]]))
        values, counts = ends_of_sorted(outer, np.array([2 * depth]), most)
        # A heap at one end may reach further in.
        return (values, counts) if counts.sum(axis=0).max() < depth else super().ends(most)

    def _sort(self) -> None:
        if not self._is_sorted:
            self._values.sort()
            self._is_sorted = True

    def _place(self, ranks: list[int]) -> None:
        # One rank at a time, since NumPy vectorises only single-rank partitions. Each narrows the
        # stretch that the next must search, and does so most from the middle.
        left = set(ranks).difference(self._placed)
        while left:
            fences = [-1, *self._placed, len(self._values)]
            after = bisect_left(self._placed, min(left))
            low, high = fences[after : after + 2]
            rank = min((x for x in left if x < high), key=lambda x: abs(2 * x - low - high))
            _select(self._values[low + 1 : high], rank - low - 1)
            insort(self._placed, rank)
            left.remove(rank)


def _sums_around(column: Floats, centre: float) -> tuple[int, float, float]:
    """The count, sum and sum of squares of the finite deviations, in one read of the column."""
    count, total, squares = len(column), 0.0, 0.0
    for block in blocks(len(column), CACHED_VALUES):
        deviations = column[block] - centre if centre else column[block].copy()
        unusable = np.flatnonzero(~np.isfinite(column[block]))
        deviations[unusable] = 0
        count -= len(unusable)
        total += float(deviations.sum())
        squares += float(np.einsum("i,i", deviations, deviations))
    return count, total, squares


def _select(values: Floats, rank: int) -> None:
    if 0 < rank < len(values) - 1:
        values.partition(rank)
    else:
        extreme = values.argmax() if rank else values.argmin()
        values[rank], values[extreme] = values[extreme], values[rank]


class _Bands(NamedTuple):
    """A long column's values near some quantiles, found in one read and without a copy.

    As in Floyd and Rivest's selection, a sample tells between which two values a quantile lies, and
    only those between need sorting.
    """

    finite: int
    # The values of all bands, sorted.
    near: Floats
    # A line for each band: where it starts and ends among those, and the rank of its first value.
    starts: Ints
    ends: Ints
    first_ranks: Ints

    @classmethod
    def around(
        cls, column: Floats, shares: Floats, view: Callable[[Floats], Floats]
    ) -> "_Bands | None":
        """Of the finite values of `view(column)`, a band for each line of close shares."""
        if len(column) <= _SAMPLE_ABOVE:
            return None
        step = max(_ROWS_PER_SAMPLED, len(column) // _MOST_SAMPLED)
        while math.gcd(step, _COMMON_CYCLES) > 1:
            step += 1
        sample = view(column[::step].copy())
        if not len(sample := np.sort(sample[np.isfinite(sample)])):
            return None
        shares = np.c_[shares.min(axis=1), shares.max(axis=1)].clip(0, 1)
        shares = shares + _MARGIN * np.sqrt(shares * (1 - shares) / len(sample)) * [-1, 1]
        bands = sample.take((shares * len(sample)).astype(np.intp), mode="clip")
        finite, under, between = 0, np.zeros((len(bands), 1), np.intp), []
        # With smaller blocks, threads would mostly wait for each other.
        for block in blocks(len(column), 4 * CACHED_VALUES):
            values = view(column[block])
            lowest = np.count_nonzero(values == -np.inf)
            finite += int(np.count_nonzero(values < np.inf) - lowest)
            is_kept = np.zeros(len(values), dtype=bool)
            for i, (low, high) in enumerate(bands.tolist()):
                under[i] += np.count_nonzero(is_under := values < low) - lowest
                is_kept |= (values <= high) ^ is_under
            between.append(values.compress(is_kept))
        near = np.sort(np.concatenate(between))
        starts, ends = near.searchsorted(bands[:, :1]), near.searchsorted(bands[:, 1:], "right")
        return cls(finite, near, starts, ends, first_ranks=under)

    def at(self, ranks: Ints) -> Floats | None:
        """A line of ranks for each band. None where the sample proves to have been misleading."""
        places = self.starts + ranks - self.first_ranks
        return self.near[places] if ((places >= self.starts) & (places < self.ends)).all() else None
