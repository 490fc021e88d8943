"""Long tails: a shifted logarithm that makes each skewed column roughly symmetric."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints, subsample
from ...stats.gaussian import Panels
from ...stats.spreads import standard_scale
from .shapes import Shapes

# In Gaussian data, the log ratio of the two deciles' distances from the median has a standard
# error of 2.07 over the root of the count. A column is skewed from two standard errors on.
_SKEW_BY_CHANCE = 2 * 2.07
# A column with fewer values off its median has no tail to measure.
_FEWEST_UNTIED = 10
# Rows within this quantile of the Mahalanobis distance, on the log scale, are ordinary. A cutoff
# lets the second share of those through.
_ORDINARY, _LET_THROUGH = 0.999, 0.995
_SAMPLE_ROWS = 10_000


@dataclass(frozen=True)
class LogScales:
    """Takes skewed columns to a log scale, whatever their unit, offset and direction.

    The logarithm starts at the short side's decile. Beyond that, values keep their distances.
    """

    # The positions of the skewed columns. The other arrays have an entry for each of them.
    skewed: Ints
    start: Floats
    # From the logarithm's pole to `start`; negative where the long tail points down.
    reach: Floats
    # From the pole to the median, over `reach`.
    stretch: Floats

    @classmethod
    def of(cls, shapes: Shapes) -> "LogScales":
        short, long = np.sort([shapes.below, shapes.above], axis=0)
        is_tied = short == 0
        ratio = np.where(is_tied, 1, long / np.where(is_tied, 1, short))
        is_lopsided = np.log(ratio) * np.sqrt(shapes.present) > _SKEW_BY_CHANCE
        has_tail = (shapes.untied >= _FEWEST_UNTIED) & (shapes.variety > 0)
        skewed = np.flatnonzero(has_tail & (is_lopsided | (is_tied & (abs(shapes.side) > 0.5))))
        direction = np.sign(np.where(is_tied, shapes.side, shapes.above - shapes.below))
        # This pole puts the two deciles equally far from the median. Where the short side is all
        # ties, as in amounts that are usually zero, the untied values set the scale.
        reach = np.where(is_lopsided, short / np.where(is_lopsided, ratio - 1, 1), shapes.typical)
        start = shapes.median - direction * short
        return cls(skewed, start[skewed], (direction * reach)[skewed], ratio[skewed])

    def straighten(self, rows: Floats) -> Floats:
        if not len(self.skewed):
            return rows
        along = (rows[:, self.skewed] - self.start) / self.reach
        straight = rows.copy()
        logs = np.log1p(np.maximum(along, 0)) + np.minimum(along, 0) / self.stretch
        straight[:, self.skewed] = logs
        return straight


def above_long_tails(cutoff: float, scores: Floats, rows: Floats) -> float:
    """Raise a cutoff that suits Gaussian rows, so that it spares the tails of skewed columns."""
    from scipy.special import chdtri

    sample = subsample(len(rows), _SAMPLE_ROWS)
    scales = LogScales.of(Shapes.of(rows[sample]))
    if not len(scales.skewed):
        return cutoff
    straight = scales.straighten(rows[sample])
    centre, scale = standard_scale(straight)
    standard, width = (straight - centre) / scale, rows.shape[1]
    distances = Panels.fit(standard, np.full(width, 1e-6)).distance(standard)
    ordinary = scores[sample][distances**2 <= chdtri(width, 1 - _ORDINARY)]
    return max(cutoff, float(np.quantile(ordinary, _LET_THROUGH)))
