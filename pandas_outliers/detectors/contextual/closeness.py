"""Which misfits an audit reports: those that their row predicts closely, and that are no habit."""

from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints
from .model import Cells
from .predictor import ABSURD
from .repairs import MAX_SPAN, MIN_FACTOR, TIGHT_SPAN, span

# Real misses have long tails, so a misfit must score this many times the threshold.
_CLEAR = 1.5
# Close bounds rule out at least this share of the column's values.
_RULED_OUT = 0.5
# True exceptions to a key gather in its classes, where they leave many votes undecided.
_DECIDED = 0.9
# In powers of ten, how near to the prediction a moved decimal point must bring a value.
_NEAR_POWER = 0.13
_RARE_ZEROS = 0.05
_QUANTILES, _BINS = 64, 16
# A habit takes so many misfits, and this share of those in their column.
_FEWEST_ALIKE, _SHARE_ALIKE = 5, 0.25


class Closeness(NamedTuple):
    """How well the rows predict one column. Its arrays of cells are of that column alone."""

    # Empty for a category.
    quantiles: Floats
    # The ends of the values that fit their rows.
    low: float
    high: float
    has_close_bounds: bool
    has_close_keys: bool
    has_few_misfits: bool
    # By the bins of a value and of the expected one: whether that misfit is common.
    habits: Bools
    # Its two ends are neighbours, as those of a clock or a compass are. No prediction knows that.
    wraps: bool

    @classmethod
    def learn(cls, values: Floats, cells: Cells, threshold: float) -> "Closeness":
        votes = cells.scores[cells.tally >= 0]
        has_close_keys = int((votes > threshold).sum()) >= _DECIDED * len(votes)
        is_judged = ~np.isnan(values) & ~np.isnan(cells.lower)
        ordered = np.sort(values[is_judged])
        places = (np.arange(_QUANTILES) + 0.5) * len(ordered) // _QUANTILES
        quantiles = ordered[places.astype(np.intp)] if len(ordered) else ordered
        ruled_out = _ruled_out(quantiles, cells.lower[is_judged], cells.upper[is_judged])

        is_misfit = is_judged & (cells.scores > threshold)
        has_few = int(is_misfit.sum()) < _FEWEST_ALIKE
        # What lies well beyond the values that fit is no habit, however often it comes.
        fitting = values[is_judged & ~is_misfit]
        low, high = fitting.min(initial=np.inf), fitting.max(initial=-np.inf)
        is_misfit &= np.abs(values - np.clip(values, low, high)) <= (high - low) / _BINS
        pairs = np.zeros((_BINS, _BINS))
        np.add.at(pairs, _bins(quantiles, values[is_misfit], cells.expected[is_misfit]), 1)
        is_near = np.abs(np.subtract.outer(np.arange(_BINS), np.arange(_BINS))) <= 1
        habits = is_near @ pairs @ is_near >= max(_FEWEST_ALIKE, _SHARE_ALIKE * pairs.sum())
        wraps = bool(habits[0, -2:].any() or habits[-1, :2].any()) or _is_clock(ordered)
        has_close_bounds = ruled_out.sum() >= _RULED_OUT * len(ordered)
        return cls(quantiles, low, high, has_close_bounds, has_close_keys, has_few, habits, wraps)

    def are_telling(self, values: Floats, cells: Cells, threshold: float) -> Bools:
        """For cells that score above the threshold."""
        expected, lower, upper, scores, tally = cells
        is_clear, width = scores > _CLEAR * threshold, span(lower, upper)
        is_close = self.has_close_bounds & (_ruled_out(self.quantiles, lower, upper) >= _RULED_OUT)
        is_close |= width < TIGHT_SPAN
        # A value of quite another size needs less: a row that tells its size, or an odd column too.
        beyond = values / np.clip(values, lower, upper)
        is_gross = (beyond >= MIN_FACTOR) | (beyond <= 1 / MIN_FACTOR)
        is_gross &= (width < MAX_SPAN) | (values < self.low) | (values > self.high)
        # So does a lone misfit that a decimal point would put right.
        power = np.log10(values / expected)
        is_gross |= (
            self.has_few_misfits
            & (np.abs(power - np.rint(power)) < _NEAR_POWER)
            & (np.abs(power) > 0.5)
        )
        is_habit = self.habits[_bins(self.quantiles, values, expected)] | self.wraps
        by_number = ((is_close & is_clear) | is_gross | (scores > ABSURD)) & ~is_habit
        # A rare zero where the row needs an amount may be a code, and codes recur.
        if not self.wraps and np.count_nonzero(self.quantiles == 0) <= _RARE_ZEROS * _QUANTILES:
            by_number |= (values == 0) & (lower > np.abs(expected) / 10)
        return np.where(tally >= 0, self.has_close_keys, by_number | np.isinf(scores))


def _is_clock(ordered: Floats) -> bool:
    """Whether these are times such as 2359: of many values, next to none ends in 60 to 99."""
    if not len(ordered) or ordered[0] < 0 or not 1800 <= ordered[-1] <= 2400:
        return False
    distinct = np.unique(ordered)
    is_time = np.isin(distinct % 100, np.arange(60))
    return len(np.unique(distinct // 100)) > 12 and len(distinct) > 48 and is_time.mean() > 0.99


def _ruled_out(quantiles: Floats, lower: Floats, upper: Floats) -> Floats:
    within = np.searchsorted(quantiles, upper, "right") - np.searchsorted(quantiles, lower)
    return 1 - within / _QUANTILES


def _bins(quantiles: Floats, values: Floats, expected: Floats) -> tuple[Ints, Ints]:
    own, other = np.searchsorted(quantiles, [values, expected]) * _BINS // (_QUANTILES + 1)
    return own, other
