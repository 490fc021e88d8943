"""The centre, spread and tails of each column, and a log scale that evens out a skewed one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import ROUNDING, TRAINING_ROWS, Floats, Ints, subsample
from ...parallel import CACHED_VALUES, blocks
from ...stats.gaussian import Panels
from ...stats.spreads import standard_scale

# Cells are capped at this many times their column's ninth decile: 16 sigma if Gaussian.
_WILD_FACTOR = 10

# In Gaussian data, the log ratio of the two deciles' distances from the median has a standard
# error of 2.07 over the root of the count. A column is skewed from two standard errors on.
_SKEW_BY_CHANCE = 2 * 2.07
# A column with fewer values off its median has no tail to measure.
FEWEST_UNTIED = 10
# Rows within this quantile of the Mahalanobis distance, on the log scale, are ordinary. A cutoff
# lets the second share of those through.
_ORDINARY, _LET_THROUGH = 0.999, 0.995


class Shapes(NamedTuple):
    """An entry per column. "Untied" values differ from the median by more than rounding."""

    present: Floats
    median: Floats
    # The distances from the median down to the first decile, and up to the ninth.
    below: Floats
    above: Floats
    untied: Floats
    # From -1 where all untied values are below the median, to 1 where all are above.
    side: Floats
    # The median, the 99th percentile and the range of the untied values' distances; or zero.
    typical: Floats
    far: Floats
    variety: Floats
    # The distance at which wild cells are capped, and the standard deviation after that.
    cap: Floats
    spread: Floats

    @classmethod
    def of(cls, rows: Floats) -> "Shapes":
        parts = blocks(rows.shape[1], CACHED_VALUES // len(rows))
        return cls(*np.hstack([np.array(_describe(rows[:, part])) for part in parts]))


def _describe(rows: Floats) -> Shapes:
    # A line per column, sorted with NaN last.
    values = np.sort(np.ascontiguousarray(rows.T), axis=1)
    count = np.count_nonzero(~np.isnan(values), axis=1)
    median = _at(values, (count - 1) // 2) / 2 + _at(values, count // 2) / 2
    deviations = values - median[:, None]
    # Ties say nothing of the tails, and would shrink the cap of a sparse column to zero.
    is_untied = np.abs(deviations) > ROUNDING * np.abs(median)[:, None]
    deviations[~is_untied & ~np.isnan(values)] = 0
    untied = is_untied.sum(axis=1)
    sizes = np.sort(np.where(is_untied, np.abs(deviations), np.nan), axis=1)
    least, typical, decile, far, most = (
        _at(sizes, (share * (untied - 1)).astype(np.intp)) for share in (0, 0.5, 0.9, 0.99, 1)
    )
    # Dividing by the cap first keeps the squares of huge values finite.
    unit = np.where(untied > 0, _WILD_FACTOR * decile, 1.0)[:, None]
    capped = np.where(is_untied, deviations / unit, 0).clip(-1, 1)
    mean, square = (np.sum(capped**power, axis=1) / np.maximum(count, 1) for power in (1, 2))
    spread = unit[:, 0] * np.sqrt(square - mean**2)
    tenth = (count - 1) // 10
    return Shapes(
        present=count.astype(float),
        median=median,
        below=-_at(deviations, tenth),
        above=_at(deviations, count - 1 - tenth),
        untied=untied,
        side=np.sign(capped).sum(axis=1) / np.maximum(untied, 1),
        typical=typical,
        far=far,
        variety=most - least,
        cap=_WILD_FACTOR * decile,
        spread=np.where(spread > 0, spread, np.where(median == 0, 1.0, np.abs(median))),
    )


def _at(lines: Floats, places: Ints) -> Floats:
    """One entry of each line, and zero for NaN."""
    return np.nan_to_num(lines[np.arange(len(lines)), places])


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
        has_tail = (shapes.untied >= FEWEST_UNTIED) & (shapes.variety > 0)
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

    sample = subsample(len(rows), TRAINING_ROWS)
    scales = LogScales.of(Shapes.of(rows[sample]))
    if not len(scales.skewed):
        return cutoff
    straight = scales.straighten(rows[sample])
    centre, scale = standard_scale(straight)
    standard, width = (straight - centre) / scale, rows.shape[1]
    distances = Panels.fit(standard, np.full(width, 1e-6)).distance(standard)
    ordinary = scores[sample][distances**2 <= chdtri(width, 1 - _ORDINARY)]
    return max(cutoff, float(np.quantile(ordinary, _LET_THROUGH)))
