"""The reducer over partitions: exact statistics, in passes that each return a bounded summary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import TypeVar

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..stats.reducers import Reducer, by_group
from ..stats.reducers.base import merge_moments
from ..stats.tally import sort_keys
from ..table import Keys, Table
from .partitions import Partitions, groups_among

_EDGES_PER_PASS = 2**18
# For each stretch, and for each sample.
_FEWEST_EDGES, _FEWEST_STRETCHES = 8, 12

Result = TypeVar("Result")


@dataclass(frozen=True)
class Samples:
    """How a partition gives its part of every sample. The samples run by column, then by group."""

    columns: Callable[[Table], Sequence[Floats]]
    keys: Keys

    def each(self, table: Table, statistic: Callable[[Reducer, slice], Floats]) -> Floats:
        groups, size, parts = groups_among(table, self.keys), len(self.keys), []
        for i, values in enumerate(self.columns(table)):
            samples = slice(i * size, (i + 1) * size)
            parts.append(statistic(by_group(values, groups), samples))
        return np.concatenate(parts, axis=-1)


class Distributed(Reducer):
    """All columns and groups are samples of one reducer, so that they share each pass.

    It answers from the values that it knows, and guesses between them. `exactly` repeats some work
    until no answer was a guess, with a pass in between that looks wherever one was. So a rule's
    questions share their passes too, even those that depend on each other's answers.
    """

    _by_sample = (*Reducer._by_sample, "_numbers", "_starts")

    def __init__(self, partitions: Partitions, source: Samples) -> None:
        self._partitions, self._source = partitions, source
        self._summary = self._summarize(1.0)
        self.count = self._summary[0].astype(np.intp)
        # Ranks run on from sample to sample. The known ones are sorted, and have their values.
        self._numbers, self._starts = np.arange(len(self.count)), np.cumsum(self.count) - self.count
        self._ranks, self._values = np.array([-1, self.count.sum()]), np.array([np.nan] * 2)
        self._learn(np.array([0 * self.count, self.count - 1]), self._summary[3:])
        # Places among the known ranks, before each of which a guess was made.
        self._guessed: list[Ints] = []

    def exactly(self, work: Callable[[], Result]) -> Result:
        """The result of some work that asks this reducer, and has no other effect."""
        while True:
            result = work()
            if not self._guessed:
                return result
            self._look_closer()

    def count_under(self, edges: Floats) -> Ints:
        samples = np.broadcast_to(self._numbers, edges.shape)
        # Sample by sample, the searches stay in the cache.
        after = self._keys.searchsorted(sort_keys(samples, np.fmax(edges, -np.inf)).T).T
        (first, low), (last, high) = self._around(after)
        is_inside = (first >= self._starts) & (last < self._starts + self.count)
        self._note(after[is_inside & (last - first > 1)])
        share = np.where(is_inside, (edges / 2 - low / 2) / (high / 2 - low / 2), 1)
        guess = np.clip(first + np.ceil(np.nan_to_num(share) * (last - first)), first + 1, last)
        return np.asarray(guess.astype(np.intp) - self._starts)

    def _at(self, ranks: Ints) -> Floats:
        ranks = ranks + self._starts
        after = self._ranks.searchsorted(ranks.T).T
        (first, low), (last, high) = self._around(after)
        is_guess = (ranks < last) & (low < high)
        self._note(after[is_guess])
        share = (ranks - first) / (last - first)
        return np.where(is_guess, low * (1 - share) + high * share, high)

    def _moments(self, scale: float) -> tuple[Floats, Floats]:
        summary = self._summary if scale == 1 else self._summarize(scale)
        return summary[1], summary[2]

    def _summarize(self, scale: float) -> Floats:
        work = partial(self._source.each, statistic=partial(_summary, scale))
        return self._partitions.reduce(work, _merge_summaries)

    def _around(self, after: Ints) -> list[tuple[Ints, Floats]]:
        return [(self._ranks[at], self._values[at]) for at in (after - 1, after)]

    def _note(self, guessed: Ints) -> None:
        if len(guessed):
            self._guessed.append(guessed)

    def _learn(self, ranks: Ints, values: Floats) -> None:
        exists = (ranks >= 0) & (ranks < self.count)
        ranks = np.concatenate([self._ranks, (ranks + self._starts)[exists]])
        self._ranks, first = np.unique(ranks, return_index=True)
        self._values = np.concatenate([self._values, values[exists]])[first]
        self._keys = sort_keys(self._samples_of(self._ranks), np.nan_to_num(self._values))

    def _samples_of(self, ranks: Ints) -> Ints:
        return np.searchsorted(np.append(0, np.cumsum(self.count)), ranks, "right") - 1

    def _look_closer(self) -> None:
        """Split the stretches in which the guesses lay. Where they are too many, the first ones."""
        after = pd.unique(np.concatenate(self._guessed))
        samples, self._guessed = self._samples_of(self._ranks[after]), []
        turns = pd.Series(samples).groupby(samples).cumcount().to_numpy()
        share = _EDGES_PER_PASS // len(self.count)
        is_taken = turns < max(share // _FEWEST_EDGES, _FEWEST_STRETCHES)
        low, high = np.zeros((2, turns[is_taken].max() + 1, len(self.count)))
        at = turns[is_taken], samples[is_taken]
        (_, low[at]), (_, high[at]) = self._around(after[is_taken])
        edges = _edges(low, high, max(share // len(low), _FEWEST_EDGES)).reshape(
            -1, len(self.count)
        )
        work = partial(self._source.each, statistic=partial(_probe, edges))
        under, first_from, last_under = self._partitions.reduce(work, _merge_probes)
        ranks = np.concatenate([under, under - 1]).astype(np.intp)
        self._learn(ranks, np.concatenate([first_from, last_under]))


def _edges(low: Floats, high: Floats, count: int) -> Floats:
    """Sorted edges from just past `low` to `high`.

    Half are evenly spaced, which suits most data. Half are evenly spaced in the order of all
    floats, which bounds the number of passes whatever the data.
    """
    half = count // 2
    shares = np.linspace(0, 1, half).reshape(-1, 1, 1)
    even = low * (1 - shares) + high * shares
    first, last = _ordinal(low).astype(float), _ordinal(high).astype(float)
    between = (np.arange(half).reshape(-1, 1, 1) + 0.25) / half
    ordinals = (first * (1 - between) + last * between).astype(np.int64)
    spread = np.copysign(np.abs(ordinals).view(np.float64), ordinals)
    inner = np.sort(np.clip(np.concatenate([even, spread]), low, high), axis=0)
    return np.concatenate([np.nextafter(low, np.inf)[None], inner, high[None]])


def _ordinal(values: Floats) -> Ints:
    return np.abs(values).view(np.int64) * np.where(values < 0, -1, 1)


def _summary(scale: float, values: Reducer, _: slice) -> Floats:
    """The count, the mean, the sum of squared deviations, the least and the greatest value."""
    moments = (np.where(values.count > 0, moment, 0.0) for moment in values._moments(scale))
    return np.stack(
        [values.count, *moments, *values.at(np.stack([0 * values.count, values.count]))]
    )


def _merge_summaries(parts: Sequence[Floats]) -> Floats:
    moments = reduce(merge_moments, ((part[0], part[1], part[2]) for part in parts))
    stacked = np.stack(parts)
    return np.stack([*moments, np.fmin.reduce(stacked[:, 3]), np.fmax.reduce(stacked[:, 4])])


def _probe(edges: Floats, values: Reducer, samples: slice) -> Floats:
    """For each edge: how many values lie under it, the first from it on, and the last under it."""
    under, last_under, first_from = values.split(edges[:, samples])
    return np.stack([under, first_from, last_under])


def _merge_probes(parts: Sequence[Floats]) -> Floats:
    under, first_from, last_under = zip(*parts, strict=True)
    return np.stack([sum(under), reduce(np.minimum, first_from), reduce(np.maximum, last_under)])
