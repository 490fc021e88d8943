"""A level whose rows are all far from the rest is a minority, and is judged by its own rows."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints

# A level stands apart where at least so many of its rows, and such a share of them, come near the
# cutoff, and do so this many times as often as the other rows. Scattered errors do not.
_FEWEST_ROWS, _LEAST_SHARE, _TIMES_THE_REST = 3, 0.03, 3
# A score comes near a limit at this share of the way to it.
NEAR_MISS = 0.85
# Tukey's "far out".
_FENCE_IQRS = 3


@dataclass(frozen=True)
class Minorities:
    """Lowers the scores of levels that stand apart, until the level's own fence is the cutoff."""

    # Scores are shrunk toward this, the median.
    typical: float
    # By category: the factor for each level, and last a 1 for gaps and unseen levels.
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
    return np.flatnonzero((over >= _FEWEST_ROWS) & (over > usual))
