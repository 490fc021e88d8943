"""Which cells of a broken row are to blame, and which repair its relations prove."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints, Objects
from ...parallel import blocks
from ...profile.digits import POWERS, Digits
from .language import Cells
from .relation import Relation, at_rows

# Two exchanged digits are sought among so many leading ones.
_LEADING_DIGITS = 12
# A rounded equation proves them only where they miss it by so many times its tolerance.
_CLEAR_MISS = 5
_ROWS_TRIED, _ROWS_AT_ONCE = 200, 10_000
# A found tolerance is one last digit. So the true value comes within half of it, and no value does
# that is over two digits away.
_HALF, _BEYOND_TWO = 0.53, 2.5


class Habits(NamedTuple):
    """What a table is like, which says how far one of its broken rows can be put right."""

    digits: Mapping[str, Digits]
    # The columns of relations whose broken rows are often slips, and of those that have few.
    slipping: frozenset[str]
    seldom_broken: frozenset[str]


class Suspects(NamedTuple):
    """The cells of one column that may be to blame."""

    rows: Ints
    # For each, a relation that its row breaks.
    relations: Objects
    # The value that would mend the row; NaN where another cell may be to blame.
    expected: Floats
    is_proved: Bools
    is_slip: Bools


class _Blame(NamedTuple):
    """Arrays of (columns, broken rows)."""

    is_suspect: Bools
    # The value that would mend the row, or NaN.
    expected: Floats
    # Whether any slip of the keys would; and that slip, where it is the only one in its row.
    may_be_slip: Bools
    slip: Floats
    # Two broken equations that share only this column agree on its value.
    is_forced: Bools


def suspects(relations: Sequence[Relation], cells: Cells, habits: Habits) -> dict[str, Suspects]:
    found = {}
    for family in families(relations):
        broken = np.array([each.judge(cells).is_broken for each in family])
        rows = np.flatnonzero(broken.any(axis=0))
        if not len(rows):
            continue
        own = {name: cells[name][rows] for each in family for name in each.needed}
        broken, names = broken[:, rows], set(family[0].names)
        parts = [
            _blame(family, broken[:, block], at_rows(own, block), habits.digits)
            for block in blocks(len(rows), _ROWS_AT_ONCE)
        ]
        blame = _Blame._make(np.hstack(each) for each in zip(*parts, strict=True))
        is_slip = ~np.isnan(blame.slip) & (names <= habits.slipping)
        is_proved = is_slip | (blame.is_forced & (names <= habits.seldom_broken))
        is_suspect = np.where(is_slip.any(axis=0), is_slip, blame.is_suspect)
        expected = np.where(is_slip, blame.slip, blame.expected)
        expected[:, is_suspect.sum(axis=0) > 1] = np.nan
        # Without the noise that arithmetic adds.
        expected[is_proved] = [float(f"{each:.15g}") for each in expected[is_proved]]
        for i, name in enumerate(own):
            if len(at := np.flatnonzero(is_suspect[i])):
                # An equation says more than an order.
                ranks = [[(name in each.names) * (1 + each.is_equation)] for each in family]
                shown = np.array(family, dtype=object)[(broken[:, at] * ranks).argmax(axis=0)]
                facts = (each[i, at] for each in (expected, is_proved, is_slip))
                found[name] = Suspects(rows[at], shown, *facts)
    return found


def families(relations: Sequence[Relation]) -> list[list[Relation]]:
    """Relations that share no column, even through others, say nothing of each other's cells."""
    found: list[list[Relation]] = []
    for relation in relations:
        names = set(relation.names)
        near = [each for each in found if any(names.intersection(x.names) for x in each)]
        found = [each for each in found if each not in near]
        found.append([*(x for each in near for x in each), relation])
    return found


