"""Runs of readings that jump away and come back, by an amount or by a factor."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...parallel import CACHED_VALUES, blocks
from .grid import Clock
from .noise import Stepwise
from .readings import Readings, members, quantile_of_rows

# The way back is sought so far ahead, which keeps the time linear.
SHORTEST, LONGEST = 6, 10_000
# In upper quartiles of the steps outside. A jump is so large if the run lies far from the readings
# around it, and larger if all that shows a fault is a way back of the same size.
_JUMP, _MIRRORED_JUMP = 8.0, 11.0
# In interquartile ranges of those readings: how far the run lies, and how large such a jump is.
_FAR, _VISIBLE = 3.0, 1.5
# A way back that undoes a jump differs from it by at most this share.
_MIRROR = 0.3
# Shorter and fainter runs are no stretches, but show what a series does by habit.
_SHORTEST_PULSE, _NEAR_MISS = 3, 0.15
# A jump by this factor is judged on logarithms too.
_FACTOR = 5.0
# The readings on each side that show how a series moves there.
_SIDE = 48
# Runs that fill this share of a series are a habit of it. A fault must then go so much further.
_HABITUAL_SHARE, _BEYOND_A_HABIT = 0.05, 3


class Stretches(NamedTuple):
    """Runs of readings. One is flagged if its score is over the threshold."""

    starts: Ints
    lengths: Ints
    scores: Floats

    @classmethod
    def joined(cls, *parts: "Stretches") -> "Stretches":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: Bools | Ints) -> "Stretches":
        return Stretches._make(part[chosen] for part in self)

    def mask(self, count: int) -> Bools:
        mask = np.zeros(count, dtype=bool)
        mask[members(self.starts, self.lengths)] = True
        return mask


def excursions(readings: Readings, clock: Clock, step: Stepwise, threshold: float) -> Stretches:
    """`step` is the size of a large step. None of the runs overlap."""
    found = [
        scale.runs(jumps)
        for scale, jumps in (
            (_Scale(readings, clock, lambda x: x), _jumps(readings, step, threshold)),
            (_Scale(readings, clock, _logarithms), leaps(readings, _FACTOR)),
        )
        if len(jumps)
    ]
    units = _other_units(readings)
    if not found or not len((runs := Stretches.joined(*found)).starts):
        return units
    # Near misses count towards a habit, or the clearest weekends would seem to be faults.
    runs = runs.take(runs.scores > _NEAR_MISS * min(threshold, 1))
    is_fault = (runs.scores > threshold) & (runs.lengths >= SHORTEST)
    if is_fault.any():
        is_fault &= ~_are_habitual(readings, runs)
    return Stretches.joined(units, _apart(readings, runs.take(is_fault)))


def leaps(readings: Readings, factor: float) -> Ints:
    """The places where a reading is over so many times as large, or as small, as the one before."""
    found = []
    for block in blocks(len(readings) - 1, CACHED_VALUES):
        ratios = np.abs(readings.values[1:][block] / readings.values[:-1][block])
        is_leap = (ratios > factor) & (ratios < np.inf) | (ratios < 1 / factor) & (ratios > 0)
        found.append(np.flatnonzero(is_leap) + block.start + 1)
    return np.setdiff1d(np.concatenate(found), readings.starts, assume_unique=True)


def _jumps(readings: Readings, step: Stepwise, threshold: float) -> Ints:
    """By the size of the steps a little earlier, which the run itself cannot have raised."""
    firsts = np.searchsorted(step.starts, readings.starts[readings.series_of(step.starts)])
    earlier = step.figures[np.maximum(np.arange(len(step.starts)) - 5, firsts)]
    least = np.repeat(2 * min(threshold, 1) * earlier, np.diff(step.starts, append=len(readings)))
    steps = readings.steps()
    return np.flatnonzero(np.abs(steps, out=steps) > least)


def _logarithms(values: Floats) -> Floats:
    return np.log(np.where(values == 0, np.nan, np.abs(values)))


@dataclass(frozen=True)
class _Scale:
    readings: Readings
    clock: Clock
    of: Callable[[Floats], Floats]

    def runs(self, jumps: Ints) -> Stretches:
        size, ends = self._steps(jumps), self.readings.ends[self.readings.series_of(jumps)]
        ahead = self._at(jumps[:, None] + np.arange(_SHORTEST_PULSE)) - self._at(jumps - 1)[:, None]
        lasts = ~(ahead / size[:, None] < 0.5).any(axis=1) & (jumps + SHORTEST < ends)
        parts = [
            self._runs(jumps[lasts][block])
            for block in blocks(int(lasts.sum()), CACHED_VALUES // _SIDE)
        ]
        return Stretches.joined(*parts)

    def _runs(self, starts: Ints) -> Stretches:
        size, before = self._steps(starts), self._at(starts - 1)
        back = self._first(starts, lambda i, at: (self._at(at) - before[i]) / size[i] < 0.5)
        # Where the series drifts meanwhile, the next great step shows the way back.
        undone = self._first(starts, lambda i, at: np.abs(self._steps(at) / size[i]) > 0.5)
        is_back, is_undone = back > starts, undone - starts >= SHORTEST
        is_undone &= np.abs(self._steps(undone) / size + 1) < _MIRROR
        return Stretches.joined(
            self._far(starts[is_back], back[is_back]),
            self._mirrored(starts[is_undone], undone[is_undone]),
        )

    def _far(self, starts: Ints, ends: Ints) -> Stretches:
        around = self._around(starts, ends, np.maximum(3 * (ends - starts) // _SIDE, 2))
        low, centre, high = _quantiles(around.reshape(len(starts), 2 * _SIDE), 0.25, 0.5, 0.75)
        off = np.abs(_quantiles(self._at(_spread(starts, ends)), 0.5)[0] - centre)
        # The way back may take two steps.
        closing = np.fmax(*(np.abs(self._at(ends - i) - self._at(ends)) for i in (1, 2)))
        opening = np.abs(self._steps(starts)) / self._widening(starts)
        # Both edges make half of the distance, unlike those of a flood or an epidemic.
        is_sudden = np.minimum(opening, closing / self._widening(ends)) > off / 2
        is_sudden &= np.abs(self._at(starts - 1) - centre) < off / 2
        scores = np.minimum(
            opening / self._usual_step(starts, ends) / _JUMP, off / (high - low) / _FAR
        )
        return Stretches(starts, ends - starts, np.nan_to_num(scores * is_sudden))

    def _mirrored(self, starts: Ints, ends: Ints) -> Stretches:
        def lasting(places: Ints) -> Floats:
            """The part of a step that is no edge of a spike."""
            near = np.arange(2 * SHORTEST - 1)
            before, after = (self._at(places[:, None] + x) for x in (-1 - near, near))
            step = self._steps(places)
            moved = (_quantiles(after, 0.5)[0] - _quantiles(before, 0.5)[0]) * np.sign(step)
            return np.asarray(np.minimum(np.abs(step), 2 * moved) / self._widening(places))

        edges = np.minimum(lasting(starts), lasting(ends))
        sides = self._around(starts, ends, (ends - starts) // _SIDE + 1).reshape(-1, _SIDE)
        low, high = _quantiles(sides, 0.25, 0.75)
        width = (high - low).reshape(-1, 2).mean(axis=1)
        scores = np.minimum(
            edges / self._usual_step(starts, ends) / _MIRRORED_JUMP, edges / width / _VISIBLE
        )
        return Stretches(starts, ends - starts, np.nan_to_num(scores))

    def _usual_step(self, starts: Ints, ends: Ints) -> Floats:
        """The upper quartile of the moves just outside each run; NaN where the series rests."""
        outside = self._around(starts, ends, np.ones_like(starts))
        moves = np.abs(np.diff(outside, axis=2)).reshape(len(starts), 2 * _SIDE - 2)
        moves[moves <= 0] = np.nan
        return np.where((moves > 0).sum(axis=1) > SHORTEST, _quantiles(moves, 0.75)[0], np.nan)

    def _first(self, starts: Ints, holds: Callable[[Ints, Ints], Bools]) -> Ints:
        """The first place after each start at which a test holds, or else the start."""
        readings, found = self.readings, starts.copy()
        series = readings.series_of(starts)
        # A run of over half of its series is the series.
        # And one reading at the very end does not show that the series is back.
        room = np.minimum(readings.ends[series] - starts - 2, readings.sizes[series] // 2 + 1)
        open_, done = np.arange(len(starts)), 1
        while len(open_) and done < LONGEST:
            ahead = np.arange(done, min(4 * done + 16, LONGEST))
            for block in blocks(len(open_), CACHED_VALUES // len(ahead)):
                own = open_[block]
                hits = holds(own[:, None], starts[own, None] + ahead) & (ahead < room[own, None])
                found[own] += ahead[hits.argmax(axis=1)] * hits.any(axis=1)
            done = ahead[-1] + 1
            open_ = open_[(found[open_] == starts[open_]) & (room[open_] > done)]
        return found

    def _around(self, starts: Ints, ends: Ints, strides: Ints) -> Floats:
        """Readings before and after each run, shaped (run, side, reading); NaN past its series."""
        away, series = np.outer(strides, np.arange(_SIDE)), self.readings.series_of(starts)
        places = np.stack([starts[:, None] - 1 - away, ends[:, None] + away], axis=1)
        first, last = (x[series, None, None] for x in (self.readings.starts, self.readings.ends))
        return np.where((places >= first) & (places < last), self._at(places), np.nan)

    def _widening(self, places: Ints) -> Floats:
        """After a pause in time, a series may have drifted anywhere."""
        return np.asarray(np.sqrt(np.maximum(self.clock.intervals[places] / 4, 1)))

    def _at(self, places: Ints) -> Floats:
        return self.of(self.readings.values.take(places, mode="clip"))

    def _steps(self, places: Ints) -> Floats:
        return self._at(places) - self._at(places - 1)


def _spread(starts: Ints, ends: Ints) -> Ints:
    """Some places all along each run."""
    return starts[:, None] + np.outer(ends - starts, np.arange(15)) // 15


def _quantiles(rows: Floats, *shares: float) -> list[Floats]:
    rows = np.sort(rows, axis=1)
    return [quantile_of_rows(rows, share) for share in shares]


def levels_of(readings: Readings, runs: Stretches) -> Floats:
    """About the median of each run."""
    return _quantiles(readings.values[_spread(runs.starts, runs.starts + runs.lengths)], 0.5)[0]


def _are_habitual(readings: Readings, runs: Stretches) -> Bools:
    """Weekends, shifts and pumps: runs to one side that fill much of a series, or last alike."""
    offs = levels_of(readings, runs) - readings.values[runs.starts - 1]
    series, is_habitual = readings.series_of(runs.starts), np.zeros(len(offs), dtype=bool)
    sorts = 2 * series + (offs > 0)
    order = np.lexsort((-runs.lengths, sorts))
    for own in np.split(order, np.flatnonzero(np.diff(sorts[order])) + 1):
        if len(own) < 2:
            continue
        # Several searches may have found one run.
        distinct = own[np.unique(runs.starts[own] + runs.lengths[own], return_index=True)[1]]
        lengths, count = runs.lengths[distinct], len(distinct)
        share = lengths.sum() / readings.sizes[series[own[0]]]
        is_much = count > 1 and share > _HABITUAL_SHARE * (1 if count > 2 else 4)
        if is_much or np.bincount(lengths).max() >= max(3, count / 2):
            usual = np.median(np.abs(offs[distinct]))
            is_habitual[own] = np.abs(offs[own]) < _BEYOND_A_HABIT * usual
    return is_habitual


def _apart(readings: Readings, runs: Stretches) -> Stretches:
    """The good readings between two runs look like one too, but are nearer the series' median."""
    medians = readings.sampled(quantile_of_rows, readings.values)[readings.series_of(runs.starts)]
    order = np.lexsort((-runs.lengths, -np.abs(levels_of(readings, runs) - medians)))
    is_taken, kept = np.zeros(len(readings), dtype=bool), []
    for i in order.tolist():
        start, end = runs.starts[i], runs.starts[i] + runs.lengths[i]
        if not is_taken[start - 1 : end + 1].any():
            is_taken[start:end] = True
            kept.append(i)
    return runs.take(np.array(kept, dtype=np.intp))


def _other_units(readings: Readings) -> Stretches:
    """The shorter side of a series' only leap, if that is by 100 or 1,000 and nothing else."""
    places = leaps(readings, 2)
    series = readings.series_of(places)
    powers = np.abs(np.log10(readings.values[places] / readings.values[places - 1]))
    is_unit = (np.minimum(np.abs(powers - 2), np.abs(powers - 3)) < 0.05) & (
        np.bincount(series)[series] == 1
    )
    places, series = places[is_unit], series[is_unit]
    before, after = places - readings.starts[series], readings.ends[series] - places
    starts = np.where(before < after, readings.starts[series], places)
    runs = Stretches(starts, np.minimum(before, after), 10 ** powers[is_unit])
    return runs.take(runs.lengths >= SHORTEST)
