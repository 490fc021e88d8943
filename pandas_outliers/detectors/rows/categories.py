"""Categories in a model of rows: their codes, and their part in a detector made for numbers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from .combinations import Combinations
from .fit import Fit
from .minorities import Minorities

# A level gets a 0/1 column if it has so many rows, and is among so many of the commonest. Any other
# counts as the commonest level, since a column for it would make its rows strange by their rarity.
_FEWEST_ROWS, _MOST_DUMMIES = 5, 30


@dataclass(frozen=True)
class Ranking:
    """Numbers the levels of one group's categories from the commonest.

    A gap is -1, and a level that the group did not have comes after all that it had.
    """

    # For each category, the table's codes in that order.
    ids: list[pd.Index]

    @classmethod
    def fit(cls, categories: Floats) -> "Ranking":
        ranked = []
        for column in categories.T:
            places, ids = pd.factorize(column[np.isfinite(column)])
            ranked.append(pd.Index(ids[np.argsort(-np.bincount(places), kind="stable")]))
        return cls(ranked)

    def __call__(self, categories: Floats) -> Ints:
        levels = np.empty(categories.shape, dtype=np.intp, order="F")
        for i, (ids, column) in enumerate(zip(self.ids, categories.T, strict=True)):
            ranks = ids.get_indexer(pd.Index(column))
            levels[:, i] = np.where(np.isfinite(column) & (ranks < 0), len(ids), ranks)
        return levels

    def id_of(self, categories: Ints, levels: Ints) -> Floats:
        """The table's code for each of these levels; NaN where the category has none."""
        found = (
            self.ids[category][level : level + 1]
            for category, level in zip(categories, levels, strict=True)
        )
        return np.array([ids[0] if len(ids) else np.nan for ids in found])


def joined(numbers: Floats, levels: Ints) -> Floats:
    """One matrix, as a scorer takes it."""
    return np.hstack([numbers, levels]) if levels.shape[1] else numbers


def split(rows: Floats, n_categories: int) -> tuple[Floats, Ints]:
    width = rows.shape[1] - n_categories
    return rows[:, :width], rows[:, width:].astype(np.intp)


def with_dummies(
    fit_rows: Callable[[Floats], Fit], numbers: Floats, levels: Ints, combinations: Combinations
) -> Fit:
    """Fit a detector of numbers with 0/1 columns for the levels. Its scorer takes both joined."""
    counts = (np.bincount(column[column >= 0])[: _MOST_DUMMIES + 1] for column in levels.T)
    dummies = [
        (i, level)
        for i, count in enumerate(counts)
        for level in range(1, len(count))
        if count[level] >= _FEWEST_ROWS
    ]
    fit = fit_rows(_encode(numbers, levels, dummies))
    minorities = Minorities.fit(fit.scores, fit.cutoff, levels)
    scorer = _DummyScorer(
        levels.shape[1], dummies, fit.scorer, fit.cutoff, minorities, combinations
    )
    return fit._replace(scores=scorer.adjust(fit.scores, numbers, levels), scorer=scorer)


@dataclass(frozen=True)
class _DummyScorer:
    n_categories: int
    # The category and the level of each 0/1 column.
    dummies: list[tuple[int, int]]
    scorer: Callable[[Floats], Floats]
    cutoff: float
    minorities: Minorities
    combinations: Combinations

    def __call__(self, rows: Floats) -> Floats:
        numbers, levels = split(rows, self.n_categories)
        return self.adjust(self.scorer(_encode(numbers, levels, self.dummies)), numbers, levels)

    def adjust(self, scores: Floats, numbers: Floats, levels: Ints) -> Floats:
        """Lower the scores of minorities, and raise unlikely combinations past the cutoff."""
        scores, typical = self.minorities(scores, levels), self.minorities.typical
        conflict = self.combinations(numbers, levels)
        rows = np.flatnonzero(conflict)
        scores[rows] = np.maximum(scores[rows], typical + conflict[rows] * (self.cutoff - typical))
        return scores


def _encode(numbers: Floats, levels: Ints, dummies: list[tuple[int, int]]) -> Floats:
    return np.column_stack([numbers, *(levels[:, i] == level for i, level in dummies)])
