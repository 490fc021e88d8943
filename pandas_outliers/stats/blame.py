"""Which cells of a row are to blame, so that a wrong one does not taint its neighbours."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from .gaussian import Gaussian, Panels, runs
from .huge import FURTHEST
from .moments import Moments

# A cell that scores higher may be set aside. The user's threshold plays no part.
ODD_SCORE = 3.0
# The culprit need not be the cell that scores highest, so a few that come near are tried.
_CANDIDATES, _NEARLY_ODD = 3, 2.4
# A row's misfit is the loss of Student's t with these degrees of freedom.
_TAIL_FREEDOM = 20
# Keeps exactly related columns invertible.
_RIDGE = 1e-6
# Clean Gaussian data has one cell this far out in 500 million.
_WILD_SDS = 6


def set_aside(
    scores_without: Callable[[Ints, Bools], Floats], scores: Floats, wild: Bools, most: int
) -> Bools:
    """The wild cells, and up to `most` more in each row: those without which the others fit best.

    `scores_without` gives the z-scores of some rows' cells, each predicted from the cells that are
    not aside. `scores` are those without the wild cells, which could outvote the rest.
    """
    aside, rows = wild.copy(), np.arange(len(wild))
    for _ in range(most):
        scores = np.where(aside[rows], 0, scores)
        is_odd = scores.max(axis=1, initial=0) > ODD_SCORE
        rows, scores = rows[is_odd], scores[is_odd]
        if not len(rows):
            break
        suspects = np.argsort(-scores.round(6), axis=1, kind="stable")[:, :_CANDIDATES]
        is_tried = np.take_along_axis(scores, suspects, axis=1) > _NEARLY_ODD
        tried_rows = rows[np.nonzero(is_tried)[0]]
        tried = aside[tried_rows]
        tried[np.arange(len(tried)), suspects[is_tried]] = True
        left = np.where(tried, 0, scores_without(tried_rows, tried))
        misfit = np.full(is_tried.shape, np.inf)
        misfit[is_tried] = np.log1p(left**2 / _TAIL_FREEDOM).sum(axis=1).round(6)
        best = np.searchsorted(tried_rows, rows) + misfit.argmin(axis=1)
        aside[rows], scores = tried[best], left[best]
    return aside


@dataclass(frozen=True)
class Blame:
    """The blame under a linear model of ordinary rows, for a detector that predicts no cell."""

    centre: Floats
    scale: Floats
    panels: Panels

    @classmethod
    def of(cls, ordinary: Moments) -> "Blame":
        root, centre = ordinary.root / np.sqrt(max(ordinary.count - 1, 1)), ordinary.means[0]
        spread = np.hypot.reduce(root, axis=0, initial=0.0)
        scale = np.maximum(spread, 1e-12 * np.abs(centre) + 1 / FURTHEST)
        root, parts = root / scale, []
        for run in runs(ordinary.count, len(centre)):
            correlation = root[:, run].T @ root[:, run]
            np.fill_diagonal(correlation, 1 + _RIDGE)
            parts.append((run, Gaussian(np.zeros(len(correlation)), np.linalg.inv(correlation))))
        return cls(centre, scale, Panels(parts))

    def __call__(self, rows: Floats) -> tuple[Ints, Floats, Floats]:
        """Each row's culprit, its expected value, and its z-score: -1 in a row with no number."""
        standard = ((rows - self.centre) / self.scale).clip(-FURTHEST, FURTHEST)
        wild, every = np.abs(standard) > _WILD_SDS, np.arange(len(rows))

        def predict(at: Ints, aside: Bools) -> tuple[Floats, Floats]:
            mean, variance = self.panels.predict(np.where(aside, np.nan, standard[at]))
            return mean, np.nan_to_num(np.abs(standard[at] - mean) / np.sqrt(variance), nan=-1)

        mean, scores = predict(every, wild)
        aside = set_aside(lambda at, aside: predict(at, aside)[1], scores, wild, most=1)
        at = np.flatnonzero((aside != wild).any(axis=1))
        mean[at], scores[at] = predict(at, aside[at])
        cells = (
            every,
            np.where(aside.any(axis=1, keepdims=True) & ~aside, -1, scores).argmax(axis=1),
        )
        return cells[1], (self.centre + self.scale * mean)[cells], scores[cells]