def are_often_slips(family: Sequence[Relation], cells: Cells, digits: Mapping[str, Digits]) -> bool:
    """Whether a slip would mend a third of the rows that break an equation, if any do.

    Where fewer look like slips, those do so by chance.
    """
    verdicts = [each.judge(cells) for each in family]
    broken = np.array([each.is_broken for each in verdicts])
    rows = np.flatnonzero(broken[[each.is_equation for each in family]].any(axis=0))[:_ROWS_TRIED]
    if not len(rows):
        return True
    own = {name: cells[name][rows] for each in family for name in each.needed}
    is_slip = _blame(family, broken[:, rows], own, digits).may_be_slip.any(axis=0)
    # A difference that other rows have without a slip is an amount, such as a fee of 90.
    misses = np.nansum([x.miss[rows] * x.is_broken[rows] for x in verdicts], axis=0, dtype="f4")
    return bool(3 * (is_slip & ~np.isin(misses, misses[~is_slip])).sum() >= len(rows))


def _blame(
    family: Sequence[Relation], broken: Bools, cells: Cells, digits: Mapping[str, Digits]
) -> _Blame:
    """`cells` has the broken rows alone, and `broken` a line for each relation."""
    shape = len(cells), broken.shape[1]
    is_involved, is_possible, is_plausible, is_forced, is_odd = np.zeros((5, *shape), dtype=bool)
    expected, slips, slip_counts = *np.full((2, *shape), np.nan), np.zeros(shape, dtype=np.intp)
    for i, name in enumerate(cells):
        has_it = np.array([name in each.names for each in family])
        is_involved[i] = broken[has_it].any(axis=0)
        at = np.flatnonzero(~broken[~has_it].any(axis=0))
        if not len(at):
            continue
        own = [each for each in family if name in each.names]
        cell = _Cell(name, own, broken[has_it][:, at], at_rows(cells, at), digits[name])
        value, is_cleared = cell.mending_value()
        recorded, is_recordable = cell.as_recorded(value)
        is_possible[i, at] = ~is_cleared
        is_plausible[i, at] = ~is_cleared & is_recordable & cell.is_in_reach(value)
        expected[i, at] = np.where(is_recordable, recorded, value)
        if not cell.breaks_equation.any():
            continue
        is_forced[i, at] = is_plausible[i, at] & cell.is_pinned(recorded)
        slips[i, at], slip_counts[i, at] = cell.slips(value)
        is_odd[i, at] = ~(digits[name].is_ordinary(cell.typed) & digits[name].fits(cell.typed))

    # Of several slips, one that makes an odd cell ordinary is the one.
    slip_counts *= is_odd | ~(is_odd & (slip_counts > 0)).any(axis=0)
    is_slip = (slip_counts == 1) & (slip_counts.sum(axis=0) == 1)
    is_suspect = is_involved
    for fewer in is_possible, is_plausible:
        is_suspect = np.where(fewer.any(axis=0), fewer, is_suspect)
    slips[~is_slip] = np.nan
    return _Blame(is_suspect, expected, slip_counts > 0, slips, is_forced)


