"""The pace at which readings come, and their places on a regular grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...errors import TooFewRows
from ...table.long_frames import JITTER
from .readings import Readings

HOUR, DAY = 3600.0, 86_400.0
WEEK, YEAR = 7 * DAY, 365.25 * DAY

# A grid with more slots per reading than this would cost far more than the data is worth.
_MOST_SLOTS_PER_READING = 20
# STL takes a moment on a grid of this size, however few the readings.
_SMALL_GRID = 20_000
_FEWEST_STEPS = 5


@dataclass(frozen=True)
class Clock:
    """The usual step of each series, and the interval before each reading in such steps."""

    step: Floats
    intervals: Floats
    # Otherwise the step is in rows, or in the plain numbers that order them.
    in_seconds: bool

    @classmethod
    def of(cls, readings: Readings, times: Any, ticks_per_second: float | None) -> "Clock":
        intervals = readings.steps(times)
        step = np.nan_to_num(readings.sampled(_usual_interval, intervals, intervals > 0), nan=1.0)
        if ticks_per_second and times.dtype.kind == "f":
            # Seconds since 1970 are exact to a microsecond, and the error would add up over a day.
            step = np.where(step.round(6) > 0, step.round(6), step)
        intervals /= readings.each(step)
        # Single precision halves the memory, and is exact up to 16 million steps.
        intervals = intervals.astype(np.float32)
        return cls(step / (ticks_per_second or 1), intervals, ticks_per_second is not None)

    @property
    def is_regular(self) -> bool:
        """Whether nearly all intervals are whole steps."""
        return bool(np.mean(np.abs(self.intervals - np.rint(self.intervals)) < JITTER) >= 0.9)

    def slots(self, readings: Readings, most_per_reading: float) -> Ints:
        """Each reading's place on one grid, on which series follows series."""
        steps, most = np.rint(self.intervals), most_per_reading * readings.sizes
        # A stray date must not cost the series its season.
        steps[np.abs(steps) > readings.each(most / 2)] = 1
        # A series that would leave its grid nearly empty is taken as evenly spaced.
        steps = steps.astype(np.intp)
        steps[readings.each(readings.total(np.abs(steps)) > most)] = 1
        steps[readings.starts] = 1
        steps[:1] = 0
        return np.cumsum(steps, out=steps)


def _usual_interval(rows: Floats) -> Floats:
    """For each sorted row of intervals, the mean of those near its median, which suits months."""
    counts = (~np.isnan(rows)).sum(axis=1)
    median = rows[np.arange(len(rows)), np.maximum(counts - 1, 0) // 2]
    is_usual = np.abs(rows / median[:, None] - 1) < JITTER
    mean: Floats = np.where(is_usual, rows, 0).sum(axis=1) / is_usual.sum(axis=1)
    return mean


@dataclass(frozen=True)
class Grid:
    # The slot of each row. Rows at one time share a slot, and pauses leave slots empty.
    slots: Ints
    periods: list[int]
    # The usual time between readings, and the time that each period takes.
    step: float
    spans: list[float]


def lay_out(
    readings: Readings, times: Floats, in_seconds: bool, period: Sequence[Any] | None
) -> Grid:
    """For one series. Periods are counts of steps, or spans in seconds given as floats."""
    clock = Clock.of(readings, times, 1 if in_seconds else None)
    if not (clock.intervals > 0).any():
        raise TooFewRows("stl needs readings at several different times.")
    if period is None and not in_seconds:
        raise TooFewRows(
            "stl infers its period only from datetimes, in the index or in on=. Give period= as "
            "a number of rows, such as 12 for monthly data."
        )
    step, is_regular = float(clock.step[0]), clock.is_regular
    slots = clock.slots(readings, np.inf) if is_regular else np.rint((times - times[0]) / step)
    slots, week, year = (slots - slots.min()).astype(np.intp), WEEK / step, YEAR / step
    # The time that a step takes, with its share of the weekend if that is skipped.
    pace = step
    if in_seconds and round(week) == 7 and _skips_weekends(slots):
        slots, week, year, pace = _without_idle_phases(slots, 7)[0], 5, 261, step * 7 / 5

    if period is not None:
        periods = [each if isinstance(each, int) else _steps(each, week) for each in period]
    else:
        periods = _natural_periods(step, week, year, slots.max() + 1) if is_regular else []
    periods = sorted({p for p in periods if p > 1})
    grid = _compact(Grid(slots, periods, step, [p * pace for p in periods]))
    if period is None and _problem(grid):
        # Nobody asked for a season, so a trend alone will do.
        grid = _compact(Grid(slots, [], step, []))
    if problem := _problem(grid):
        raise TooFewRows(problem)
    return grid


def _compact(grid: Grid) -> Grid:
    """Without the phases that never have a reading, such as nights, and without long pauses."""
    slots, periods = grid.slots, grid.periods
    if periods and slots.max() >= periods[0] and all(p % periods[0] == 0 for p in periods):
        fewer, phases = _without_idle_phases(slots, periods[0])
        if 1 < phases <= 0.75 * periods[0]:
            slots, periods = fewer, [p // periods[0] * phases for p in periods]
    return replace(grid, slots=_shorten_pauses(slots, max(periods, default=1)), periods=periods)


def _problem(grid: Grid) -> str | None:
    length, longest = grid.slots.max() + 1, max(grid.periods, default=1)
    if length < max(2 * longest, _FEWEST_STEPS):
        return (
            f"stl needs two full periods, but period={longest} and the series spans {length} "
            "steps. Give a shorter period=, or use spike."
        )
    if length > max(_MOST_SLOTS_PER_READING * len(grid.slots), _SMALL_GRID):
        return (
            f"stl needs a reading in at least one of {_MOST_SLOTS_PER_READING} steps, but "
            f"{len(grid.slots):,} readings span {length:,}. Resample the series, or use spike."
        )
    return None


def _steps(seconds: float, steps_per_week: float) -> int:
    steps = seconds / WEEK * steps_per_week
    if steps < 1.5 or abs(steps - round(steps)) > JITTER + 0.01 * steps:
        raise ValueError(
            f"A period of {pd.Timedelta(seconds=seconds)} is {steps:.3g} steps of this series. "
            "Give one that is a whole number of steps, from 2 up."
        )
    return round(steps)


def _natural_periods(step: float, week: float, year: float, length: float) -> list[int]:
    cycles = [round(cycle) for cycle in (DAY / step, week, year) if cycle >= 1.9]
    # The shortest cycle is the series' own; longer ones join when it shows them often enough.
    return cycles[:1] + [cycle for cycle in cycles[1:2] if length >= 4 * cycle]


def _skips_weekends(slots: Ints) -> bool:
    return len(slots) >= 10 and len(np.unique(slots % 7)) == 5


def _without_idle_phases(slots: Ints, period: int) -> tuple[Ints, int]:
    """The slots among the phases that occur, and how many those are."""
    phases = np.unique(slots % period)
    return slots // period * len(phases) + np.searchsorted(phases, slots % period), len(phases)


def _shorten_pauses(slots: Ints, period: int) -> Ints:
    # Whole periods drop out of a long pause, so that one stray date cannot make the grid huge.
    intervals = np.diff(slots)
    intervals = np.where(intervals > 2 * period, intervals % period + period, intervals)
    return np.asarray(slots[0] + np.append(0, np.cumsum(intervals)))
