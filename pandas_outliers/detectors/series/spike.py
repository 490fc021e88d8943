"""Spikes and short bursts: readings that leave both of their neighbours, and come back."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...lazy import cached_property
from ...options import Period, Positive
from ...parallel import CACHED_VALUES, blocks
from ...table import Column, Table
from ...table.long_frames import JITTER, is_span, with_times
from ..fences.base import BoundsDetector
from ..fills import nearest_neighbour_value
from ..findings import Findings
from ..wording import NEARBY
from .base import Band, SeriesDetector, Track
from .grid import Clock
from .noise import (
    LONGEST_AT_AN_END,
    LONGEST_BURST,
    Stepwise,
    gross_values,
    large_step,
    without_pulses,
)
from .readings import Readings, medians, members, quantile_of_rows
from .seasons import BEYOND_CHANCE, Cycles

# Below this correlation of neighbours, the column rule judges a long tail better than they do.
LEAST_CORRELATION = 0.3
# A weaker one must lie further beyond chance.
_LEAST_AT_A_STEADY_PACE, _SURE = 0.05, 1.4
# A series wraps around if more than this share and count of its steps cross most of its range.
_FREQUENT, _FEW_LEAPS, _MOST_OF_RANGE = 0.01, 6, 0.8

_FEWEST_READINGS = 5
# The reach beyond the neighbours, in large steps: six standard deviations of white noise. On
# real series this flags about one value in a thousand.
_REACH = 2.65
# Taking off the season may shrink a large step to this share, so that most holidays stay.
_LEAST_SHARE_OF_STEP = 0.5
# Beyond this length, a burst must stand out as much more as a random walk would drift.
_PLAIN_BURST = 3


def neighbours_agree(readings: Readings, clock: Clock) -> Bools:
    """For each series, whether a reading tells of the next one."""
    low, high = readings.sampled(_outer_quantiles, readings.values)
    chance, correlation = BEYOND_CHANCE / np.sqrt(readings.sizes), correlations(readings)
    agree = correlation > np.maximum(LEAST_CORRELATION, chance)

    # Evenly spaced rows are readings, not separate events, so any sure dependence will do.
    is_steady = 2 * readings.total(np.abs(clock.intervals - 1) < JITTER) > readings.sizes
    agree |= is_steady & (np.abs(correlation) > np.maximum(_LEAST_AT_A_STEADY_PACE, _SURE * chance))
    return np.asarray(agree & ~_wraps_around(readings, high - low))


def correlations(readings: Readings) -> Floats:
    """Of neighbours, in von Neumann's form, which is near 1 even on a short trend."""
    low, high = readings.sampled(_outer_quantiles, readings.values)
    centred = readings.values - readings.each(low)
    centred /= readings.each(high - low)
    np.clip(centred, 0, 1, out=centred)
    centred -= readings.each(readings.total(centred) / readings.sizes)
    ratio = readings.total(readings.steps(centred) ** 2) / readings.total(centred**2)
    return np.asarray(1 - ratio / 2)


def _wraps_around(readings: Readings, bulk: Floats) -> Bools:
    """Whether each series fills a fixed range and often leaps across it, like a wind direction."""
    values, starts = readings.values, readings.starts
    whole = np.maximum.reduceat(values, starts) - np.minimum.reduceat(values, starts)
    most = _MOST_OF_RANGE * whole
    leaps = readings.total(np.abs(readings.steps()) > readings.each(most))
    wraps = (bulk > most) & (leaps > np.maximum(_FREQUENT * readings.sizes, _FEW_LEAPS))
    if wraps.any():
        # A pump is on or off, and has nothing in between.
        middle = np.minimum.reduceat(values, starts) + whole / 2
        is_between = np.abs(values - readings.each(middle)) < readings.each(whole / 4)
        wraps &= readings.total(is_between) > _FREQUENT * readings.sizes
    return np.asarray(wraps)


def _outer_quantiles(rows: Floats) -> Floats:
    return np.stack([quantile_of_rows(rows, 0.05), quantile_of_rows(rows, 0.95)])


@dataclass(frozen=True)
class SpikeSearch:
    readings: Readings
    clock: Clock
    period: Sequence[float] | None = None
    # The readings that another rule suspects.
    suspects: Bools | None = None
    # Those among them that no season may explain.
    wrong: Bools | None = None

    @cached_property
    def gross(self) -> Bools:
        return gross_values(self.readings)

    @cached_property
    def aside(self) -> Bools:
        """The readings that are judged like the others, but on which nothing is measured."""
        return self.gross if self.suspects is None else self.gross | self.suspects

    @cached_property
    def steps(self) -> Stepwise:
        return large_step(self.readings, self.aside)

    @cached_property
    def cycles(self) -> Cycles:
        return Cycles.find(self.readings, self.clock, self.steps, self.period, self.wrong)

    def is_predictable(self) -> Bools:
        """For each series, whether its readings tell of the next one, or of the next cycle."""
        # In a short series, one spike would undo the correlation.
        suspect = self.aside | _bursts(self.readings, self.steps.each(), _REACH)
        bridged = self.readings.with_values(self.readings.bridged(suspect))
        return neighbours_agree(bridged, self.clock) | (self.cycles.periods > 0)

    def season_and_step(self) -> tuple[Floats, Floats]:
        """What season adds to each reading, and the size of a large step without it."""
        season, least = self.cycles.season()
        if not self.cycles.periods.any():
            return season, self.steps.each()
        least /= _REACH
        np.maximum(least, self.steps.each(_LEAST_SHARE_OF_STEP), out=least)
        step = large_step(self.readings, self.aside, self.readings.values - season).each()
        return season, np.maximum(step, least, out=step)

    def band(self, threshold: float) -> Band:
        """Around the trusted neighbours of each reading. Arrays are reused, to save memory."""
        readings = self.readings
        season, reach = self.season_and_step()
        reach *= _REACH
        reach *= self._widening()
        levels = readings.with_values(
            readings.with_values(readings.values - season).bridged(self.aside)
        )
        _widen_ends(levels, reach)
        suspect = self.aside | without_pulses(readings, _bursts(levels, reach, threshold))
        low, high = _trusted_neighbours(levels, suspect)
        too_few = readings.each(readings.sizes < _FEWEST_READINGS)
        low[too_few] = high[too_few] = np.nan
        for block in blocks(len(readings), CACHED_VALUES):
            ends = np.fmin(low[block], high[block]), np.fmax(low[block], high[block])
            low[block], high[block] = (end + season[block] for end in ends)
            # Adding the season back must not turn rounding into a flag.
            reach[block] += readings.noise * np.abs(season[block])
        return Band(low, high, reach, threshold)

    def _widening(self) -> Floats:
        """A reading far in time from both neighbours may have drifted from them."""
        readings, intervals = self.readings, self.clock.intervals.copy()
        intervals[readings.starts] = np.inf
        intervals[:-1] = np.minimum(intervals[:-1], intervals[1:])
        return np.asarray(np.sqrt(np.maximum(intervals / 2, 1, out=intervals), out=intervals))


