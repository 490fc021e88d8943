"""One relation with what it allows for, and the cells that it judges."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ...arrays import ROUNDING, Bools, Floats, Ints, Rows
from ...lazy import cached_property
from ...stats.shuffling import row_keys
from .language import MOST_CHARACTERS, RISING, Cells, Comparison, evaluate, parse

# What relations learn, they learn from so many distinct rows.
SAMPLED_ROWS = 5_000
# Fewer rows are no evidence of a relation, nor of what a column can hold.
FEWEST_ROWS = 20
# The share of broken rows that is still rare.
RARE = 0.02
_SOLVING_STEPS = 12


class Verdict(NamedTuple):
    """With an entry per row."""

    # The left side less the right; NaN where the row is not judged.
    miss: Floats
    tolerance: Floats
    is_broken: Bools

    @property
    def is_judged(self) -> Bools:
        return ~np.isnan(self.miss)

    @property
    def holds(self) -> Bools:
        return self.is_judged & ~self.is_broken


@dataclass(frozen=True, eq=False)
class Relation:
    """One comparison. The parts of a chain such as `a <= b <= c` share their `text`."""

    text: str
    comparison: Comparison
    # The columns of the whole text.
    needed: tuple[str, ...]
    # How far the cells of each column may be off, and by what share of itself any cell may.
    rounding: Mapping[str, float] = field(default_factory=dict)
    relative: float = ROUNDING
    # Values with which a row is not judged.
    codes: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    # Amounts that the table does not list, such as a fee, by which the left side may be larger.
    offsets: tuple[float, ...] = ()
    # Its rounding comes from a stored table, and is not learned again.
    is_settled: bool = False

    @classmethod
    def parts_of(cls, text: str) -> list[Self]:
        comparisons = parse(text)
        needed = tuple(dict.fromkeys(name for each in comparisons for name in each.names))
        return [cls(text.strip(), each, needed) for each in comparisons]

    @classmethod
    def proposed(cls, text: str | None) -> list[Self]:
        """The relation that the search wrote, or none if its labels are too long to read back."""
        return cls.parts_of(text) if text and len(text) <= MOST_CHARACTERS else []

    @cached_property
    def names(self) -> list[str]:
        return self.comparison.names

    @property
    def is_equation(self) -> bool:
        return self.comparison.sign == "=="

    @property
    def is_rising(self) -> bool:
        return self.comparison.sign == RISING

    def sides(self, cells: Cells) -> tuple[Floats, Floats, Floats]:
        """The left side, the right side, and how far rounding may part them."""

        def slack(name: str) -> Any:
            return self.rounding.get(name, 0.0) + self.relative * np.abs(cells[name])

        left, left_off = evaluate(self.comparison.left.term, cells, slack)
        right, right_off = evaluate(self.comparison.right.term, cells, slack)
        off = left_off + right_off
        return left, right, np.where(np.isfinite(off), off, 0)

    def is_complete(self, cells: Cells) -> Bools:
        """The rows with a value, and no code, in every column."""
        is_complete: Any = True
        for name in self.needed:
            is_complete = is_complete & ~np.isnan(cells[name])
            if name in self.codes:
                is_complete = is_complete & ~np.isin(cells[name], self.codes[name])
        return np.asarray(is_complete)

    def judge(self, cells: Cells) -> Verdict:
        left, right, tolerance = self.sides(cells)
        miss = difference = np.where(self.is_complete(cells), left - right, np.nan)
        for offset in self.offsets:
            miss = np.where(np.abs(difference - offset) <= tolerance, difference - offset, miss)
        sign = self.comparison.sign
        is_broken = (np.abs(miss) <= tolerance) & (sign in ("<", ">", "!="))
        is_broken |= (miss > tolerance) & (sign in ("<", "<=", "=="))
        is_broken |= (miss < -tolerance) & (sign in (">", ">=", "=="))
        return Verdict(miss, tolerance, is_broken)

    def miss_with(self, name: str, values: Floats, cells: Cells) -> Floats:
        """The left side less the right, with these values in one column."""
        cells, (left, _, right) = {**cells, name: values}, self.comparison
        first, second = (evaluate(side.term, cells, lambda _: 0.0)[0] for side in (left, right))
        return np.asarray(first - second)

    def solve(self, name: str, cells: Cells) -> Floats:
        """The values of one column that would make the sides equal, or NaN.

        Each step lays a hyperbola through three points, which is exact for sums and ratios.
        """
        left, _, right = self.comparison
        for own, other in (left, right), (right, left):
            if own.term == name and name not in other.names:
                value = evaluate(other.term, cells, lambda _: 0.0)[0]
                return np.broadcast_to(np.where(np.isinf(value), np.nan, value), len(cells[name]))
        guess = np.where(np.isfinite(cells[name]), cells[name], 1.0)
        for _ in range(_SOLVING_STEPS):
            width = np.where(guess == 0, 1, guess / 8)
            at, near, far = self.miss_with(name, guess + width * np.arange(3)[:, None], cells)
            first, second = (near - at) / width, (far - at) / (2 * width)
            step = at / (first - near * (second - first) / (far - near))
            guess = guess - step
            if not (np.abs(step) > 1e-9 * np.abs(guess)).any():
                break
        return np.where(np.isfinite(guess), guess, np.nan)


def at_rows(cells: Cells, rows: Rows | Bools) -> dict[str, Floats]:
    return {name: values[rows] for name, values in cells.items()}


def sampled(cells: Cells) -> dict[str, Floats]:
    """Distinct rows in a random order, which their contents alone decide.

    So the order of the table changes nothing, and the samples of its parts give that of the whole.
    """
    keys = row_keys(cells.values()) if cells else np.zeros(0, np.uint64)
    rows: Ints = np.flatnonzero(~pd.Index(keys).duplicated())
    if len(rows) > SAMPLED_ROWS:
        rows = rows[np.argpartition(keys[rows], SAMPLED_ROWS)[:SAMPLED_ROWS]]
    return at_rows(cells, rows[np.argsort(keys[rows])])
