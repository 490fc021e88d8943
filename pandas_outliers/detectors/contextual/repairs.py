"""Repairs that the rest of a row speaks for or against: slips, exchanges, codes and typos."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...profile.codes import is_like_nines
from ...profile.digits import Digits, Slips
from ...stats.blame import ODD_SCORE
from ..kinds import CODE
from .features import MIN_LEVEL_ROWS
from .model import Cells, Model

# These were chosen on 1,200 real tables, to repair none of their true values. A span is the upper
# bound over the lower, in powers of ten.
MIN_FACTOR = 2.0  # a slip lies beyond its bounds by this factor
MAX_SPAN = 1.0  # within wider bounds, some repair fits any value
MAX_CHANCE = 0.18  # that a wrong value of another kind would have a repair that fits
MAX_UNEXPLAINED = 4  # with more far values for each slip, the column has true spikes
MAX_MISS = 0.2  # of the prediction, by a repair for which the value's digits and size speak too
TIGHT_SPAN, EXACT_MISS = 0.15, 0.02  # where the row is all that speaks
GROSS_SCORE = 8.0  # an exchanged value that is ordinary for its column must score this high
RARE_SHARE = 0.05  # a rare level marks its row as special where few rows have one
MOST_ADDED = 2_000  # rows in a total that could be taken for a slip
ENTITY_KEYS = 2  # one column that fixes another may be a mere group, such as a region
ODD_ROW = "other cells of its row are odd too"


class Repair(NamedTuple):
    """A proposal. Without a witness, or with an objection, the cell is only flagged."""

    kind: str
    row: int
    column: int
    value: float  # as in the matrix
    bounds: tuple[float, float]
    witness: str
    objection: str = ""
    partner: int | None = None  # the column that it was exchanged with


class _Misfits(NamedTuple):
    """The cells of a column that are far outside their bounds, and the slips that they may be."""

    rows: Ints
    slips: Slips
    fits: Bools
    lower: Floats
    upper: Floats


@dataclass(frozen=True)
class Repairer:
    model: Model
    threshold: float
    digits: Mapping[int, Digits]  # by column of numbers that may be repaired
    # By column: its far values that no slip explains, for each that one does; at least 1.
    unexplained: Mapping[int, float]
    # By column: its far values that add up the rows before or after them.
    totals: Mapping[int, Floats]
    # By category in which a rare level is special, its common levels.
    common: Mapping[int, Ints]

    @classmethod
    def learn(
        cls, model: Model, rows: Floats, cells: Cells, digits: dict[int, Digits], threshold: float
    ) -> "Repairer":
        blank = cls(model, threshold, digits, {}, {}, {})
        unexplained, totals, common = {}, {}, {}
        for column in digits:
            misfits = blank._misfits(rows, cells, column)
            values, fits = rows[misfits.rows, column], misfits.fits
            slips, others = (len(np.unique(values[each])) for each in (fits, ~fits))
            unexplained[column] = max(others / max(slips, 1), 1)
            totals[column] = _totals(rows[:, column], misfits.rows[fits])
        for column in range(model.n_numbers, rows.shape[1]) if digits else ():
            counts = np.bincount(rows[~np.isnan(rows[:, column]), column].astype(np.intp))
            if counts[counts < MIN_LEVEL_ROWS].sum() <= RARE_SHARE * len(rows):
                common[column] = np.flatnonzero(counts >= MIN_LEVEL_ROWS)
        return replace(blank, unexplained=unexplained, totals=totals, common=common)

    def slips_and_exchanges(self, rows: Floats, cells: Cells) -> list[Repair]:
        exchanges = list(self._exchanges(rows, cells))
        taken = {each.row for each in exchanges}
        return exchanges + [each for each in self._slips(rows, cells) if each.row not in taken]

    def codes(self, rows: Floats, typed: Floats) -> Iterator[Repair]:
        """The hidden numbers that their rows contradict. `typed` has the rows with none hidden."""
        at = np.flatnonzero((np.isnan(rows) & np.isfinite(typed)).any(axis=1))
        measured, typed = rows[at], typed[at]
        is_hidden = np.isnan(measured) & np.isfinite(typed)
        # A level such as a shop tells what is usual, but only a measurement can contradict.
        measured[:, [each.column for each in self.model.levels]] = np.nan
        cells = self.model.judge(measured, self.threshold)
        # Nor can a twin of the column contradict a zero: not every invoice is paid.
        for column in self.digits:
            lower, upper = cells.lower[:, [column]], cells.upper[:, [column]]
            is_twin = (measured >= lower) & (measured <= upper)
            measured[is_twin & (is_hidden & (typed == 0))[:, [column]]] = np.nan
        cells = self.model.judge(measured, self.threshold)
        # Any other heap is more likely a true level than a code, however ill it fits its rows.
        is_against = is_hidden & ((typed <= 0) | is_like_nines(typed)) & (cells.lower > 0)
        is_against &= (typed < cells.lower / MIN_FACTOR) | (typed > cells.upper * MIN_FACTOR)
        # A refund has just the size that its row predicts.
        is_against &= (-typed < cells.lower) | (-typed > cells.upper)
        for column in range(rows.shape[1]):
            bounds = cells.lower[:, column], cells.upper[:, column]
            is_against[:, column] &= column in self.digits and self._is_tight(column, *bounds)
        # The zeros of one row have one cause.
        is_against[(is_hidden & (typed == 0) & ~is_against).any(axis=1)] = False
        for i, column in np.argwhere(is_against).tolist():
            ends = cells.lower[i, column], cells.upper[i, column]
            yield Repair(CODE, int(at[i]), column, np.nan, ends, "it contradicts its row")

    def respellings(self, rows: Floats, cells: Cells, column: int) -> Iterator[Repair]:
        """The levels that the rows with their key outvote. Each is a typo if it is near."""
        at = np.flatnonzero(cells.scores[:, column] > self.threshold)
        for ballot in (each for each in self.model.ballots if each.target.column == column):
            expected = cells.expected[at, column]
            keys = ballot.keys_against(rows[at], expected)
            for i in np.flatnonzero(keys).tolist():
                is_entity = keys[i] >= ENTITY_KEYS
                witness = "the other rows of its entity have that spelling" if is_entity else ""
                yield Repair("typo", int(at[i]), column, expected[i], (np.nan, np.nan), witness)

    def _misfits(self, rows: Floats, cells: Cells, column: int) -> _Misfits:
        digits, values = self.digits[column], rows[:, column]
        least, most = digits.wide_range
        lower = np.maximum(cells.lower[:, column], least)
        upper = np.minimum(cells.upper[:, column], most)
        at = np.flatnonzero(((values < lower) | (values > upper)) & (lower < upper) & (values != 0))
        at = at[is_far_beyond(values[at], lower[at], upper[at])]
        lower, upper = lower[at], upper[at]
        slips = digits.slips(values[at], cells.expected[at, column])
        return _Misfits(
            at, slips, (slips.repaired >= lower) & (slips.repaired <= upper), lower, upper
        )

    def _slips(self, rows: Floats, cells: Cells) -> Iterator[Repair]:
        for column, digits in self.digits.items():
            at, slips, fits, lower, upper = self._misfits(rows, cells, column)
            values = rows[at, column]
            has_extra_decimals = ~digits.fits(values)
            fits &= (cells.scores[at, column] > self.threshold) | has_extra_decimals
            width = span(lower, upper)
            chance = width * slips.chance * self.unexplained[column]
            is_likely = (chance <= MAX_CHANCE) & ~digits.is_ordinary(values) & ~slips.is_round
            is_close = is_likely & (slips.miss < MAX_MISS) & (width < MAX_SPAN)
            is_close |= (slips.miss < EXACT_MISS) & self._is_tight(column, lower, upper)
            is_close &= ~np.isnan(rows[at][:, self.model.predictors(column)]).all(axis=1)
            is_close &= ~slips.is_round & (self.unexplained[column] <= MAX_UNEXPLAINED)
            for i in np.flatnonzero(fits & (is_close | is_likely | has_extra_decimals)).tolist():
                row, witness = int(at[i]), "its row predicts the repair" if is_close[i] else ""
                objection = self._objection(rows[row], cells.scores[row], [column])
                if values[i] in self.totals[column]:
                    objection = "it is the total of the rows beside it"
                bounds = lower[i], upper[i]
                yield Repair("slip", row, column, slips.repaired[i], bounds, witness, objection)

    def _is_tight(self, column: int, lower: Floats, upper: Floats) -> Bools:
        """Whether bounds are narrow in themselves, and beside the range of the column."""
        digits = self.digits[column]
        return (span(lower, upper) < TIGHT_SPAN) & (2 * (upper - lower) < digits.high - digits.low)

    def _objection(self, row: Floats, scores: Floats, repaired: Sequence[int]) -> str:
        """A true extreme is seldom odd in one column alone."""
        is_odd = scores > self.threshold
        for column, digits in self.digits.items():
            least, most = digits.wide_range
            is_odd[column] |= row[column] < least or row[column] > most
        if np.delete(is_odd, repaired).any():
            return ODD_ROW
        levels = ((row[i], common) for i, common in self.common.items() if not np.isnan(row[i]))
        return "its row is of a rare sort" if any(x not in common for x, common in levels) else ""

    def _exchanges(self, rows: Floats, cells: Cells) -> Iterator[Repair]:
        at, first, second = self._crossed(rows, cells)
        each = np.arange(len(at))
        swapped = rows[at]
        swapped[each, first], swapped[each, second] = rows[at, second], rows[at, first]
        after = self.model.judge(swapped, self.threshold)
        fits = np.fmax(after.scores[each, first], after.scores[each, second]) <= ODD_SCORE
        fits &= ~(after.scores > self.threshold).any(axis=1)
        is_only = np.bincount(at[fits], minlength=len(rows))[at] == 1
        for i in np.flatnonzero(fits & is_only).tolist():
            row, pair = int(at[i]), [int(first[i]), int(second[i])]
            a, b = (self.digits[column] for column in pair)
            is_sure = _belongs(rows[row, pair[0]], a, b) and _belongs(rows[row, pair[1]], b, a)
            is_sure |= self._predicts_closely(swapped[i], after.take(np.array(i)), pair)
            # A zero or a level may stand in either column, as a debit and a credit do.
            is_sure &= all(rows[row, c] and not self.model.has_levels(c) for c in pair)
            witness = "each fits the other's column alone" if is_sure else ""
            objection = self._objection(swapped[i], after.scores[i], pair)
            for own, other in pair, pair[::-1]:
                bounds = after.lower[i, own], after.upper[i, own]
                yield Repair(
                    "exchange", row, own, swapped[i, own], bounds, witness, objection, other
                )

    def _predicts_closely(self, row: Floats, cells: Cells, columns: Sequence[int]) -> bool:
        """At the ends of the data, predictions are guesses, however tight their bounds."""
        return not self.model.is_far_out(row) and all(
            self.digits[i].is_ordinary(row[i]) & self._is_tight(i, cells.lower[i], cells.upper[i])
            for i in columns
        )

    def _crossed(self, rows: Floats, cells: Cells) -> Ints:
        """The row and the columns of two misfits that could each stand in the other's column."""
        columns = np.array(list(self.digits), dtype=np.intp)
        at = np.flatnonzero((cells.scores > self.threshold)[:, columns].any(axis=1))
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


