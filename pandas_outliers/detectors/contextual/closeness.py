"""Which misfits an audit reports: those that their row predicts closely, and that are no habit."""

from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...profile.digits import COMPUTED_CHANCE, Digits
from .model import Cells
from .predictor import ABSURD
from .repairs import MAX_SPAN, TIGHT_SPAN, is_far_beyond, span

# Real misses have long tails, so a misfit must score this many times the threshold.
_CLEAR = 1.5
# Close bounds rule out at least this share of the column's values.
_RULED_OUT = 0.5
# True exceptions to a key gather in its classes, where they leave many votes unclear.
_DECIDED = 0.6
# How near to the prediction a moved decimal point must bring a value, as a share of it.
_SLIP_MISS = 0.35
_RARE_ZEROS = 0.05
_QUANTILES, _BINS = 64, 16
# A habit takes so many misfits, and this share of those in their column.
_FEWEST_ALIKE, _SHARE_ALIKE = 5, 0.25


class Closeness(NamedTuple):
    """How well the rows predict one column. Its arrays of cells are of that column alone."""

    # Empty for a category.
    quantiles: Floats
    has_close_bounds: bool
    has_close_keys: bool
    # None where it is no number, or has so many misfits that some look like slips by chance.
    digits: Digits | None
    # By the bins of a value and of the expected one: whether that misfit is common.
    habits: Bools
    # Its two ends are neighbours, as those of a clock or a compass are. No prediction knows that.
    wraps: bool

    @classmethod
    def learn(
        cls, values: Floats, cells: Cells, digits: Digits | None, threshold: float, sample: Ints
    ) -> "Closeness":
        """The rows of the `sample` show how close the bounds are."""
        is_decided = _are_clear_votes(cells, threshold)[cells.tally >= 0]
        has_close_keys = int(is_decided.sum()) >= _DECIDED * len(is_decided)
        is_judged = ~np.isnan(values) & ~np.isnan(cells.lower)
        ordered = np.sort(values.compress(is_judged))
        places = (np.arange(_QUANTILES) + 0.5) * len(ordered) // _QUANTILES
        quantiles = ordered[places.astype(np.intp)] if len(ordered) else ordered
        sample = sample[is_judged[sample]]
        lower, upper = np.sort(cells.lower[sample]), np.sort(cells.upper[sample])
        within = lower.searchsorted(quantiles, "right") - upper.searchsorted(quantiles)

        is_misfit = is_judged & (cells.scores > threshold)
        digits = digits if is_misfit.sum() < _FEWEST_ALIKE else None
        misfits, expected = values[is_misfit], cells.expected[is_misfit]
        habits = _habits(quantiles, misfits, expected)
        # A default value or a slip may lie at the other end too, and is no sign of a circle.
        _, varied = np.unique(misfits, return_index=True)
        power = np.log10(misfits[varied] / expected[varied])
        varied = varied[~np.isclose(power, np.rint(power), rtol=0, atol=0.03)]
        ends = _habits(quantiles, misfits[varied], expected[varied])
        wraps = bool(ends[0, -2:].any() or ends[-1, :2].any()) or _is_clock(ordered)
        has_close_bounds = within.sum() <= (1 - _RULED_OUT) * len(sample) * _QUANTILES
        return cls(quantiles, has_close_bounds, has_close_keys, digits, habits, wraps)

    def are_telling(self, values: Floats, cells: Cells, threshold: float) -> Bools:
        """For cells that score above the threshold."""
        expected, lower, upper, scores, tally, _ = cells
        is_clear, width = scores > _CLEAR * threshold, span(lower, upper)
        is_close = self.has_close_bounds & (_ruled_out(self.quantiles, lower, upper) >= _RULED_OUT)
        is_close |= width < TIGHT_SPAN
        # For a value of quite another size, it is enough that the row tells the size.
        is_gross = is_far_beyond(values, lower, upper) & (width < MAX_SPAN)
        if self.digits:
            slips = self.digits.slips(values, expected)
            is_gross |= (slips.miss < _SLIP_MISS) & (slips.chance <= COMPUTED_CHANCE)
        is_habit = self.habits[_bins(self.quantiles, values, expected)]
        by_number = (is_close & is_clear & ~is_habit) | is_gross | (scores > ABSURD)
        # A rare zero where the row needs an amount may be a code.
        if np.count_nonzero(self.quantiles == 0) <= _RARE_ZEROS * _QUANTILES:
            by_number |= (values == 0) & (lower > np.abs(expected) / 10)
        by_number &= not self.wraps
        by_vote = _are_clear_votes(cells, threshold) & self.has_close_keys
        return np.where(tally >= 0, by_vote, by_number | np.isinf(scores))


def _are_clear_votes(cells: Cells, threshold: float) -> Bools:
    return cells.scores > np.where(cells.is_lone, threshold, _CLEAR * threshold)


def _habits(quantiles: Floats, misfits: Floats, expected: Floats) -> Bools:
    pairs = np.zeros((_BINS, _BINS))
    np.add.at(pairs, _bins(quantiles, misfits, expected), 1)
    is_near = np.abs(np.subtract.outer(np.arange(_BINS), np.arange(_BINS))) <= 1
    return np.asarray(is_near @ pairs @ is_near >= max(_FEWEST_ALIKE, _SHARE_ALIKE * len(misfits)))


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
