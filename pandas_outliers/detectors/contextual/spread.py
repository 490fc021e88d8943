"""How far a column's values usually lie from their predictions."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...stats.spreads import quantile

BIN_ROWS = 40
MAX_BINS = 12
BIN_QUANTILE = 0.9
TAIL_QUANTILES = (0.9, 0.97)  # the wider reading wins, which gives heavy tails more room
TAIL_ROWS = 4  # rows that stay beyond any quantile used, since they may be the wrong ones
BIN_PRIOR_ROWS = 50  # a bin of this size counts as much as the whole column
SIDE_PRIOR_ROWS = 200  # with fewer rows, the two sides mostly share one spread
MIN_FACTOR = 1e-3
TAIL_RATIOS = (3.8, 4.6)  # light and heavy: the 99% point of the errors' sizes over their median
TAIL_POWERS = (0.95, 0.85)


class Spread(NamedTuple):
    """Factors on the joint model's standard deviation, by predicted size and by side."""

    knots: Floats
    factors: Floats
    tails: Floats
    power: float  # on small spreads: heavy tails reach further the tighter the relation is

    def sides(self, mean: Floats) -> Floats:
        """The factors below and above each prediction, as (2, rows)."""
        return np.outer(self.tails, np.interp(mean, self.knots, self.factors))


def learn_spread(mean: Floats, errors: Floats) -> Spread:
    """From out-of-sample predictions, and their errors in the model's standard deviations."""
    n, mean, size = len(mean), mean.round(6), np.abs(errors)
    n_bins = min(max(n // BIN_ROWS, 1), MAX_BINS)
    width = n // n_bins
    starts = np.arange(n_bins) * (n - width) // max(n_bins - 1, 1)
    # The row's position breaks ties, as a stable sort would, which is several times slower.
    bins = np.argsort(mean + np.arange(n) * (1e-7 / n))[starts[:, None] + np.arange(width)]
    trust = n / (n + BIN_PRIOR_ROWS * n_bins)
    factors = trust * quantile(size[bins], BIN_QUANTILE) + (1 - trust) * quantile(
        size, BIN_QUANTILE
    )
    # Bins that share a prediction, as under a lone category, become one knot.
    knots, which = np.unique(mean[bins[:, width // 2]], return_inverse=True)
    factors = np.bincount(which, factors) / np.bincount(which) + MIN_FACTOR

    even = errors / np.interp(mean, knots, factors)
    levels = np.minimum(TAIL_QUANTILES, max(1 - TAIL_ROWS / n, 0.8))
    normal = np.array([NormalDist().inv_cdf(level) for level in levels])
    middle, far, *sizes = quantile(np.abs(even), [0.5, 0.99, *(2 * levels - 1)])
    both = (sizes / normal).max()
    each = (quantile(even, [1 - levels, levels]) * [[-1], [1]] / normal).max(axis=1)
    trust = n / (n + SIDE_PRIOR_ROWS)
    tails = np.maximum(trust * each + (1 - trust) * both, both / 2)
    power = float(np.interp(far / max(middle, MIN_FACTOR), TAIL_RATIOS, TAIL_POWERS))
    return Spread(knots, factors, tails * (1 + TAIL_ROWS / n), power)
