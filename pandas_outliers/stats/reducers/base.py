"""What a fence rule may ask of its data."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np

from ...arrays import ROUNDING, Bools, Floats, Ints
from ...lazy import cached_property
from ...parallel import blocks, progress
from ..tally import run_starts

# Scaled by this, the square of the largest float still fits.
_AGAINST_OVERFLOW = 2.0**-600
_SAMPLES_PER_BATCH = 4096


class Reducer(ABC):
    """The finite values of one or more samples. Every statistic has an entry per sample.

    An implementation gives `count`, `_moments` and `_at`; the rest follows from those.
    """

    count: Ints
    # The relative difference that rounding alone can cause.
    noise: Any = ROUNDING
    # Whether the values are as they were typed, so that zero, signs and nines mean something.
    is_as_typed: Any = False
    # The attributes that may have an entry per sample.
    _by_sample: ClassVar[tuple[str, ...]] = ("count", "noise", "is_as_typed")

    @abstractmethod
    def _moments(self, scale: float) -> tuple[Floats, Floats]:
        """The mean, and the sum of squared deviations from it, of the values times `scale`."""

    @abstractmethod
    def _at(self, ranks: Ints) -> Floats:
        """As `at`, for ranks that are in range. Empty samples may give anything."""

    def at(self, ranks: Ints) -> Floats:
        """The values at 0-based ranks, which are shaped (any number, samples)."""
        return np.where(self.count > 0, self._at(self._in_range(ranks)), np.nan)

    def mean(self) -> Floats:
        return self._mean_and_norm[0]

    def std(self, ddof: float = 1) -> Floats:
        freedom = np.where(self.count > ddof, self.count - ddof, np.nan)
        return self._mean_and_norm[1] / np.sqrt(freedom)

    def quantiles(self, *fractions: float) -> Floats:
        """Linearly interpolated quantiles, a row for each fraction."""
        return self.between_ranks(np.multiply.outer(fractions, self.count - 1))

    def between_ranks(self, ranks: Floats) -> Floats:
        """As `at`, interpolating for fractional ranks."""
        whole = np.floor(ranks).astype(np.intp)
        both = self.at(np.concatenate([whole, whole + 1]))
        low, high = both[: len(ranks)], both[len(ranks) :]
        return low + (high - low) * (ranks - whole)

    def median(self) -> Floats:
        median: Floats = self.quantiles(0.5)[0]
        return median

    def mad(self, centre: Floats) -> Floats:
        """The median distance from `centre`, unscaled."""
        middle = self.distance_at(centre, np.stack([(self.count - 1) // 2, self.count // 2]))
        mad: Floats = middle[0] / 2 + middle[1] / 2
        return mad

    def count_beyond(self, centre: Floats) -> tuple[Ints, Ints]:
        """How many values lie below `centre` and how many above, by more than rounding."""
        slack = self.noise * np.abs(centre)
        edges = np.stack([centre - slack, np.nextafter(centre + slack, np.inf)])
        below, not_above = self.count_under(edges)
        return below, self.count - not_above

    def distance_at(self, centre: Floats, ranks: Ints) -> Floats:
        """The distances from `centre` that have these ranks among all such distances."""
        ranks = self._in_range(ranks)

        # The nearest k + 1 values are neighbours in sorted order: find where that run starts.
        def leans_left(start: Ints) -> Bools:
            return centre - self._at(start) > self._at(start + ranks) - centre

        last_start = np.maximum(self.count - 1 - ranks, 0)
        start = _first_false(leans_left, last_start)
        runs = (start, np.maximum(start - 1, 0))
        reach = [np.maximum(centre - self._at(i), self._at(i + ranks) - centre) for i in runs]
        return np.where(self.count > 0, np.minimum(*reach), np.nan)

    def batches(self) -> Iterator["Reducer"]:
        """The samples, a few thousand at a time, for a rule that keeps many figures on each."""
        if len(self.count) <= _SAMPLES_PER_BATCH:
            yield self
            return
        for block in blocks(len(self.count), _SAMPLES_PER_BATCH):
            batch = copy.copy(self)
            parts = ((name, getattr(self, name)) for name in self._by_sample)
            vars(batch).update({name: part[block] for name, part in parts if np.ndim(part)})
            yield batch

    def each(self, statistic: Callable[[Floats], Any]) -> list[Any]:
        """A statistic that quantiles cannot give, from each sample's sorted values."""
        return [statistic(sample) for sample in progress(self._samples(), len(self.count))]

    def _samples(self) -> Iterator[Floats]:
        """Only a reducer that holds whole samples in memory has these."""
        raise NotImplementedError

    def count_under(self, edges: Floats) -> Ints:
        """How many values lie under each edge. The edges are shaped like the ranks of `at`."""
        limit = np.broadcast_to(self.count, edges.shape)
        return _first_false(lambda ranks: self.at(ranks) < edges, limit)

    def split(self, edges: Floats) -> tuple[Ints, Floats, Floats]:
        """For each edge: how many values lie under it, the last of those, and the next value.

        Where there is no such value, the infinity of that side stands in.
        """
        under = self.count_under(edges)
        both = self._at(self._in_range(np.concatenate([under - 1, under])))
        return (
            under,
            np.where(under > 0, both[: len(under)], -np.inf),
            np.where(under < self.count, both[len(under) :], np.inf),
        )

    def ends(self, most: int) -> tuple[Floats, Ints]:
        """The `most` lowest and highest distinct values, outermost first, and their counts.

        Both are shaped (most, 2 ends, samples). Where values run out, they are NaN and 0.
        """
        values = np.full((most, 2, len(self.count)), np.nan)
        counts = np.zeros(values.shape, dtype=np.intp)
        passed = counts[0].copy()
        for level in range(min(most, self.count.max(initial=0))):
            ranks = np.stack([passed[0], self.count - 1 - passed[1]])
            value, is_left = self.at(ranks), passed < self.count
            counts[level] = is_left
            if (is_left & (self.at(ranks + np.array([[1], [-1]])) == value)).any():
                under = self.count_under(np.stack([np.nextafter(value[0], np.inf), value[1]]))
                counts[level] *= np.stack([under[0], self.count - under[1]]) - passed
            values[level] = np.where(is_left, value, np.nan)
            passed += counts[level]
        return values, counts

    def _in_range(self, ranks: Ints) -> Ints:
        return np.maximum(np.minimum(ranks, self.count - 1), 0)

    @cached_property
    def _mean_and_norm(self) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            mean, squares = self._moments(1.0)
            norm = np.sqrt(squares)
            overflowed = ~np.isfinite(norm) & (self.count > 0)
            if overflowed.any():
                small_mean, small_squares = self._moments(_AGAINST_OVERFLOW)
                mean = np.where(overflowed, small_mean / _AGAINST_OVERFLOW, mean)
                norm = np.where(overflowed, np.sqrt(small_squares) / _AGAINST_OVERFLOW, norm)
        return np.where(self.count > 0, mean, np.nan), norm