def is_far_beyond(values: Floats, lower: Floats, upper: Floats) -> Bools:
    beyond = values / np.clip(values, lower, upper)
    return (beyond >= MIN_FACTOR) | (beyond <= 1 / MIN_FACTOR)


def span(lower: Floats, upper: Floats) -> Floats:
    return np.where(np.sign(lower) == np.sign(upper), np.abs(np.log10(upper / lower)), np.inf)


def _totals(values: Floats, rows: Ints) -> Floats:
    """The values of those rows that are the sum of several rows just before or after them."""
    found = []
    for row in rows.tolist():
        sides = values[max(row - MOST_ADDED, 0) : row][::-1], values[row + 1 : row + 1 + MOST_ADDED]
        sums = np.concatenate([np.nancumsum(side)[1:] for side in sides])
        found.append(np.isclose(sums, values[row], rtol=1e-7, atol=0).any())
    return np.compress(found, values[rows])


def _belongs(value: float, own: Digits, other: Digits) -> bool:
    """Whether a value is foreign to its own column, and ordinary for the other."""
    are_apart = own.high < other.low or other.high < own.low
    # Where the ranges overlap, one column's true extreme lies in the other's range by itself.
    is_ordinary = other.middle[0] <= value <= other.middle[1]
    is_ordinary &= own.middle[1] < other.middle[0] or other.middle[1] < own.middle[0]
    least, most = (own.low, own.high) if are_apart else own.true_reach
    return not least <= value <= most and (are_apart or is_ordinary)
