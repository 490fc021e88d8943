"""The reducer over partitions: exact statistics, in passes that each return a bounded summary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from ..arrays import Floats, Ints
from ..stats.reducers import Reducer, by_group
from ..stats.reducers.base import merge_moments
from ..table import Keys, Table
from .partitions import Partitions, groups_among

_EDGES_PER_PASS = 2**18
_FEWEST_EDGES = 8


@dataclass(frozen=True)
class Samples:
    """How a partition gives its part of every sample. The samples run by column, then by group."""

    columns: Callable[[Table], Sequence[Floats]]
    keys: Keys
    # Where set, each value stands for its distance from its sample's entry here.
    centres: Floats | None = None

    def each(self, table: Table, statistic: Callable[[Reducer, slice], Floats]) -> Floats:
        groups, size, parts = groups_among(table, self.keys), len(self.keys), []
        for i, values in enumerate(self.columns(table)):
            samples = slice(i * size, (i + 1) * size)
            if self.centres is not None:
                values = np.abs(values - groups.per_row(self.centres[samples]))
            parts.append(statistic(by_group(values, groups), samples))
        return np.concatenate(parts, axis=-1)


class Distributed(Reducer):
    """All columns and groups are samples of one reducer, so that they share each pass."""

    def __init__(self, partitions: Partitions, source: Samples) -> None:
        self._partitions = partitions
        self._source = source
        self._summary = self._summarize(1.0)
        self.count = self._summary[0].astype(np.intp)
        # What earlier passes told: arrays of ranks, each with the values at those ranks.
        self._known: list[tuple[Floats | Ints, Floats]] = []
        self._has_grid = False

    def distance_at(self, centre: Floats, ranks: Ints) -> Floats:
        least, most = self._summary[3:]
        furthest = np.maximum(most - centre, centre - least)
        source = replace(self._source, centres=centre)
        found = self._select(source, self._in_range(ranks), np.zeros_like(furthest), furthest)
        return np.where(self.count > 0, found, np.nan)

    def _moments(self, scale: float) -> tuple[Floats, Floats]:
        summary = self._summary if scale == 1 else self._summarize(scale)
        return summary[1], summary[2]

    def _at(self, ranks: Ints) -> Floats:
        low, high = (
            np.repeat(np.nan_to_num(end)[None], len(ranks), 0) for end in self._summary[3:]
        )
        if not self._has_grid and (low < high).any():
            # One fine grid gives all later searches a narrow start.
            self._has_grid = True
            count = max(_EDGES_PER_PASS // len(self.count), _FEWEST_EDGES)
            self.split(_edges(low[:1], high[:1], count)[:, 0])
        for known, values in self._known:
            for i, rank in enumerate(ranks):
                low[i] = np.fmax(low[i], np.fmax.reduce(np.where(known <= rank, values, np.nan)))
                high[i] = np.fmin(high[i], np.fmin.reduce(np.where(known >= rank, values, np.nan)))
        found = self._select(self._source, ranks, low, high)
        self._known.append((ranks, found))
        return found

    def count_under(self, edges: Floats) -> Ints:
        return self.split(edges)[0]

    def split(self, edges: Floats) -> tuple[Ints, Floats, Floats]:
        under, first_from, last_under = self._probe(self._source, np.fmax(edges, -np.inf))
        self._known += [(under, first_from), (under - 1, last_under)]
        return under.astype(np.intp), last_under, first_from

    def ends(self, most: int) -> tuple[Floats, Ints]:
        work = partial(self._source.each, statistic=partial(_ends, most))
        values, counts = self._partitions.reduce(work, _merge_ends)
        return values, counts.astype(np.intp)

    def _summarize(self, scale: float) -> Floats:
        work = partial(self._source.each, statistic=partial(_summary, scale))
        return self._partitions.reduce(work, _merge_summaries)

    def _probe(self, source: Samples, edges: Floats) -> Floats:
        return self._partitions.reduce(
            partial(source.each, statistic=partial(_probe, edges)), _merge_probes
        )

    def _select(self, source: Samples, ranks: Ints, least: Floats, most: Floats) -> Floats:
        """Narrow a range around each wanted value, a pass at a time, until it holds that alone."""
        low, high = (np.broadcast_to(np.nan_to_num(end), ranks.shape) for end in (least, most))
        while (low < high).any():
            edges = _edges(low, high, max(_EDGES_PER_PASS // ranks.size, _FEWEST_EDGES))
            probed = self._probe(source, edges.reshape(-1, ranks.shape[1]))
            under, first_from, last_under = probed.reshape(3, *edges.shape)
            start = np.clip((under <= ranks).sum(axis=0, keepdims=True) - 1, 0, len(edges) - 2)
            before, first = (np.take_along_axis(a, start, 0)[0] for a in (under, first_from))
            through, last = (np.take_along_axis(a, start + 1, 0)[0] for a in (under, last_under))
            is_open = low < high
            low = np.where(is_open, np.where(ranks == through - 1, last, first), low)
            high = np.where(is_open, np.where(ranks == before, first, last), high)
        return low


def _edges(low: Floats, high: Floats, count: int) -> Floats:
    """Sorted edges from `low` to just past `high`.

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
    return np.concatenate([low[None], inner, np.nextafter(high, np.inf)[None]])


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


def _ends(most: int, values: Reducer, _: slice) -> Floats:
    return np.stack(values.ends(most))


def _merge_ends(parts: Sequence[Floats]) -> Floats:
    values, counts = np.concatenate(parts, axis=1)
    merged = np.empty_like(parts[0])
    for level in range(merged.shape[1]):
        outermost = np.stack([np.fmin.reduce(values[:, 0]), np.fmax.reduce(values[:, 1])])
        is_taken = values == outermost
        merged[:, level] = outermost, (counts * is_taken).sum(axis=0)
        values[is_taken] = np.nan
    return merged