class _Cell:
    """One column in the rows where it is part of every broken relation."""

    def __init__(
        self, name: str, relations: Sequence[Relation], broken: Bools, cells: Cells, digits: Digits
    ) -> None:
        self.name, self.relations, self.broken = name, relations, broken
        self.cells, self.digits, self.typed = cells, digits, cells[name]
        is_equation = np.array([each.is_equation for each in relations])
        self.breaks_equation = broken[is_equation].any(axis=0)

    def mends(self, values: Floats, relations: Sequence[Relation] = ()) -> Bools:
        """Whether no relation is broken with these values. There may be several for each row."""
        cells = {**self.cells, self.name: values}
        are_broken = [each.judge(cells).is_broken for each in relations or self.relations]
        return np.asarray(~np.any(are_broken, axis=0) & ~np.isnan(values))

    def mending_value(self) -> tuple[Floats, Bools]:
        """With the rows where there is none, because another relation needs the cell as it is."""
        value, is_solved = np.full(len(self.typed), np.nan), np.zeros(len(self.typed), dtype=bool)
        for relation, is_broken in zip(self.relations, self.broken, strict=True):
            if is_broken.any():
                root = np.where(is_broken, relation.solve(self.name, self.cells), np.nan)
                is_solved |= self.mends(root, [relation])
                value = np.where(np.isnan(value) & self.mends(root), root, value)
        return value, is_solved & np.isnan(value)

    def as_recorded(self, value: Floats) -> tuple[Floats, Bools]:
        """The value with its column's digits, and whether it still mends the row."""
        if not self.breaks_equation.any():
            return value, np.ones(len(value), dtype=bool)
        recorded = self._rounded(value)
        return recorded, self.mends(recorded) | np.isnan(value) | ~self.breaks_equation

    def is_in_reach(self, values: Floats) -> Bools:
        """Whether the column has such values, or the cell is further out as it is."""
        least, most = self.digits.wide_range
        lower, upper = np.minimum(least, self.typed), np.maximum(most, self.typed)
        return ~((values < lower) | (values > upper))

    def is_pinned(self, values: Floats) -> Bools:
        """Whether two equations agree on this value, to its last digit.

        One alone shows which cell differs, but not that it is wrong: it may hold a fee. And a zero
        may mean that nothing was paid.
        """
        is_shown_twice = np.zeros(len(values), dtype=bool)
        for (a, breaks_a), (b, breaks_b) in combinations(
            zip(self.relations, self.broken, strict=True), 2
        ):
            are_apart = set(a.names) & set(b.names) == {self.name}
            if are_apart and all(x.is_equation and len(x.names) > 2 for x in (a, b)):
                is_shown_twice |= breaks_a & breaks_b
        step = 10.0**self.digits.place if self.digits.is_typed else 1e-9 * np.abs(values)
        is_only = self.mends(values) & ~self.mends(values + _BEYOND_TWO * step)
        return np.asarray(is_only & is_shown_twice & (self.typed != 0))

    def slips(self, value: Floats) -> tuple[Floats, Ints]:
        """The slip of the keys that mends the row, and whether there are none, one or more."""
        candidates = self._rounded(_unslipped(self.typed, self.digits))
        distances = np.nan_to_num(np.abs(candidates - value), nan=np.inf)
        nearest = np.take_along_axis(candidates, distances.argmin(axis=0)[None], axis=0)[0]
        distances[candidates == nearest] = np.inf
        second = np.take_along_axis(candidates, distances.argmin(axis=0)[None], axis=0)[0]
        fits = self.mends(np.array([nearest, second])) & self.breaks_equation
        fits[1] &= second != nearest
        fits &= self.digits.could_hold(nearest) & self.mends(value + (nearest - value) / _HALF)
        # Within a wide tolerance, some slip fits any error, which is as bad as several.
        fits[1] |= fits[0] & self.mends(value + (self.typed - value) / _CLEAR_MISS)
        return nearest, fits.sum(axis=0)

    def _rounded(self, values: Floats) -> Floats:
        return values.round(-self.digits.place) if self.digits.is_typed else values


def _unslipped(typed: Floats, digits: Digits) -> Floats:
    """Each value with its point moved, with the other sign, and with two digits swapped."""
    factors = [*10.0**POWERS, *10.0**-POWERS, *[-1.0] * digits.is_one_sided]
    size = np.abs(typed) * (1 + np.where(typed.astype(np.float32) == typed, 1e-7, 1e-14))
    worth = 10.0 ** (np.floor(np.log10(size)) + 1 - np.arange(_LEADING_DIGITS + 1)[:, None])
    figures = np.floor(size / worth) % 10
    swapped = typed + np.sign(typed) * 9 * worth[1:] * (figures[1:] - figures[:-1])
    candidates = np.r_[np.outer(factors, typed), swapped]
    return np.where(digits.fits(candidates) & (candidates != typed), candidates, np.nan)
