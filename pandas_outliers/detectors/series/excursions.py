"""Runs of readings that jump away and come back, by an amount or by a factor."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ...parallel import CACHED_VALUES, blocks
from .grid import Clock
from .noise import LONGEST_BURST, SHORTEST_PULSE, Stepwise
from .readings import Readings, members, quantile_of_rows

# The way back is sought so far ahead, which keeps the time linear.
SHORTEST, LONGEST = 6, 10_000
# In upper quartiles of the steps outside. A jump is so large if the run lies far from the readings
# around it, and larger if all that shows a fault is a way back of the same size.
_JUMP, _MIRRORED_JUMP = 8.0, 11.0
# In interquartile ranges of those readings: how far the run lies, and how large such a jump is.
_FAR, _VISIBLE = 3.0, 1.5
# A series is back once this share of its jump is left.
_BACK = 0.25
# A way back that undoes a jump differs from it by at most this share.
_MIRROR = 0.3
# No third step of that size comes within so many lengths of the run.
_ALONE = 3
# Fainter runs are no stretches, but show what a series does by habit.
_NEAR_MISS = 0.15
# A jump by this factor is judged on logarithms too.
_FACTOR = 5.0
# The readings on each side that show how a series moves there.
_SIDE = 48
_MOST_JUMPS, _RUNS_AT_ONCE = 1000, 2000
# Runs that fill such a share of a series are a habit of it. A fault must then go so much further.
_MANY_RUNS, _SHARE_OF_MANY, _SHARE_OF_FEW, _BEYOND_A_HABIT = 8, 0.05, 0.2, 3
# One reading repeated is odd in itself, and needs this share of the distances.
_OF_AN_OUTAGE = 1 / 3


class Stretches(NamedTuple):
    """Runs of readings. One is flagged if its score is over the threshold."""

    starts: Ints
    lengths: Ints
    scores: Floats

    @classmethod
    def none(cls) -> "Stretches":
        return cls(np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0))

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
    by_factor = leaps(readings)
    scales = [
        (_Scale(readings, clock, lambda x: x), _jumps(readings, step, threshold)),
        (_Scale(readings, clock, _logarithms), by_factor),
    ]
    units = _other_units(readings, by_factor)
    pulses = [
        (scale, scale.uncommon(scale.lasting(jumps, SHORTEST_PULSE))) for scale, jumps in scales
    ]
    long = [scale.lasting(jumps, SHORTEST) for scale, jumps in pulses]
    runs = Stretches.joined(*(x.runs(own) for (x, _), own in zip(pulses, long, strict=True)))
    if not (runs.scores > threshold).any():
        return units
    short = (x.runs(np.setdiff1d(jumps, own)) for (x, jumps), own in zip(pulses, long, strict=True))
    runs = Stretches.joined(runs, *short)
    # Near misses count towards a habit, or the clearest weekends would seem to be faults.
    runs = runs.take(runs.scores > _NEAR_MISS * min(threshold, 1))
    is_fault = (runs.scores > threshold) & (runs.lengths >= SHORTEST)
    is_fault &= ~_are_habitual(readings, runs)
    return Stretches.joined(units, _apart(readings, runs.take(is_fault)))


def leaps(readings: Readings) -> Ints:
    """The places where a reading is many times as large, or as small, as the one before."""
    is_leap = np.zeros(len(readings), dtype=bool)
    for block in blocks(len(readings) - 1, CACHED_VALUES):
        ratios = readings.values[1:][block] / readings.values[:-1][block]
        is_leap[1:][block] = (
            ((ratios > _FACTOR) | (ratios < 1 / _FACTOR)) & (ratios > 0) & (ratios < np.inf)
        )
    is_leap[readings.starts] = False
    return np.flatnonzero(is_leap)


def _jumps(readings: Readings, step: Stepwise, threshold: float) -> Ints:
    """By the size of the steps a little earlier, which the run itself cannot have raised."""
    firsts = np.searchsorted(step.starts, readings.starts[readings.series_of(step.starts)])
    earlier = step.figures[np.maximum(np.arange(len(step.starts)) - 5, firsts)]
    return readings.jumps(replace(step, figures=earlier).each(), 2 * min(threshold, 1))


def _logarithms(values: Floats) -> Floats:
    return np.log(np.where(values == 0, np.nan, np.abs(values)))


@dataclass(frozen=True)
class _Scale:
    readings: Readings
    clock: Clock
    of: Callable[[Floats], Floats]

    def lasting(self, jumps: Ints, count: int) -> Ints:
        """The jumps after which so many readings are not yet back."""
        kept = []
        for block in blocks(len(jumps), CACHED_VALUES):
            own = jumps[block]
            for away in range(1, count):
                own = own[~((self._at(own + away) - self._at(own - 1)) / self._steps(own) < _BACK)]
            # The way back from a spike is no jump.
            own = own[~((self._near(own, -2) - self._at(own - 1)) / self._steps(own) > 0.5)]
            kept.append(own[own + count < self.readings.ends[self.readings.series_of(own)]])
        return np.concatenate(kept)

    def uncommon(self, jumps: Ints) -> Ints:
        """Hundreds of jumps in a series are a habit of it, which spares a look at each."""
        if len(jumps) <= _MOST_JUMPS:
            return jumps
        sizes = pd.Series(np.abs(self._steps(jumps)))
        own = sizes.groupby(self.readings.series_of(jumps))
        is_few = own.transform("size") <= _MOST_JUMPS
        return jumps[(is_few | (sizes > _BEYOND_A_HABIT * own.transform("median"))).to_numpy()]

    def runs(self, jumps: Ints) -> Stretches:
        parts = blocks(len(jumps), _RUNS_AT_ONCE) if len(jumps) else []
        return Stretches.joined(Stretches.none(), *(self._runs(jumps[block]) for block in parts))

    def _runs(self, starts: Ints) -> Stretches:
        size, before = self._steps(starts), self._at(starts - 1)
        back = self._first(starts, lambda i, at: (self._at(at) - before[i]) / size[i] < _BACK)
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
        centre, width = _centre_and_width(around.reshape(len(starts), 2 * _SIDE))
        inside = self._at(_all_along(starts, ends))
        off = np.abs(_quantile(inside) - centre)
        # The way out may take two steps, and the way back four.
        opening, closing = (
            np.fmax.reduce([np.abs(self._near(ground, i) - self._at(ground)) for i in steps])
            for ground, steps in ((starts - 1, (1, 2)), (ends, (-1, -2, -3, -4)))
        )
        opening /= self._widening(starts)
        # Both edges make half of the distance, unlike those of a flood or an epidemic.
        is_sudden = np.minimum(opening, closing / self._widening(ends)) > off / 2
        # It leaves from ordinary ground, and returns to stay.
        after = _quantile(self._near(ends[:, None], np.arange(5)))
        is_sudden &= (
            np.fmax(np.abs(self._at(starts - 1) - centre), np.abs(after - centre)) < off / 2
        )
        scores = np.minimum(opening / self._usual_step(starts, ends) / _JUMP, off / width / _FAR)
        scores[(np.ptp(inside, axis=1) == 0) & (ends - starts > LONGEST_BURST)] /= _OF_AN_OUTAGE
        return Stretches(starts, ends - starts, np.nan_to_num(scores * is_sudden))

    def _mirrored(self, starts: Ints, ends: Ints) -> Stretches:
        def edge(places: Ints) -> Floats:
            """The part of a step that is no edge of a spike."""
            near = np.arange(2 * SHORTEST - 1)
            before, after = (self._near(places[:, None], x) for x in (-1 - near, near))
            step = self._steps(places)
            moved = (_quantile(after) - _quantile(before)) * np.sign(step)
            return np.asarray(np.minimum(np.abs(step), 2 * moved) / self._widening(places))

        edges = np.minimum(edge(starts), edge(ends))
        sides = self._around(starts, ends, (ends - starts) // _SIDE + 1).reshape(-1, _SIDE)
        sides -= _quantile(np.diff(sides))[:, None] * np.arange(_SIDE)
        widths = edges / _centre_and_width(sides)[1].reshape(-1, 2).mean(axis=1)
        # Where such steps are common, one undoes another by chance, so the run must stand out more.
        is_alone = np.ones(len(starts), dtype=bool)
        for end, way in (starts, -1), (ends, 1):
            is_alone &= end == self._first(
                end,
                lambda i, at: np.abs(self._steps(at)) > edges[i] / 2,
                way,
                _ALONE * (ends - starts),
            )
        by_step = edges / self._usual_step(starts, ends) / _MIRRORED_JUMP
        scores = np.minimum(by_step, widths / np.where(is_alone, _VISIBLE, 2 * _FAR))
        return Stretches(starts, ends - starts, np.nan_to_num(scores))

    def _usual_step(self, starts: Ints, ends: Ints) -> Floats:
        """The upper quartile of the moves just outside each run; NaN where the series rests."""
        outside = self._around(starts, ends, np.ones_like(starts))
        moves = np.abs(np.diff(outside, axis=2)).reshape(len(starts), 2 * _SIDE - 2)
        moves[moves <= 0] = np.nan
        return np.where((moves > 0).sum(axis=1) > SHORTEST, _quantile(moves, 0.75), np.nan)

    def _first(
        self,
        starts: Ints,
        holds: Callable[[Ints, Ints], Bools],
        way: int = 1,
        within: Ints | None = None,
    ) -> Ints:
        """The first place after each start, or before it, at which a test holds; else the start."""
        readings, found = self.readings, starts.copy()
        series = readings.series_of(starts)
        # One reading at the very end does not show that the series is back.
        room = readings.ends[series] - starts - 2 if way > 0 else starts - readings.starts[series]
        # And a run of over half of its series is the series.
        room = np.minimum(room, readings.sizes[series] // 2 + 1 if within is None else within)
        open_, done = np.arange(len(starts)), 1
        while len(open_) and done < LONGEST:
            ahead = np.arange(done, min(2 * done + 16, LONGEST))
            for block in blocks(len(open_), CACHED_VALUES // len(ahead)):
                own = open_[block, None]
                hits = holds(own, starts[own] + way * ahead) & (ahead < room[own])
                found[own[:, 0]] += way * ahead[hits.argmax(axis=1)] * hits.any(axis=1)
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

    def _near(self, places: Ints, away: Ints | int) -> Floats:
        """So far from each place, or else at the end of its series."""
        series = self.readings.series_of(places)
        ends = self.readings.starts[series], self.readings.ends[series] - 1
        return self._at(np.clip(places + away, *ends))

    def _steps(self, places: Ints) -> Floats:
        return self._at(places) - self._at(places - 1)


def _all_along(starts: Ints, ends: Ints) -> Ints:
    """Some places all along each run."""
    return np.asarray(starts[:, None] + np.outer(ends - starts, np.arange(15)) // 15)


def _quantile(rows: Floats, share: float = 0.5) -> Floats:
    return quantile_of_rows(np.sort(rows, axis=1), share)


def _centre_and_width(rows: Floats) -> tuple[Floats, Floats]:
    """The median, and the width of the half nearest to it, which another fault cannot widen."""
    centre = _quantile(rows)
    return centre, 2 * _quantile(np.abs(rows - centre[:, None]))


def levels_of(readings: Readings, runs: Stretches) -> Floats:
    """About the median of each run."""
    return _quantile(readings.values[_all_along(runs.starts, runs.starts + runs.lengths)])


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
        usual = np.median(np.abs(offs[distinct]))
        is_much = count > 1 and share > (_SHARE_OF_MANY if count >= _MANY_RUNS else _SHARE_OF_FEW)
        if is_much or np.bincount(lengths).max() >= max(3, count / 2):
            is_habitual[own] = np.abs(offs[own]) < _BEYOND_A_HABIT * usual
    return is_habitual


def _apart(readings: Readings, runs: Stretches) -> Stretches:
    """The good readings between two runs look like one too, but are nearer the series' median."""
    medians, widths = readings.sampled(lambda x: np.stack(_centre_and_width(x)), readings.values)[
        :, readings.series_of(runs.starts)
    ]
    own = np.abs(levels_of(readings, runs) - medians)
    beside = np.abs(readings.values[runs.starts - 1] - medians)
    order = np.lexsort((-runs.lengths, -own))
    order = order[~(beside > _FAR * np.maximum(own, widths))[order]]
    is_taken, kept = np.zeros(len(readings), dtype=bool), []
    for i in order.tolist():
        start, end = runs.starts[i], runs.starts[i] + runs.lengths[i]
        if not is_taken[start - 1 : end + 1].any():
            is_taken[start:end] = True
            kept.append(i)
    return runs.take(np.array(kept, dtype=np.intp))


def _other_units(readings: Readings, places: Ints) -> Stretches:
    """The shorter side of a series' only leap, if that is by 100 or 1,000 and nothing else."""
    series = readings.series_of(places)
    is_only = np.bincount(series)[series] == 1
    places, series = places[is_only], series[is_only]
    powers = np.abs(np.log10(readings.values[places] / readings.values[places - 1]))
    is_unit = np.minimum(np.abs(powers - 2), np.abs(powers - 3)) < 0.05
    places, series = places[is_unit], series[is_unit]
    before, after = places - readings.starts[series], readings.ends[series] - places
    starts = np.where(before < after, readings.starts[series], places)
    runs = Stretches(starts, np.minimum(before, after), 10 ** powers[is_unit])
    # A new set point would not vary in proportion to its size.
    near = np.arange(1, SHORTEST)
    sides = (readings.values.take(places[:, None] + x, mode="clip") for x in (-near, near - 1))
    before, after = (np.ptp(side, axis=1) / np.abs(side[:, 0]) for side in sides)
    return runs.take(
        (runs.lengths >= SHORTEST) & (10 * np.minimum(before, after) > np.maximum(before, after))
    )
