"""Slipped decimal points, wrong signs and exchanged cells, where only that explains a number."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...profile.digits import POWERS, Digits
from ...stats.blame import ODD_SCORE
from .model import Cells, Model

# These were chosen on 100 real tables, to repair none of their true values.
MIN_FACTOR = 2.0  # a slip lies beyond its bounds by this factor
# The upper bound over the lower: for a flagged value, and for one known only by its decimals.
MAX_SPAN, UNFLAGGED_SPAN = 10.0, 6.0
MAX_CHANCE = 0.18  # that a wrong value of another kind would have a repair that fits
TWO_DECIMALS_SPAN = 30.0  # for two decimals too many, which hardly come by chance
UNPREDICTED_SPAN = 2.0  # where no other column speaks, and the digits show only final zeros
TIGHT_SPAN = 1.5  # for a value that is ordinary for its column, or round and unpredicted
ROUND_SPAN = 3.0  # for a round value that other columns predict
SIGN_SPAN = 6.0  # of the whole column: one that reaches towards zero may cross it, as refunds do
# How often a value that is no slip has the digits of one.
EXTRA_DECIMALS_CHANCE, WRONG_SIGN_CHANCE, COMPUTED_CHANCE = 0.05, 0.25, 0.5
GROSS_SCORE = 8.0  # an exchanged value that is ordinary for its column must score this high

_FACTORS = np.array([*10.0**-POWERS, *10.0**POWERS, -1])
_SIGN = len(_FACTORS) - 1


class Repair(NamedTuple):
    row: int
    column: int
    value: float
    partner: int | None  # the column that it was exchanged with; None for a slip
    bounds: tuple[float, float]
    witness: str  # without one, the cell is only flagged
    objection: str = ""


class _Misfits(NamedTuple):
    """The cells of a column that are far outside their bounds, each with its likeliest repair."""

    rows: Ints
    repaired: Floats  # NaN where none fits
    chance: Floats
    has_extra_decimals: Bools  # which some repair would take away
    lower: Floats
    upper: Floats


@dataclass(frozen=True)
class Repairer:
    model: Model
    threshold: float
    digits: dict[int, Digits]  # by column that may be repaired
    # By column: its far values that no slip explains, for each that one does; at least 1.
    unexplained: dict[int, float]
    # The columns in which the other sign can only be an error.
    one_sided: frozenset[int]

    @classmethod
    def learn(
        cls, model: Model, rows: Floats, cells: Cells, digits: dict[int, Digits], threshold: float
    ) -> "Repairer":
        one_sided = frozenset(i for i in digits if _is_one_sided(rows[:, i], digits[i]))
        blank = cls(model, threshold, digits, {}, one_sided)
        unexplained = {}
        for column in digits:
            misfits = blank._misfits(rows, cells, column)
            values, is_slip = rows[misfits.rows, column], ~np.isnan(misfits.repaired)
            slips, others = (len(np.unique(values[each])) for each in (is_slip, ~is_slip))
            unexplained[column] = max(others / max(slips, 1), 1)
        return replace(blank, unexplained=unexplained)

    def find(self, rows: Floats, cells: Cells) -> list[Repair]:
        exchanges = list(self._exchanges(rows, cells))
        taken = {each.row for each in exchanges}
        return exchanges + [each for each in self._slips(rows, cells) if each.row not in taken]

    def _slips(self, rows: Floats, cells: Cells) -> Iterator[Repair]:
        for column in self.digits:
            at, repaired, chance, is_likely, lower, upper = self._misfits(rows, cells, column)
            is_proved = (chance * self.unexplained[column] <= MAX_CHANCE) & ~np.isnan(repaired)
            # A true extreme is seldom odd in one column alone.
            others = (np.delete(cells.scores[at], column, axis=1) > self.threshold).sum(axis=1)
            for i in np.flatnonzero(is_likely | is_proved):
                witness = "only this repair fits, and hardly by chance" if is_proved[i] else ""
                objection = "other cells of its row are odd too" if others[i] else ""
                yield Repair(
                    int(at[i]), column, repaired[i], None, (lower[i], upper[i]), witness, objection
                )

    def _misfits(self, rows: Floats, cells: Cells, column: int) -> _Misfits:
        digits, values = self.digits[column], rows[:, column]
        least, most = digits.wide_range
        lower = np.maximum(cells.lower[:, column], least)
        upper = np.minimum(cells.upper[:, column], most)
        at = np.flatnonzero(((values < lower) | (values > upper)) & (lower < upper) & (values != 0))
        beyond = values[at] / np.clip(values[at], lower[at], upper[at])
        at = at[(beyond >= MIN_FACTOR) | (beyond <= 1 / MIN_FACTOR)]
        values, lower, upper = values[at], lower[at], upper[at]
        span = np.where(
            np.sign(lower) == np.sign(upper), np.fmax(upper / lower, lower / upper), np.inf
        )

        tried = values[:, None] * _FACTORS
        fits = (tried >= lower[:, None]) & (tried <= upper[:, None]) & digits.fits(tried)
        factor = fits.argmax(axis=1)
        is_flagged = cells.scores[at, column] > self.threshold
        is_slip = (
            (fits.sum(axis=1) == 1)
            & (span < self._widest_span(column, values, is_flagged))
            & (is_flagged | ~digits.fits(values))
            & ~_may_be_code(values)
            & ((factor != _SIGN) | (column in self.one_sided))
        )
        if not self.model.predictors(column):
            # With nothing else to go by, a repair must be a value like those that were seen.
            is_slip &= digits.is_ordinary(values * _FACTORS[factor])
        repaired = np.where(is_slip, digits.multiplied(values, _FACTORS[factor]), np.nan)
        chance = np.log10(span) * _chance_of_digits(digits, values, factor)
        return _Misfits(at, repaired, chance, ~digits.fits(values) & fits.any(axis=1), lower, upper)

    def _widest_span(self, column: int, values: Floats, is_flagged: Bools) -> Floats:
        digits = self.digits[column]
        alone = MAX_SPAN if self.model.predictors(column) else UNPREDICTED_SPAN
        widest = np.where(
            digits.fits(values), alone, np.where(is_flagged, MAX_SPAN, UNFLAGGED_SPAN)
        )
        widest = np.where(digits.fits(10 * values), widest, TWO_DECIMALS_SPAN)
        if_round = ROUND_SPAN if self.model.predictors(column) else TIGHT_SPAN
        widest = np.where(_is_round(values), if_round, widest)
        return np.where(digits.is_ordinary(values), TIGHT_SPAN, widest)

    def _exchanges(self, rows: Floats, cells: Cells) -> Iterator[Repair]:
        at, first, second = self._crossed(rows, cells)
        each = np.arange(len(at))
        swapped = rows[at]
        swapped[each, first], swapped[each, second] = rows[at, second], rows[at, first]
        after = self.model.judge(swapped, self.threshold)
        fits = np.fmax(after.scores[each, first], after.scores[each, second]) <= ODD_SCORE
        fits &= ~(after.scores > self.threshold).any(axis=1)
        is_only = np.bincount(at[fits], minlength=len(rows))[at] == 1
        for i in np.flatnonzero(fits & is_only):
            for own, other in (int(first[i]), int(second[i])), (int(second[i]), int(first[i])):
                bounds = after.lower[i, own], after.upper[i, own]
                yield Repair(
                    int(at[i]), own, swapped[i, own], other, bounds, "each fits the other's column"
                )

    def _crossed(self, rows: Floats, cells: Cells) -> Ints:
        """The row and the columns of two misfits that could each stand in the other's column."""
        columns = np.array(list(self.digits), dtype=np.intp)
        at = np.flatnonzero((cells.scores[:, columns] > self.threshold).any(axis=1))
        values, scores = rows[at][:, columns], cells.scores[at][:, columns]
        is_misfit = scores > GROSS_SCORE
        for i, digits in enumerate(self.digits.values()):
            is_misfit[:, i] |= ~digits.is_ordinary(values[:, i]) & np.isfinite(values[:, i])
        several = is_misfit.sum(axis=1) > 1
        at, values, scores, is_misfit = (each[several] for each in (at, values, scores, is_misfit))
        found = [np.empty((3, 0), dtype=np.intp)]
        for i, own in enumerate(self.digits.values()):
            # The cells of later columns that could stand in this one.
            row, later = np.nonzero(is_misfit & is_misfit[:, [i]] & own.could_hold(values))
            for j in np.unique(later[later > i]):
                both = row[later == j]
                both = both[self.digits[columns[j]].could_hold(values[both, i])]
                both = both[np.fmax(scores[both, i], scores[both, j]) > self.threshold]
                found.append(np.array(np.broadcast_arrays(at[both], columns[i], columns[j])))
        return np.hstack(found)


