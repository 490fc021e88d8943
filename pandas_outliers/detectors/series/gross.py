"""Values so far from their series that they are set aside before anything is measured."""

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...stats.spreads import are_lone
from .readings import Readings, members, quantile_of_rows, runs_of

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
_SHORTEST_PULSE, _SHARE_OF_PULSES = 3, 0.04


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
    is_pulse = (lengths >= _SHORTEST_PULSE) & ~_are_constant(readings, starts, lengths)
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
