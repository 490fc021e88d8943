"""Whether the order of a series' readings says anything about them."""

import numpy as np

from ...arrays import Bools, Floats
from .clock import JITTER, Clock
from .readings import Readings, quantile_of_rows
from .seasons import BEYOND_CHANCE

# Below this correlation of neighbours, the column rule judges a long tail better than they do.
_LEAST_CORRELATION = 0.3
# A weaker one must lie further beyond chance. Daily returns have about 0.1 in their sizes.
_LEAST_AT_A_STEADY_PACE, _SURE = 0.05, 1.4
# A series wraps around if more than this share and count of its steps cross most of its range.
_FREQUENT, _FEW_LEAPS, _MOST_OF_RANGE = 0.01, 6, 0.8


def neighbours_agree(readings: Readings, clock: Clock) -> Bools:
    """For each series, whether a reading tells of the next one, or of how wild that will be."""
    low, high = readings.sampled(_outer_quantiles, readings.values)
    values = np.clip((readings.values - readings.each(low)) / readings.each(high - low), 0, 1)
    values = _centred(readings, values)
    chance = BEYOND_CHANCE / np.sqrt(readings.sizes)
    correlation = _correlation(readings, values)
    agree = correlation > np.maximum(_LEAST_CORRELATION, chance)

    # Evenly spaced rows are readings, not separate events, so any sure dependence will do.
    is_steady = 2 * readings.total(np.abs(clock.intervals - 1) < JITTER) > readings.sizes
    of_sizes = _correlation(readings, _centred(readings, np.abs(values)))
    strongest = np.fmax(np.abs(correlation), of_sizes)
    agree |= is_steady & (strongest > np.maximum(_LEAST_AT_A_STEADY_PACE, _SURE * chance))
    return np.asarray(agree & ~_wraps_around(readings, high - low))


def _centred(readings: Readings, values: Floats) -> Floats:
    return np.asarray(values - readings.each(readings.total(values) / readings.sizes))


def _correlation(readings: Readings, centred: Floats) -> Floats:
    """Of neighbours, in von Neumann's form, which is near 1 even on a short trend."""
    ratio = readings.total(readings.steps(centred) ** 2) / readings.total(centred**2)
    return np.asarray(1 - ratio / 2)


def _wraps_around(readings: Readings, bulk: Floats) -> Bools:
    """Whether each series fills a fixed range and often leaps across it, like a wind direction."""
    values, starts = readings.values, readings.starts
    whole = np.maximum.reduceat(values, starts) - np.minimum.reduceat(values, starts)
    most = _MOST_OF_RANGE * whole
    leaps = readings.total(np.abs(readings.steps()) > readings.each(most))
    return np.asarray((bulk > most) & (leaps > np.maximum(_FREQUENT * readings.sizes, _FEW_LEAPS)))


def _outer_quantiles(rows: Floats) -> Floats:
    return np.stack([quantile_of_rows(rows, 0.05), quantile_of_rows(rows, 0.95)])
