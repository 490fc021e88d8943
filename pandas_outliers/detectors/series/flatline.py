"""Stuck sensors: runs of one reading that are longer than the series' own ties explain."""

from dataclasses import dataclass
from numbers import Integral
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints, as_list, is_number
from ...options import Extent, Valid
from ...table import Column, Table
from ...table.long_frames import is_span, with_times
from .. import wording
from ..base import Tags
from ..findings import Findings
from .base import SeriesDetector, Track
from .readings import Readings, members

# How many runs of a healthy series may pass the limit, if ties came by chance alone.
_FALSE_ALARMS = 0.01
# They do not: ties come in calm spells. On real series, runs stay within this factor of it.
_CLUSTERING = 1.5
_NEARBY_RUNS = 25
# A value that rests this often, such as a full battery, is judged by its own other runs.
_MOST_CHANCE_RESTS = 3
# With fewer other runs, nothing shows how long a run normally lasts.
_FEWEST_RUNS = 5

_NUMBERS = Valid(
    lambda x: x is None or all(map(is_number, as_list(x))), "a number, a list of numbers, or None"
)


@dataclass(frozen=True)
class Runs:
    """Every stretch of equal readings, also those of one."""

    starts: Ints
    lengths: Ints
    series: Ints

    @classmethod
    def of(cls, readings: Readings) -> "Runs":
        starts = np.flatnonzero(readings.is_new)
        return cls(starts, np.diff(starts, append=len(readings)), readings.series_of(starts))

    def where(self, keep: Bools) -> "Runs":
        return Runs(self.starts[keep], self.lengths[keep], self.series[keep])


def longest_by_chance(runs: Runs, values: Floats) -> Floats:
    """For each run, the length that ties could reach by chance. `values` has one per run."""
    repeats = runs.lengths - 1
    count = np.bincount(runs.series)[runs.series]
    same_value = pd.factorize(
        pd.factorize(values)[0] * (runs.series.max(initial=0) + 1) + runs.series
    )[0]
    rests_often = np.bincount(same_value, repeats > 0)[same_value] > _MOST_CHANCE_RESTS
    chance = np.maximum.reduce(
        [
            _tie_rate_of_others(runs.series, repeats),
            _tie_rate_of_others(same_value, repeats) * rests_often,
            _share_that_repeat_nearby(runs.series, repeats),
        ]
    )
    longest = 1 + _CLUSTERING * np.log(_FALSE_ALARMS / count) / np.log(chance)
    return np.where(count > _FEWEST_RUNS, longest, np.inf)


def _tie_rate_of_others(ids: Ints, repeats: Ints) -> Floats:
    """The share of readings that repeat the one before, in the other runs with the same id."""
    ties = np.bincount(ids, repeats)[ids] - repeats
    rate: Floats = (ties + 1) / (ties + np.bincount(ids)[ids] + 1)
    return rate


def _share_that_repeat_nearby(series: Ints, repeats: Ints) -> Floats:
    sizes = np.bincount(series)
    ends, places = np.cumsum(sizes), np.arange(len(series))
    first = np.maximum(places - _NEARBY_RUNS, (ends - sizes)[series])
    last = np.minimum(places + _NEARBY_RUNS + 1, ends[series])
    before = np.append(0, np.cumsum(repeats > 0))
    share: Floats = (before[last] - before[first] - (repeats > 0)) / (last - first)
    return share


@dataclass(frozen=True, kw_only=True)
class Flatline(SeriesDetector):
    name = "flatline"

    min_length: Extent | None = None
    ignore: Annotated[Any, _NUMBERS] | None = 0

    @property
    def tags(self) -> Tags:
        return Tags(kind="stuck", learns_from="neighbours", can_fit=False, has_bounds=False)

    def ordered(self, table: Table) -> Table:
        return with_times(table) if is_span(self.min_length) else super().ordered(table)

    def along(self, column: Column, table: Table) -> Findings:
        track = Track(table.timeline, column.values, column.noise)
        readings = track.readings
        runs = Runs.of(readings)
        runs = runs.where(~np.isin(readings.values[runs.starts], self._ignored(column)))

        # The first reading of a run is good.
        repeats = members(runs.starts + 1, runs.lengths - 1)
        scores, lengths = np.zeros(len(readings)), np.zeros(len(readings), dtype=np.intp)
        scores[repeats] = np.repeat(self._scores(runs, track), runs.lengths - 1)
        lengths[repeats] = np.repeat(runs.lengths, runs.lengths - 1)
        scores = np.where(np.isinf(column.values), np.inf, track.per_row(scores))
        lengths = track.per_row(lengths, 0)[scores > 1]
        self.warn_of_left_out(column, track, int(readings.sizes[readings.sizes > 1].sum()))

        def reasons(found: Findings) -> list[str]:
            return [
                f"{column.name} stays at {value} for {length:,} readings in a row"
                if length
                else f"{column.name} is {value}, which is not finite"
                for value, length in zip(
                    wording.values_of(column, found.flagged), lengths, strict=True
                )
            ]

        return Findings(
            column, scores > 1, self.name, "stuck", scores=scores, reasons=reasons, cutoff=1.0
        )

    def _scores(self, runs: Runs, track: Track) -> Floats:
        """The length of each run over the longest that stays."""
        if self.min_length is None:
            return runs.lengths / longest_by_chance(runs, track.readings.values[runs.starts])
        if isinstance(self.min_length, Integral):
            return runs.lengths / int(self.min_length)
        longest, times = track.timeline.ticks(self.min_length, "min_length"), track.times
        return np.asarray((times[runs.starts + runs.lengths - 1] - times[runs.starts]) / longest)

    def _ignored(self, column: Column) -> list[float]:
        values = [] if self.ignore is None else as_list(self.ignore)
        if column.kind == "timedelta":
            return [0.0] * (0 in values)
        return [] if column.is_time else [column.encode(value, "ignore") for value in values]
