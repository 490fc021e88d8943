"""Tests for outliers in a normal sample."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...options import Count, Share
from ...stats.fence import Fence
from ...stats.reducers import Reducer
from ..base import Tags
from .base import FenceDetector


@dataclass(frozen=True, kw_only=True)
class Grubbs(FenceDetector):
    name = "grubbs"

    alpha: Share = 0.05

    def fence(self, values: Reducer) -> Fence:
        alpha, side = self.alpha, self.side
        mean, std = values.mean(), values.std()
        # One pass tests only the most extreme value, so the bounds also take in the runner-up.
        least, most = values.at(np.stack([0 * values.count, values.count - 1]))
        next_ranks = [
            values.count - values.count_beyond(least)[1],
            values.count_beyond(most)[0] - 1,
        ]
        next_least, next_most = values.at(np.stack(next_ranks))
        down, up = mean - least, most - mean
        runners_up = [
            np.where(side == "upper", 0, np.where((down < up) & (side == "both"), down, 0)),
            np.where(side == "lower", 0, np.where((up < down) & (side == "both"), up, 0)),
            np.where(side == "upper", 0, mean - next_least),
            np.where(side == "lower", 0, next_most - mean),
        ]
        reach = np.maximum(_critical(values.count, alpha, side) * std, np.max(runners_up, axis=0))
        return Fence(mean - reach, mean + reach, mean, mean, mean, std, std, fewest=3)


@dataclass(frozen=True, kw_only=True)
class Esd(FenceDetector):
    name = "esd"

    alpha: Share = 0.05
    max_outliers: Count | None = None

    @property
    def tags(self) -> Tags:
        return Tags(learns_from="all rows")

    def fence(self, values: Reducer) -> Fence:
        found = values.each(
            lambda sample: _esd(sample, self.alpha, self.max_outliers, self.side, values.noise)
        )
        lower, upper, mean, std = np.reshape(found, (-1, 4)).T
        return Fence(lower, upper, mean, mean, mean, std, std, fewest=3)


def _critical(count: Ints, alpha: float, side: str) -> Floats:
    from scipy.special import stdtrit

    n = np.where(count > 2, count, np.nan)
    t = stdtrit(n - 2, alpha / (2 * n if side == "both" else n))
    critical: Floats = (n - 1) / np.sqrt(n) * np.sqrt(t**2 / (n - 2 + t**2))
    return critical


def _esd(
    ordered: Floats, alpha: float, max_outliers: int | None, side: str, noise: float
) -> tuple[float, float, float, float]:
    """The bounds, and the mean and standard deviation of what the test keeps."""
    n = len(ordered)
    if n < 3:
        return np.nan, np.nan, np.nan, np.nan
    steps = min(max_outliers or max(min(10, n // 5), n // 10, 1), n - 2)
    median = ordered[n // 2]
    centred = ordered - median
    sums, squares = _outward_sums(centred), _outward_sums(np.minimum(np.abs(centred), 1e150) ** 2)
    starts = _removal_path(centred, sums, steps, side)
    counts = n - np.arange(steps + 1)
    ends = starts + counts
    means = (sums[ends] - sums[starts]) / counts
    stds = np.sqrt(
        np.maximum(squares[ends] - squares[starts] - counts * means**2, 0) / (counts - 1)
    )
    removed = np.where(np.diff(starts) > 0, centred[starts[:-1]], centred[ends[:-1] - 1])
    reach = np.maximum(_critical(counts, alpha, side) * stds, noise * abs(median))
    significant = np.flatnonzero(np.abs(removed - means[:-1]) > reach[:-1])
    step = significant[-1] + 1 if len(significant) else 0
    mean = median + means[step]
    lower = -_bound(-ordered[::-1], n - starts[step], reach[step] - mean)
    upper = _bound(ordered, ends[step], mean + reach[step])
    return lower, upper, mean, stds[step] or stds[0]


def _outward_sums(values: Floats) -> Floats:
    # Summed from the middle, a huge value at one end cannot swamp the sums that leave it out.
    half = len(values) // 2
    return np.concatenate([-np.cumsum(values[:half][::-1])[::-1], [0], np.cumsum(values[half:])])


def _removal_path(ordered: Floats, sums: Floats, steps: int, side: str) -> Ints:
    """Where the kept values start after each removal of the one furthest from their mean."""
    if side != "both":
        return np.arange(steps + 1) * (side == "lower")
    starts = [0]
    for count in range(len(ordered), len(ordered) - steps, -1):
        start, end = starts[-1], starts[-1] + count
        mean = (sums[end] - sums[start]) / count
        starts.append(start + bool(mean - ordered[start] > ordered[end - 1] - mean))
    return np.array(starts)


def _bound(ordered: Floats, end: int, wanted: float) -> float:
    """The bound nearest to `wanted` that parts the kept values from those from `end` on."""
    if end == len(ordered):
        return float(np.fmax(wanted, ordered[-1]))
    # A value equal to the first flagged one is flagged too.
    last_kept = ordered[max(int(np.searchsorted(ordered, ordered[end])) - 1, 0)]
    return float(wanted if last_kept <= wanted < ordered[end] else last_kept)