def _chance_of_digits(digits: Digits, values: Floats, factor: Ints) -> Floats:
    """Ten times too large, a value ends in a zero; ten times too small, it has a decimal more."""
    if not digits.is_typed:
        return np.where(factor == _SIGN, WRONG_SIGN_CHANCE, COMPUTED_CHANCE)
    chance = np.array([*digits.round_share, *np.ones(len(POWERS)), WRONG_SIGN_CHANCE])[factor]
    return np.where(digits.fits(values), chance, EXTRA_DECIMALS_CHANCE)


def _is_one_sided(values: Floats, digits: Digits) -> bool:
    """Whether a column keeps well away from zero, and every value beyond mirrors one of its own."""
    near, far = sorted([abs(digits.low), abs(digits.high)])
    mirrored = -values[values * digits.high < 0]
    is_narrow = digits.low * digits.high > 0 and far < SIGN_SPAN * near
    return bool(is_narrow and digits.could_hold(mirrored).all())


def _is_round(values: Floats) -> Bools:
    """Such as 500, 2500 or 499.9, which true extremes often are: their zeros prove nothing."""
    return _has_digits(values, r"\d5?|\d+99")


def _may_be_code(values: Floats) -> Bools:
    """One, minus one, and nines such as -99, 999.9 or 9990."""
    may_be: Bools = _has_digits(values, "9+") | (np.abs(values) == 1)
    return may_be


def _has_digits(values: Floats, pattern: str) -> Bools:
    """Whether the significant digits match the pattern."""
    digits = (f"{abs(value):.6e}"[:8].replace(".", "").rstrip("0") for value in values)
    return np.array([re.fullmatch(pattern, each) is not None for each in digits], dtype=bool)