def _widen_ends(readings: Readings, reach: Floats) -> None:
    """The first and the last reading have one neighbour, and may carry on a steep trend."""
    is_long = readings.sizes >= _FEWEST_READINGS
    for ends, inward in ((readings.starts[is_long], 1), (readings.ends[is_long] - 1, -1)):
        own, near, next_ = (readings.values[ends + inward * i] for i in range(3))
        trend = np.where((own > near) == (near > next_), np.abs(near - next_), 0)
        reach[ends] = np.maximum(reach[ends], _REACH * trend)


def _bursts(readings: Readings, unit: Floats, factor: float) -> Bools:
    """Short runs of readings that all lie beyond those on either side by so many units."""
    values, jumps = readings.values, readings.jumps(unit, factor)
    found = np.zeros(len(values), dtype=bool)
    # Backward as well as forward, for a burst with which the series opens.
    for first, way in ((jumps, 1), (jumps - 1, -1)):
        found[_bursts_from(readings, factor * unit[first], first, way)] = True

    # Good readings between two spikes look like a burst too, but agree with the wider median.
    places = np.flatnonzero(found)
    series = readings.series_of(places)
    starts = np.maximum(places - LONGEST_BURST, readings.starts[series])
    ends = np.minimum(places + LONGEST_BURST + 1, readings.ends[series])
    found[places] = (
        np.abs(values[places] - medians(values, starts, ends)) > factor * unit[places] / 2
    )
    return found


def _bursts_from(readings: Readings, limit: Floats, first: Ints, way: int) -> Ints:
    """The places in the bursts that begin with a jump at `first`, going one way in time."""
    values, series = readings.values, readings.series_of(first)
    room = readings.ends[series] - first if way > 0 else first - readings.starts[series] + 1
    sign = np.sign(values[first] - values[first - way])
    before, least, found = sign * values[first - way], np.full(len(first), np.inf), []
    for length in range(1, LONGEST_BURST + 1):
        last = first + way * (length - 1)
        least = np.minimum(least, sign * values.take(last, mode="clip"))
        returns = length < room
        after = np.where(returns, sign * values.take(last + way, mode="clip"), -np.inf)
        # Several readings at the very end are as likely a new level, unless they are far off.
        factor = np.where(returns, np.sqrt(max(length / _PLAIN_BURST, 1)), length)
        is_burst = least - np.maximum(before, after) > factor * limit
        is_burst &= returns | ((length == room) & (length <= LONGEST_AT_AN_END))
        starts = np.minimum(first, last)[is_burst]
        found.append(members(starts, np.full(len(starts), length)))
    return np.concatenate(found)


def _trusted_neighbours(readings: Readings, suspect: Bools) -> tuple[Floats, Floats]:
    """The nearest good value before and after each reading. The latter overwrite the readings."""
    level = readings.values
    places = np.flatnonzero(np.append(suspect[1:], False) | np.append(False, suspect[:-1]))
    nearest = [np.where(at >= 0, level[at], np.nan) for at in readings.neighbours(~suspect, places)]
    before, after = np.roll(level, 1), level
    after[:-1] = after[1:]
    before[readings.starts] = after[readings.ends - 1] = np.nan
    before[places], after[places] = nearest
    return before, after


@dataclass(frozen=True, kw_only=True)
class Spike(SeriesDetector, BoundsDetector):
    name = "spike"

    threshold: Positive = 1
    period: Period | None = None

    def ordered(self, table: Table) -> Table:
        return with_times(table) if is_span(self.period) else super().ordered(table)

    def along(self, column: Column, table: Table) -> Findings:
        options = self.options_for(column)
        track = Track(table.timeline, options.values(column), options.noise)
        sizes = track.readings.sizes
        search = SpikeSearch(track.readings, track.clock, track.periods(self.period))
        self.warn_of_left_out(column, track, int(sizes[sizes >= _FEWEST_READINGS].sum()))

        # A flagged cell gets the value of a good one next to it, so that `clip` invents none.
        def clipped(found: Findings) -> Floats:
            nearest = nearest_neighbour_value(table.timeline, found)
            return np.where(np.isnan(nearest), found.column.values[found.flagged], nearest)

        found = track.beyond_band(search.band(self.threshold), column, options, self.name, NEARBY)
        return found.changed(clipped=clipped)
