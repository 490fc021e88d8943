"""Categories in a model of rows: their ids, their conflicts, and the minorities that they mark."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ..models import Fit
from ..votes import OUTVOTED, Ballot, LevelKey, learn_ballots, worst_outvoted

# A level stands apart where at least so many of its rows, and such a share of them, come near the
# cutoff, and do so this many times as often as the other rows. Scattered errors do not.
_FEWEST_APART, _LEAST_SHARE, _TIMES_THE_REST = 3, 0.03, 3
# A score comes near a limit at this share of the way to it.
NEAR_MISS = 0.85
# Tukey's "far out".
_FENCE_IQRS = 3

# A level gets a 0/1 column if it has so many rows, and is among so many of the commonest. Any other
# counts as the commonest level, since a column for it would make its rows strange by their rarity.
_FEWEST_ROWS, _MOST_DUMMIES = 5, 30
# Votes cost the square of the columns, so only the first categories and numbers take part.
_MOST_VOTING = 100


@dataclass(frozen=True)
class Minorities:
    """A level whose rows are all far from the rest is judged by its own rows.

    Its scores are lowered until its own fence is the cutoff.
    """

    # Scores are shrunk toward this, the median.
    typical: float
    # By category: the factor for each level, and last a 1 for missing and unseen levels.
    factors: dict[int, Floats]

    @classmethod
    def fit(cls, scores: Floats, cutoff: float, levels: Ints) -> "Minorities":
        typical = float(np.median(scores))
        is_over = scores > typical + NEAR_MISS * (cutoff - typical)
        factors: dict[int, Floats] = {}
        for category, column in enumerate(levels.T if cutoff > typical else []):
            for level in _standing_apart(column, is_over):
                first, third = np.quantile(scores[column == level], [0.25, 0.75])
                # The margin keeps tied scores under the fence.
                fence = (third + _FENCE_IQRS * (third - first) - typical) * (1 + 1e-6)
                factor = factors.setdefault(category, np.ones(column.max() + 2))
                factor[level] = max(fence / (cutoff - typical), 1)
        return cls(typical, factors)

    def __call__(self, scores: Floats, levels: Ints) -> Floats:
        largest = np.ones(len(scores))
        for category, factor in self.factors.items():
            largest = np.maximum(largest, factor[np.minimum(levels[:, category], len(factor) - 1)])
        shrunk = self.typical + (scores - self.typical) / largest
        return np.where(largest > 1, np.minimum(shrunk, scores), scores)


def _standing_apart(column: Ints, is_over: Bools) -> Ints:
    known = column >= 0
    rows, over = np.bincount(column[known]), np.bincount(column[known], is_over[known])
    elsewhere = (is_over.sum() - over) / np.maximum(len(column) - rows, 1)
    usual = rows * np.maximum(_TIMES_THE_REST * elsewhere, _LEAST_SHARE)
    return np.flatnonzero((over >= _FEWEST_APART) & (over > usual))


@dataclass(frozen=True)
class Ranking:
    """Numbers the levels of one group's categories from the commonest.

    A missing cell is -1, and a level that the group did not have comes after all that it had.
    """

    # For each category, the table's ids in that order.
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

    def id_of(self, category: int, level: int) -> float:
        """The table's id for a level; NaN where the category has none."""
        return float(self.ids[category][level]) if level < len(self.ids[category]) else np.nan


@dataclass(frozen=True)
class Conflicts:
    """The levels that the rest of their row outvotes, as Norway and its language do the rupee."""

    ballots: Sequence[Ballot] = ()

    @classmethod
    def fit(cls, numbers: Floats, levels: Ints) -> "Conflicts":
        if not levels.size:
            return cls()
        width = numbers.shape[1]
        counts = levels.max(axis=0)[:_MOST_VOTING] + 1
        keys = [LevelKey(width + i, np.arange(float(count))) for i, count in enumerate(counts)]
        judged = [key.column for key in keys]
        rows, order = _with_nan(numbers, levels), np.random.default_rng(0).permutation(len(levels))
        return cls(learn_ballots(rows, order, keys, judged, min(width, _MOST_VOTING)))

    def __call__(self, numbers: Floats, levels: Ints) -> Floats:
        """Over 1 for a row with an outvoted level, and otherwise 0."""
        if not self.ballots:
            return np.zeros(len(levels))
        return worst_outvoted(self.ballots, _with_nan(numbers, levels))[2] / OUTVOTED

    def blame(self, numbers: Floats, levels: Ints) -> tuple[Bools, Ints, Ints]:
        """Whether each row has a conflict, the category to blame, and the level that is expected.

        Without a conflict, those are the row's least common level, and the commonest.
        """
        column, level, _ = worst_outvoted(self.ballots, _with_nan(numbers, levels))
        category = np.where(column < 0, levels.argmax(axis=1), column - numbers.shape[1])
        return column >= 0, category, np.nan_to_num(level).astype(np.intp)


def _with_nan(numbers: Floats, levels: Ints) -> Floats:
    return np.hstack([numbers, np.where(levels < 0, np.nan, levels)])


def joined(numbers: Floats, levels: Ints) -> Floats:
    """One matrix, as a scorer takes it."""
    return np.hstack([numbers, levels]) if levels.shape[1] else numbers


def split(rows: Floats, n_categories: int) -> tuple[Floats, Ints]:
    width = rows.shape[1] - n_categories
    return rows[:, :width], rows[:, width:].astype(np.intp)


def with_dummies(
    fit_rows: Callable[[Floats], Fit], numbers: Floats, levels: Ints, conflicts: Conflicts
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
    scorer = _DummyScorer(levels.shape[1], dummies, fit.scorer, fit.cutoff, minorities, conflicts)
    return fit._replace(scores=scorer.adjust(fit.scores, numbers, levels), scorer=scorer)


@dataclass(frozen=True)
class _DummyScorer:
    n_categories: int
    # The category and the level of each 0/1 column.
    dummies: list[tuple[int, int]]
    scorer: Callable[[Floats], Floats]
    cutoff: float
    minorities: Minorities
    conflicts: Conflicts

    def __call__(self, rows: Floats) -> Floats:
        numbers, levels = split(rows, self.n_categories)
        return self.adjust(self.scorer(_encode(numbers, levels, self.dummies)), numbers, levels)

    def adjust(self, scores: Floats, numbers: Floats, levels: Ints) -> Floats:
        """Lower the scores of minorities, and raise those of conflicts past the cutoff."""
        scores, typical = self.minorities(scores, levels), self.minorities.typical
        conflict = self.conflicts(numbers, levels)
        rows = np.flatnonzero(conflict)
        scores[rows] = np.maximum(scores[rows], typical + conflict[rows] * (self.cutoff - typical))
        return scores


def _encode(numbers: Floats, levels: Ints, dummies: list[tuple[int, int]]) -> Floats:
    return np.column_stack([numbers, *(levels[:, i] == level for i, level in dummies)])
