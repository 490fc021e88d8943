"""Runs of one reading that are longer than the series' own ties explain."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from .readings import Readings

# How many runs of a healthy series may pass the limit, if ties came by chance alone.
_FALSE_ALARMS = 0.01
# They do not: ties come in calm spells. On real series, runs stay within this factor of it.
_CLUSTERING = 1.5
_NEARBY_RUNS = 25
# A value that rests this often, such as a full battery, is judged by its own other runs.
_HABIT = 3
# With fewer other runs, nothing shows how long a run normally lasts.
_FEWEST_RUNS = 5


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
    is_habit = np.bincount(same_value, repeats > 0)[same_value] > _HABIT
    chance = np.maximum.reduce(
        [
            _tie_rate_of_others(runs.series, repeats),
            _tie_rate_of_others(same_value, repeats) * is_habit,
            _share_that_repeat_nearby(runs.series, repeats),
        ]
    )
    longest = 1 + _CLUSTERING * np.log(_FALSE_ALARMS / count) / np.log(chance)
    return np.where(count > _FEWEST_RUNS, longest, np.inf)


def _tie_rate_of_others(ids: Ints, repeats: Ints) -> Floats:
    """The share of readings that repeat the one before, in the other runs with the same code."""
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
