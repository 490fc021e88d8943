"""How much a series varies around each reading, and the gross values that this must leave out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...parallel import CACHED_VALUES, blocks
from ...stats.spreads import LONE_VALUE_SPREADS, are_lone
from .readings import Readings, count_between, members, of_stretches, quantile_of_rows, runs_of

# Readings share a window in blocks of this many, which makes the work a fraction of a rolling one.
_BLOCK = 12
# A wide window is steady, and a narrow one follows a sudden unrest.
_WIDE, _NARROW = 96, 24
# The narrow window's upper quartile counts for this much, so it leads only in true unrest.
_SHARE_OF_UNREST = 0.9
# For normal data, the size that one value in ten exceeds, over the mean size.
_LARGE_PER_MEAN = 2.06
# An amount enters the mean as at most this many large ones, so that spikes cannot hide each other.
_CAP = 2
# Rare but regular large steps, as of a pump that switches, count for little in a mean.
_LEAST_SHARE_OF_QUANTILE = 0.7
# A spike makes two large steps, which must not set the scale of a short series.
_ALWAYS_LEFT_OUT = 2
# A quantile of n amounts is raised by this many n-ths, for its own uncertainty.
_SHORT_SERIES_MARGIN = 4

# A longer departure is a change of level.
LONGEST_BURST = 10
# At either end of a series, there is no telling whether it comes back.
LONGEST_AT_AN_END = 3
# In MADs of the distinct values: about 13 standard deviations.
_FAR = 20
# A far value is also this many times as far out as those before it.
_GAP = 3
# Up to this many runs of far values count as errors, however much of the series they cover.
_FEW_RUNS = 3
# Far values in a larger share, such as one day in seven, are normal unless single and irregular.
_LARGEST_SHARE = 1 / 8
# Bursts of this length are normal, as when a pump runs, once they cover this share of the series.
SHORTEST_PULSE, _SHARE_OF_PULSES = 3, 0.04


@dataclass(frozen=True)
class Stepwise:
    """A figure for each reading, kept once for each block of readings."""

    figures: Floats
    starts: Ints
    count: int

    def at(self, block: slice) -> Floats:
        places = np.arange(block.start, block.stop, dtype=self.starts.dtype)
        return self.figures[np.searchsorted(self.starts, places, side="right") - 1]

    def each(self, factor: float = 1.0) -> Floats:
        return np.repeat(factor * self.figures, np.diff(self.starts, append=self.count))


def large_step(
    readings: Readings, aside: Bools, level: Floats | None = None, center: bool = True
) -> Stepwise:
    """Around each reading, a large step: the size that about one step in ten exceeds.

    The steps are those of `level`, or else of the values. Ties are not counted: they say nothing
    of how far a series moves when it does. Nor are steps to and from the readings set aside.
    """
    level = readings.values if level is None else level
    counted = readings.moves & ~aside
    counted[1:] &= ~aside[:-1]
    size = large_amount(readings, _sizes_of_steps(level, counted), counted, center)
    if center and (unknown := np.isnan(size.figures)).any():
        # The series is constant, apart from the values that were set aside.
        span = np.maximum.reduceat(level, readings.starts) / LONE_VALUE_SPREADS
        span -= np.minimum.reduceat(level, readings.starts) / LONE_VALUE_SPREADS
        size.figures[unknown] = span[readings.series_of(size.starts[unknown])]
    return size


def large_amount(
    readings: Readings, amounts: Floats, counted: Bools, center: bool = True
) -> Stepwise:
    """As `large_step`, for any amounts, one for each counted reading. NaN where there are none."""
    layout = _Blocks.of(readings, counted)
    starts, counts = layout.window(_WIDE, center, stride=2 * _BLOCK)
    # Neighbouring blocks often have the same wide window, which is then sorted once.
    is_new = (np.diff(starts, prepend=-1) != 0) | (np.diff(counts, prepend=-1) != 0)
    size = of_stretches(_steady_size, amounts, starts[is_new], counts[is_new])
    size = size[np.cumsum(is_new) - 1]
    del starts, counts
    unrest = of_stretches(_size_in_unrest, amounts, *layout.window(_NARROW, center))
    np.maximum(size, unrest, out=size)
    if center:
        size *= 1 + _SHORT_SERIES_MARGIN / np.maximum(layout.series_end - layout.series_start, 4)
    return Stepwise(size, layout.starts, len(readings))


def _sizes_of_steps(level: Floats, counted: Bools) -> Floats:
    sizes, done = np.empty(np.count_nonzero(counted)), 0
    for block in blocks(len(level) - 1, CACHED_VALUES):
        steps = (level[1:][block] - level[:-1][block])[counted[1:][block]]
        sizes[done : done + len(steps)] = np.abs(steps)
        done += len(steps)
    return sizes


@dataclass(frozen=True)
class _Blocks:
    """For each block of readings: where it starts, and where its amounts and its series' lie."""

    starts: Ints
    edges: Ints
    series_start: Ints
    series_end: Ints

    @classmethod
    def of(cls, readings: Readings, counted: Bools) -> "_Blocks":
        counts = -(-readings.sizes // _BLOCK)
        firsts = np.cumsum(counts) - counts
        # Narrow integers halve the memory of everything that follows.
        dtype: Any = np.int32 if len(readings) < 2**30 else np.intp
        starts = np.repeat(readings.starts - firsts * _BLOCK, counts)
        starts = (starts + np.arange(len(starts)) * _BLOCK).astype(dtype)
        edges = np.append(0, np.cumsum(count_between(counted, starts))).astype(dtype)
        bounds = np.repeat(edges[firsts], counts), np.repeat(edges[firsts + counts], counts)
        return cls(starts, edges, *bounds)

    def window(self, width: int, center: bool, stride: int = 1) -> tuple[Ints, Ints]:
        """The start and count of the nearest `width` amounts, or of the latest before the block."""
        if not center:
            counts = np.minimum(width, self.edges[:-1] - self.series_start)
            return self.edges[:-1] - counts, counts
        counts = np.minimum(width, self.series_end - self.series_start)
        starts = (self.edges[:-1] + self.edges[1:] - width + stride) // 2
        starts -= (starts - self.series_start) % stride
        return np.clip(starts, self.series_start, self.series_end - counts), counts


def _steady_size(rows: Floats, counts: Ints) -> Floats:
    """The 90% quantile, or less where the mean shows that it is high by chance."""
    quantile = _quantile(rows, counts, 0.9)
    capped = np.minimum(rows, _CAP * quantile[:, None], out=rows)
    mean = np.fmax(capped, 0, out=capped).sum(axis=1) / counts
    size: Floats = np.clip(_LARGE_PER_MEAN * mean, _LEAST_SHARE_OF_QUANTILE * quantile, quantile)
    return size


def _size_in_unrest(rows: Floats, counts: Ints) -> Floats:
    return _SHARE_OF_UNREST * _quantile(rows, counts, 0.75)


def _quantile(rows: Floats, counts: Ints, share: float) -> Floats:
    ranks = np.minimum((share * counts).astype(np.intp), counts - 1 - _ALWAYS_LEFT_OUT)
    return rows[np.arange(len(rows)), np.maximum(ranks, (counts - 1) // 2)]


def gross_values(readings: Readings) -> Bools:
    """Far values that come in short bursts, or as one reading repeated through an outage."""
    gross = passing(readings, _far(readings))
    starts, lengths = runs_of(gross, readings)
    series, count = readings.series_of(starts), len(readings.sizes)
    runs, cells = np.bincount(series, minlength=count), np.bincount(series, lengths, count)
    # Weekends come at even intervals, and errors do not.
    is_even = (np.diff(starts, 2) == 0) & (series[2:] == series[:-2])
    are_regular = 2 * np.bincount(series[2:], is_even, count) > runs - 2
    are_scattered = (cells < 2 * runs) & (2 * cells < readings.sizes)
    are_rare = (runs <= _FEW_RUNS) | (cells <= _LARGEST_SHARE * readings.sizes)
    return np.asarray(gross & readings.each(are_rare | (are_scattered & ~are_regular)))


def passing(readings: Readings, far: Bools) -> Bools:
    """The far values, less those that make a lasting level."""
    starts, lengths = runs_of(far, readings)
    series = readings.series_of(starts)
    is_outage = _are_constant(readings, starts, lengths)
    at_an_end = (starts == readings.starts[series]) | (starts + lengths == readings.ends[series])
    longest = np.where(at_an_end, LONGEST_AT_AN_END, LONGEST_BURST)
    passes = is_outage | (lengths <= np.minimum(longest, readings.sizes[series] // 3))
    kept = np.zeros(len(readings), dtype=bool)
    kept[members(starts[passes], lengths[passes])] = True
    return kept


def without_pulses(readings: Readings, marked: Bools) -> Bools:
    """Less the bursts of live readings in a series that has them often, as a pump does."""
    starts, lengths = runs_of(marked, readings)
    is_pulse = (lengths >= SHORTEST_PULSE) & ~_are_constant(readings, starts, lengths)
    starts, lengths = starts[is_pulse], lengths[is_pulse]
    series = readings.series_of(starts)
    is_much = np.bincount(series, lengths)[series] > _SHARE_OF_PULSES * readings.sizes[series]
    is_usual = is_much & (np.bincount(series)[series] > _FEW_RUNS)
    kept = marked.copy()
    kept[members(starts[is_usual], lengths[is_usual])] = False
    return kept


def _are_constant(readings: Readings, starts: Ints, lengths: Ints) -> Bools:
    run = np.repeat(np.arange(len(starts)), lengths - 1)
    moves = readings.moves[members(starts + 1, lengths - 1)]
    return np.asarray(np.bincount(run, moves, len(starts)) == 0)


def _far(readings: Readings) -> Bools:
    values = readings.values
    centre, reach = readings.sampled(_centre_and_reach, values, readings.is_new)
    far = _outside(readings, centre, np.maximum(reach, readings.noise * np.abs(centre)))

    # Among ties, a lone value has no peers to be measured by.
    tie = readings.sampled(quantile_of_rows, values)
    differs = _outside(readings, tie, readings.noise * np.abs(tie))
    differing = readings.total(differs)
    return np.where(readings.each(are_lone(differing, readings.sizes)), differs, far)


def _outside(readings: Readings, centre: Floats, reach: Floats) -> Bools:
    outside: Bools = readings.values < readings.each(centre - reach)
    outside |= readings.values > readings.each(centre + reach)
    return outside


def _centre_and_reach(rows: Floats) -> Floats:
    # A code counts once, however often it occurs.
    rows[:, 1:][rows[:, 1:] == rows[:, :-1]] = np.nan
    median = quantile_of_rows(np.sort(rows, axis=1))
    distances = np.sort(np.abs(rows - median[:, None]), axis=1)
    # The reach follows a long tail outward, up to the first gap in it.
    reaches = np.maximum(_GAP * distances, _FAR * quantile_of_rows(distances)[:, None])
    following = np.append(distances[:, 1:], np.full((len(rows), 1), np.nan), axis=1)
    last = np.argmin(following <= reaches, axis=1)
    return np.stack([median, reaches[np.arange(len(rows)), last]])