def ends_of_sorted(in_order: Floats, sizes: Ints, most: int) -> tuple[Floats, Ints]:
    """As `Reducer.ends`, from the sorted values of one sample after another."""
    runs = run_starts(in_order, sizes)
    edges = runs.searchsorted(np.append(0, np.cumsum(sizes)))
    depths = np.arange(most)[:, None]
    is_left = (depths < edges[1:] - edges[:-1])[:, None]
    at = np.stack([edges[:-1] + depths, edges[1:] - 1 - depths], axis=1) * is_left
    runs = np.append(runs, [len(in_order)] * 2)
    values = np.append(in_order, np.nan)[runs[at]]
    return np.where(is_left, values, np.nan), (runs[at + 1] - runs[at]) * is_left


def merge_moments(
    left: tuple[Any, Floats, Floats], right: tuple[Any, Floats, Floats]
) -> tuple[Floats, Floats, Floats]:
    """The count, mean and sum of squared deviations of two samples together."""
    count = left[0] + right[0]
    share = right[0] / np.maximum(count, 1)
    step = right[1] - left[1]
    return count, left[1] + step * share, left[2] + right[2] + step * (step * left[0] * share)


def _first_false(holds: Callable[[Ints], Bools], limit: Ints) -> Ints:
    """Many binary searches at once: the first of 0..limit at which `holds` stops being true."""
    low, high = np.zeros_like(limit), limit
    for _ in range(int(limit.max(initial=0)).bit_length()):
        middle = (low + high) >> 1
        further = holds(middle) & (low < high)
        low, high = np.where(further, middle + 1, low), np.where(further, high, middle)
    return low
