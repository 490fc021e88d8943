"""Which rows agree in some columns, and how often chance alone would make them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints, distinct, subsample
from ...table import Column
from .. import wording
from .base import last_digit

# Chance may account for this share of the repeats that are flagged.
BY_CHANCE = 0.05
# From so many columns on, a table is wide.
_WIDE = 8
# A table with no more values than this in any column is like a survey.
_MOST_ANSWERS = 100
# How columns depend on each other is measured on so many rows, and of so many columns.
_SAMPLE, _MOST_COLUMNS = 2000, 25


class Repeats(NamedTuple):
    """Rows, each with the first row that it repeats."""

    rows: Ints
    firsts: Ints

    def where(self, keep: Bools) -> "Repeats":
        return Repeats(self.rows[keep], self.firsts[keep])

    def compare(self, column: Column) -> tuple[Bools, Bools]:
        """Where both cells are there, whether they differ, and whether they agree."""
        ours, theirs = np.split(_ids(column, np.concatenate(self)), 2)
        are_there = ~column.missing[self.rows] & ~column.missing[self.firsts]
        return are_there & (ours != theirs), are_there & (ours == theirs)

    def all_differ_in(self, column: Column) -> bool:
        return bool(self.compare(column)[0].all())


class Agreement:
    """Among some of a table's rows."""

    def __init__(self, rows: Ints) -> None:
        self.rows = rows
        self.sample = rows[subsample(len(rows), _SAMPLE)]
        self._varieties: dict[Column, int] = {}

    def variety(self, column: Column) -> int:
        """The distinct values in the sample."""
        if column not in self._varieties:
            self._varieties[column] = int(_ids(column, self.sample).max(initial=0)) + 1
        return self._varieties[column]

    def repeats(self, columns: Sequence[Column], rows: Ints | None = None) -> Repeats:
        """Each further column need only part the rows that still agree."""
        rows = self.rows if rows is None else rows
        sets = np.zeros(len(rows), dtype=np.int64)
        for column in sorted(columns, key=self.variety, reverse=True):
            ids = _ids(column, rows)
            sets = pd.factorize(sets * (ids.max(initial=0) + 1) + ids)[0]
            is_shared = np.bincount(sets)[sets] > 1
            rows, sets = rows[is_shared], sets[is_shared]
            if not len(rows):
                break
        sets = pd.factorize(sets)[0]
        is_first = np.diff(np.maximum.accumulate(sets), prepend=-1) > 0
        return Repeats(rows[~is_first], rows[is_first][sets[~is_first]])

    def unlikely(self, columns: Sequence[Column], repeats: Repeats) -> Repeats:
        """The most repeats, from the least likely up, of which chance explains only a few."""
        chances = self.chances(columns, repeats)
        own, ranked = chances[np.searchsorted(self.rows, repeats.rows)], np.sort(chances)
        expected = np.cumsum(ranked)[np.searchsorted(ranked, own, "right") - 1] / 2
        observed = np.searchsorted(np.sort(own), own, "right")
        found = repeats.where(own <= own[expected <= BY_CHANCE * observed].max(initial=-1))
        if not len(found.rows) or max(map(self.variety, columns)) > min(
            _MOST_ANSWERS, len(self.sample) / 4
        ):
            return found
        # The answers to a survey hang together in more ways than pairs of columns show.
        near = self._nearly_repeated(columns, np.setdiff1d(self.rows, repeats.rows, True))
        found = found.where(~np.isin(found.firsts, near))
        return found.where(np.full(len(found.rows), len(found.rows) > BY_CHANCE * len(near)))

    def _nearly_repeated(self, columns: Sequence[Column], rows: Ints) -> Ints:
        """Those of these distinct rows that agree with another in all but a few columns."""
        parts = range(min(len(columns), _WIDE))
        others = ([c for i, c in enumerate(columns) if i % _WIDE != part] for part in parts)
        return distinct(np.concatenate([np.ravel(self.repeats(each, rows)) for each in others]))

    def chances(self, columns: Sequence[Column], repeats: Repeats) -> Floats:
        """For each row, how many others would agree with it in these columns by chance.

        A column counts only for what no earlier one tells of it, as a price adds nothing to its
        product. In a wide table whose rows are nearly all unique, each counts at least half.
        """
        varying = (column for column in columns if self.variety(column) > 1)
        columns = sorted(varying, key=self.variety, reverse=True)[:_MOST_COLUMNS]
        is_wide = len(columns) >= _WIDE and len(repeats.rows) <= BY_CHANCE * len(self.rows)
        unrepeated = np.setdiff1d(self.rows, repeats.rows, assume_unique=True)
        sample = unrepeated[subsample(len(unrepeated), _SAMPLE)]
        sampled = [_ids(column, sample) for column in columns]
        chances = np.full(len(self.rows), float(len(self.rows)))
        for column, ids, news in zip(columns, sampled, _news(sampled), strict=True):
            shares = _shares(_ids(column, self.rows))
            if column.role == "measure" and len(ids) > 3 and not _pairs(ids):
                # No two values are alike, so only their digits show how rare that is.
                spread = np.subtract(*np.nanquantile(column.values[sample], [0.75, 0.25]))
                shares = np.fmin(shares, last_digit(column) / spread)
            chances *= shares ** max(news, 0.5 * is_wide)
        return chances


def _ids(column: Column, rows: Ints) -> Ints:
    """Equal for equal cells, missing ones too, and counted from zero."""
    column = column.whole
    if column.is_text:
        cells: Any = column.levels.ids[rows]
    elif column.series.dtype.kind in "iu":
        cells = column.series.values.take(rows)
    elif column.holds_numbers:
        cells = column.values[rows]
    else:
        # Lists and the like cannot be hashed.
        cells = np.array([wording.text(x, 17) for x in column.series.iloc[rows]], dtype=object)
    ids: Ints = pd.factorize(cells, use_na_sentinel=False)[0]
    return ids


def _pairs(ids: Ints) -> int:
    counts = np.unique(ids, return_counts=True)[1]
    return int(counts @ (counts - 1)) // 2


def _news(columns: Sequence[Ints]) -> list[float]:
    """For each column, the share of its information that no single earlier one holds."""
    pairs, shares = list(map(_pairs, columns)), []
    for i, ids in enumerate(columns):
        # The chance that two rows agree in it, alone and once they agree in another column.
        alone = (pairs[i] + 1) / (len(ids) * (len(ids) - 1) / 2 + 1)
        given = ((_pairs(columns[k] * len(ids) + ids) + alone) / (pairs[k] + 1) for k in range(i))
        shares.append(np.log(max([alone, *given])) / np.log(alone) if alone < 1 else 0.0)
    return shares


def _shares(ids: Ints) -> Floats:
    """For each row, the chance that another row has its value."""
    counts = np.bincount(ids)
    # Good and Turing's estimate for the values that occur once.
    once = min((2 * int((counts == 2).sum()) + 1) / max(int((counts == 1).sum()), 1), 1)
    return np.asarray(np.maximum(counts - 1, once)[ids] / len(ids))
