"""What a row detector learns from one group's rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...stats.huge import FURTHEST, as_infinite
from .categories import Conflicts, Ranking, joined

# A number this many standard deviations from its expected value is to blame, even where the row's
# categories conflict too. Clean Gaussian data has one in 16,000.
_CLEARLY_WRONG = 4


@dataclass(frozen=True)
class Preparation:
    """From a group's raw numbers to the clean ones that a detector takes."""

    # What stands in for a gap; None where gaps stay.
    medians: Floats | None = None
    takes_gaps: bool = False
    # None for all columns.
    varying: Bools | None = None
    centre_and_scale: tuple[Floats, Floats] | None = None

    def __call__(self, rows: Floats, levels: Ints) -> tuple[Bools, Floats]:
        """Which rows can be scored, and their numbers made ready."""
        finite, has_level = np.isfinite(rows), (levels >= 0).any(axis=1)
        usable = np.asarray(finite.all(axis=1) if rows.shape[1] else has_level)
        if not usable.all():
            if self.medians is not None or self.takes_gaps:
                telling = finite if self.varying is None else finite[:, self.varying]
                usable |= (telling.any(axis=1) | has_level) & ~np.isinf(rows).any(axis=1)
            rows = rows[usable]
            if self.medians is not None:
                rows = np.where(finite[usable], rows, self.medians)
        return usable, self.narrow(rows)

    def narrow(self, rows: Floats) -> Floats:
        """The varying columns, on the detector's scale."""
        if self.varying is not None and not self.varying.all():
            rows = rows[:, self.varying]
        if self.centre_and_scale is not None:
            rows = (rows - self.centre_and_scale[0]) / self.centre_and_scale[1]
            np.clip(rows, -FURTHEST, FURTHEST, out=rows)
        return rows


@dataclass(frozen=True)
class RowModel:
    """Scores rows and blames their cells. Rows come as the matrix of a `Layout`."""

    # By column, the size from which a number counts as infinite.
    ceilings: Floats
    prepare: Preparation
    scorer: Callable[[Floats], Floats]
    cutoff: float
    # None where there are no numbers.
    blame_number: Callable[[Floats], tuple[Ints, Floats, Floats]] | None
    ranking: Ranking = Ranking([])  # noqa: RUF009
    conflicts: Conflicts = Conflicts()  # noqa: RUF009

    def score(self, rows: Floats) -> Floats:
        numbers, categories = np.hsplit(rows, [len(self.ceilings)])
        numbers, levels = as_infinite(numbers, self.ceilings), self.ranking(categories)
        usable, ready = self.prepare(numbers, levels)
        scores = unscored(numbers, usable)
        if len(ready):
            # A score is lost only to overflow, from a row that is far beyond any cutoff.
            found = self.scorer(joined(ready, levels[usable]))
            scores[usable] = np.where(np.isnan(found), np.inf, found)
        return scores

    def blame(self, rows: Floats) -> tuple[Ints, Floats]:
        """For each row, a place in the matrix and the number or id that is expected there."""
        numbers, categories = np.hsplit(rows, [len(self.ceilings)])
        count, width = numbers.shape
        nothing = np.zeros(count, np.intp), np.zeros(count), -np.ones(count)
        columns, expected, surprise = self.blame_number(numbers) if self.blame_number else nothing
        if not categories.shape[1]:
            return columns, expected
        ready, levels = self.prepare.narrow(numbers), self.ranking(categories)
        has_conflict, category, level = self.conflicts.blame(ready, levels)
        # A negative surprise means that the row has no number.
        at = np.flatnonzero((has_conflict & (surprise < _CLEARLY_WRONG)) | (surprise < 0))
        columns[at] = width + category[at]
        expected[at] = list(map(self.ranking.id_of, category[at], level[at]))
        return columns, expected


def unscored(numbers: Floats, usable: Bools) -> Floats:
    """Scores to fill in for the usable rows. The others have NaN, or infinity if they hold it."""
    scores, rows = np.full(len(numbers), np.nan), np.flatnonzero(~usable)
    scores[rows[np.isinf(numbers[rows]).any(axis=1)]] = np.inf
    return scores
