"""The seasons of many series at once, from the steps that nearby cycles take at the same phase."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ...parallel import CACHED_VALUES, blocks
from .grid import DAY, HOUR, WEEK, YEAR, Clock
from .noise import Stepwise
from .readings import Readings

# Tried where the rows have no times: quarters, weekdays, days, months and hours.
_COMMON_PERIODS = (4, 5, 7, 12, 24)
# The cycles that are compared, and how many of them must have a reading for a robust median.
_OTHER_CYCLES, _FEWEST_CYCLES = 6, 3
# Office hours fill a quarter of their grid. A much emptier one is not worth its memory.
_MOST_SLOTS_PER_READING = 8
# How closely steps must correlate with those a period earlier. Under a half, taking off one
# earlier cycle would add noise; the median of six needs less.
_LEAST_LIKENESS = 0.25
# A leap is this many large steps. A peak that recurs in four cycles makes six that recur.
_LEAP, _FEWEST_LEAPS = 2, 6
# In standard errors of a correlation, each one over the root of the count.
BEYOND_CHANCE = 2.5


class Season(NamedTuple):
    # What season adds to each reading, up to a slow drift.
    values: Floats
    # How far the middle cycles disagree there, as they do where a pattern changes.
    doubt: Floats


@dataclass(frozen=True)
class Cycles:
    """Series on a regular grid, with the period of each in steps; 0 where it has no season."""

    readings: Readings
    slots: Ints
    firsts: Ints
    lengths: Ints
    periods: Ints
    # The readings that no season may explain.
    wrong: Bools | None

    @classmethod
    def find(
        cls,
        readings: Readings,
        clock: Clock,
        size: Stepwise,
        period: Sequence[float] | None = None,
        wrong: Bools | None = None,
    ) -> "Cycles":
        """`size` is that of a large step. A period is a count of steps, or seconds as a float."""
        slots = clock.slots(readings, _MOST_SLOTS_PER_READING)
        # The hour that a clock change repeats shares one slot.
        np.maximum.accumulate(slots, out=slots)
        slots = slots.astype(np.int32) if slots[-1:].sum() < 2**29 else slots
        firsts = slots[readings.starts]
        lengths = slots[readings.ends - 1] - firsts + 1
        steps = readings.steps(None if wrong is None else readings.bridged(wrong))
        steps /= size.each()
        steps = np.nan_to_num(steps.astype(np.float32), copy=False)
        leaps = np.flatnonzero(np.abs(steps) > _LEAP)
        leap_grid = np.zeros(lengths.sum() + 1, dtype=np.int8)
        leap_grid[slots[leaps]] = np.sign(steps[leaps])
        np.clip(steps, -1, 1, out=steps)
        steps -= readings.each(readings.total(steps) / readings.sizes)
        grid = np.zeros(lengths.sum() + 1, dtype=np.float32)
        grid[slots] = steps
        power = readings.total(steps**2)

        best = np.zeros(len(lengths), dtype=np.intp)
        to_beat = np.maximum(_LEAST_LIKENESS, BEYOND_CHANCE / np.sqrt(readings.sizes))
        to_beat = to_beat if period is None else np.full(len(lengths), -np.inf)
        for candidate in _candidates(clock, period):
            fits = (candidate >= 2) & ((_FEWEST_CYCLES + 1) * candidate <= lengths)
            if not fits.any():
                continue
            lag = np.where(fits, candidate, 0).astype(slots.dtype)
            earlier = slots - readings.each(lag)
            earlier[earlier < readings.each(firsts)] = -1
            likeness = readings.total(steps * grid[earlier]) / power
            # A rare peak, such as a nightly job, is lost in that sum, but its leaps recur.
            recurs = leap_grid[slots[leaps]] * leap_grid[earlier[leaps]] > 0
            likeness = np.fmax(likeness, _share(recurs, readings.series_of(leaps), len(lengths)))
            likeness /= 1 - lag / lengths
            wins = fits & (likeness > to_beat)
            best, to_beat = np.where(wins, lag, best), np.where(wins, likeness, to_beat)
        return cls(readings, slots, firsts, lengths, best, wrong)

    def season(self) -> Season:
        readings = self.readings
        if not self.periods.any():
            return Season(*[np.broadcast_to(0.0, len(readings))] * 2)
        usual, doubt = self._usual_steps()
        usual[readings.starts] = doubt[readings.starts] = 0
        doubt[:-1] = np.maximum(doubt[:-1], doubt[1:])
        if len(self.periods) == 1:
            return Season(np.cumsum(usual, out=usual), doubt)
        # One sum over all series would lose the digits of a small series after a large one.
        series = readings.each(np.arange(len(self.periods)))
        return Season(pd.Series(usual).groupby(series).cumsum().to_numpy(), doubt)

    def _usual_steps(self) -> tuple[Floats, Floats]:
        """The median, over the nearest other cycles, of the step that leads to each reading."""
        slots, each = self.slots, self.readings.each
        grid = np.full(self.lengths.sum(), np.nan)
        grid[slots] = self.readings.values
        if self.wrong is not None:
            grid[slots[self.wrong]] = np.nan
        period, first, length = each(self.periods), each(self.firsts), each(self.lengths)
        usual, doubt = np.zeros(len(slots)), np.zeros(len(slots))
        others = np.arange(_OTHER_CYCLES)[:, None]
        for block in blocks(len(slots) - 1, CACHED_VALUES // 8):
            own = slice(block.start + 1, block.stop + 1)
            here, cycle, start = slots[own], np.maximum(period[own], 1), first[own]
            before, last = np.maximum(slots[block], start), start + length[own] - 1
            earlier, later = (before - start) // cycle, (last - here) // cycle
            # Near an end, more cycles come from the other side.
            back = np.minimum(earlier, np.maximum(_OTHER_CYCLES // 2, _OTHER_CYCLES - later))
            away = others - back + (others >= back)
            shift = away * cycle
            steps = grid.take(here + shift, mode="clip") - grid.take(before + shift, mode="clip")
            steps[away > later] = np.nan
            low, high = _middle_of_six(steps)
            median = low / 2 + high / 2
            usual[own], doubt[own] = np.where(
                np.isfinite(median) & (period[own] > 0), [median, high - low], 0
            )
        return usual, doubt


def _share(recurs: Bools, series: Ints, count: int) -> Floats:
    """For each series, the share of its leaps that recur; NaN where too few do to tell."""
    recurring = np.bincount(series, recurs, count)
    share = recurring / np.bincount(series, minlength=count)
    return np.where(recurring >= _FEWEST_LEAPS, share, np.nan)


def _candidates(clock: Clock, period: Sequence[float] | None) -> list[Floats]:
    """Periods to try, in steps of each series."""
    if period is None:
        period = (HOUR, DAY, WEEK, YEAR) if clock.in_seconds else _COMMON_PERIODS
    return [
        np.full(len(clock.step), each) if isinstance(each, int) else np.rint(each / clock.step)
        for each in period
    ]


def _middle_of_six(steps: Floats) -> tuple[Floats, Floats]:
    """The two middle values down each column; NaN where too few are present."""
    a, b, c, d, e, f = steps
    low, high = np.minimum, np.maximum
    # A sorting network is several times faster than sorting such short rows.
    a, b, d, e = low(a, b), high(a, b), low(d, e), high(d, e)
    a, b, c = low(a, c), high(a, low(b, c)), high(b, c)
    d, e, f = low(d, f), high(d, low(e, f)), high(e, f)
    third = high(high(low(a, f), low(b, e)), low(c, d))
    fourth = low(low(high(a, f), high(b, e)), high(c, d))

    partial = np.flatnonzero(np.isnan(third))
    rows, lines = np.sort(steps[:, partial].T, axis=1), np.arange(len(partial))
    count = (~np.isnan(rows)).sum(axis=1)
    third[partial] = np.where(count >= _FEWEST_CYCLES, rows[lines, (count - 1) // 2], np.nan)
    fourth[partial] = rows[lines, count // 2]
    return third, fourth
