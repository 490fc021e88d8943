"""Runs of readings that are off by a power of ten, and the proof that they are."""

from collections.abc import Iterator

import numpy as np

from ...arrays import Floats, Ints
from ...profile.digits import POWERS, Digits
from .excursions import leaps
from .readings import Readings

# A repair lies within this share of both neighbours, as nearly all readings of its series do.
CLOSE, NEARLY_ALL = 0.05, 0.8
# More slips than this share of a series are a habit of it, such as a monthly bill.
MOST_SLIPS = 0.02
# In powers of ten.
_NEAR_A_POWER = 0.25
# The readings on each side that show how the series is written there.
_SIDE = 200
# A longer run at a tenth may lie between a share split and its reverse.
_LONGEST_AT_A_TENTH = 0.2


def runs_in_other_units(readings: Readings) -> Iterator[tuple[int, Floats]]:
    """Where each run starts that leaps by a power of ten and back, and its repaired readings."""
    values, places = readings.values, leaps(readings)
    powers = np.log10(values[places] / values[places - 1])
    places = places[np.abs(powers - np.rint(powers)) < _NEAR_A_POWER]
    series, firsts, counts = np.unique(readings.series_of(places), True, return_counts=True)
    for each, first, count in zip(series, firsts, counts, strict=True):
        start, own = readings.starts[each], values[readings.starts[each] : readings.ends[each]]
        # Near zero, any ratio comes by chance.
        if 2 <= count <= 2 * max(MOST_SLIPS * len(own), 1) and own.min() * own.max() >= 0:
            for place, repaired in _runs(own, places[first : first + count] - start):
                yield start + place, repaired


def _runs(values: Floats, edges: Ints) -> Iterator[tuple[int, Floats]]:
    """For one series. Its usual unit is that of most of its readings."""
    lengths = np.diff(edges, prepend=0, append=len(values))
    powers = np.append(0, np.cumsum(np.rint(np.log10(values[edges] / values[edges - 1]))))
    powers -= np.median(np.repeat(powers, lengths))
    comes_back = (powers[:-2] == 0) & (powers[2:] == 0) & np.isin(np.abs(powers[1:-1]), POWERS)
    is_usual, alike = np.repeat(powers == 0, lengths), values / np.repeat(10**powers, lengths)
    moves = np.nan_to_num(np.abs(np.diff(np.log(np.abs(alike)))), nan=np.inf, posinf=np.inf)
    usual = np.quantile(moves, NEARLY_ALL, method="lower")
    # Two set points may differ a hundredfold. A series that wanders meets both ends by no chance.
    wanders = np.std(np.diff(alike)) < np.std(alike) / 2
    for i in np.flatnonzero(comes_back & (lengths[1:-1] > 1)):
        start, end, power = int(edges[i]), edges[i + 1], int(powers[i + 1])
        typed, miss = values[start:end], max(moves[start - 1], moves[end - 1])
        near = slice(max(start - _SIDE, 0), end + _SIDE)
        digits = Digits.learn(values[near][is_usual[near]])
        fits = digits.is_typed and digits.fits(alike[start:end]).all()
        meets, is_close = miss <= 3 * usual < np.inf, wanders and max(miss, usual) < CLOSE
        if power > 0 and digits.is_typed:
            # All of its values end in zeros.
            is_proved = fits and meets and digits.round_share[power - 1] ** len(set(typed)) < 1e-3
        else:
            has_more_decimals = fits and digits.fits(typed).mean() < 0.5
            is_brief = len(typed) <= _LONGEST_AT_A_TENTH * len(values)
            is_proved = is_close and has_more_decimals and is_brief
            is_proved |= abs(power) > 1 and (is_close or (meets and has_more_decimals))
        # A true new level would not vary in proportion to its size.
        if is_proved and moves[start : end - 1].mean() > usual / 10:
            yield start, digits.multiplied(typed, np.array([10.0**-power]))
