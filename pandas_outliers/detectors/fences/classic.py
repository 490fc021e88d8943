"""The classic fences: a centre, a spread and a threshold."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Annotated, TypeAlias

import numpy as np

from ...arrays import Floats, is_number
from ...options import Positive, Valid, Whole
from ...stats.fence import Fence
from ...stats.reducers import Reducer
from ...stats.spreads import MAD_TO_SD, untied
from ..base import Tags
from .base import FenceDetector, WindowedDetector

_FRACTION = "fractions, such as 0.05 or 0.95; for a limit in the data's units, use 'limits'"
Fraction: TypeAlias = Annotated[float, Valid(lambda x: is_number(x) and 0 <= x <= 1, _FRACTION)]

_MOST_PAIRS_AT_ONCE = 250_000


@dataclass(frozen=True, kw_only=True)
class Zscore(WindowedDetector):
    name = "zscore"

    threshold: Positive = 3
    ddof: Whole = 1

    def fence(self, values: Reducer) -> Fence:
        # Among n values, the largest possible z squared is (n - 1)(n - ddof) / n.
        middle = (1 + self.ddof + self.threshold**2) / 2
        fewest = math.floor(middle + math.sqrt(middle**2 - self.ddof)) + 1
        cutoff = f"z-score of {self.threshold:g}"
        return Fence.around(
            values.mean(), values.std(self.ddof), self.threshold, fewest=fewest, unreachable=cutoff
        )


@dataclass(frozen=True, kw_only=True)
class Mad(WindowedDetector):
    name = "mad"

    threshold: Positive = 3.5

    def fence(self, values: Reducer) -> Fence:
        median = values.median()
        spread = untied(values.mad(median), values, median, in_mads=1)
        return Fence.around(median, MAD_TO_SD * spread, self.threshold, fewest=3)


@dataclass(frozen=True, kw_only=True)
class Iqr(WindowedDetector):
    name = "iqr"

    threshold: Positive = 1.5

    def fence(self, values: Reducer) -> Fence:
        first, median, third = values.quantiles(0.25, 0.5, 0.75)
        spread = untied(third - first, values, median, in_mads=2)
        fewest = 5 if self.threshold >= 3 else 4 if self.threshold >= 1 else 2
        return Fence.beyond(median, (first, third), (spread, spread), self.threshold, fewest=fewest)


@dataclass(frozen=True, kw_only=True)
class Percentile(WindowedDetector):
    name = "percentile"

    lower: Fraction | None = None
    upper: Fraction | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        lower, upper = self.lower, self.upper
        ignored = {"lower": "upper", "upper": "lower"}.get(self.side)
        if ignored and getattr(self, ignored) is not None:
            raise ValueError(f"side={self.side!r} would ignore {ignored}=. Leave one of them out.")
        if lower is not None and upper is not None and lower >= upper:
            raise ValueError(f"lower={lower!r} must be under upper={upper!r}, as in 0.05 and 0.95.")

    def fence(self, values: Reducer) -> Fence:
        lower, upper = self.lower, self.upper
        if lower is None and upper is None:
            lower, upper = 0.01, 0.99
        low, first, median, third, high = values.quantiles(
            lower or 0.0, 0.25, 0.5, 0.75, 1.0 if upper is None else upper
        )
        low = np.full_like(low, -np.inf) if lower is None else low
        high = np.full_like(high, np.inf) if upper is None else high
        spread = untied(third - first, values, median, in_mads=2)
        return Fence.beyond(median, (low, high), (spread, spread), 0.0)


@dataclass(frozen=True, kw_only=True)
class AdjustedBoxplot(FenceDetector):
    """Hubert and Vandervieren's box plot for skewed data."""

    name = "adjusted_boxplot"

    threshold: Positive = 1.5

    @property
    def tags(self) -> Tags:
        return Tags(learns_from="all rows")

    def fence(self, values: Reducer) -> Fence:
        box = Iqr(threshold=self.threshold).fence(values)
        hinges = box.lower_hinge, box.upper_hinge
        skew = np.array(values.each(partial(medcouple, noise=values.noise)))
        # A box of ties has no skew to measure: its medcouple would only count the ties.
        skew = np.where(hinges[1] - hinges[0] > values.noise * np.abs(box.centre), skew, 0.0)
        spreads = (
            box.lower_spread * np.exp(np.where(skew >= 0, -4, -3) * skew),
            box.upper_spread * np.exp(np.where(skew >= 0, 3, 4) * skew),
        )
        return Fence.beyond(box.centre, hinges, spreads, self.threshold, fewest=box.fewest)


def medcouple(ordered: Floats, noise: float = 0.0) -> float:
    """The median of (a - b) / (a + b) over all distances a above and b below the median."""
    if not len(ordered):
        return np.nan
    median = ordered[(len(ordered) - 1) // 2] / 2 + ordered[len(ordered) // 2] / 2
    distances, slack = ordered - median, noise * abs(median)
    above, below = distances[distances > slack], -distances[distances < -slack][::-1]
    ties = len(ordered) - len(above) - len(below)
    # A tie counts as -1 against a lower value and +1 against a higher one. Pairs of ties split
    # evenly between the two, with a 0 for each tie against itself.
    minus_ones = ties * len(below) + ties * (ties - 1) // 2
    pairs = len(above) * len(below)
    negative = int(np.searchsorted(above, below).sum())

    def at(rank: int) -> float:
        rank -= minus_ones
        if negative <= rank < negative + ties:
            return 0.0
        rank -= ties if rank >= negative else 0
        if not 0 <= rank < pairs:
            return -1.0 if rank < 0 else 1.0
        return _pair_at(above, below, rank)

    total = (len(above) + ties) * (len(below) + ties)
    return float(np.mean([at(rank) for rank in {(total - 1) // 2, total // 2}]))


def _pair_at(above: Floats, below: Floats, rank: int) -> float:
    # The kernel rises with a / b, so the pairs under any kernel value can be counted without
    # listing them. Narrow the range of values until the pairs inside it are few enough to list.
    low, high = -1.0, 1.0
    starts, ends = np.zeros(len(below), dtype=np.intp), np.full(len(below), len(above))
    while (ends - starts).sum() > max(_MOST_PAIRS_AT_ONCE, len(below)):
        middle = (low + high) / 2
        if high - low < 1e-15:
            return middle
        under = np.searchsorted(above, below * ((1 + middle) / (1 - middle)))
        if under.sum() <= rank:
            low, starts = middle, under
        else:
            high, ends = middle, under
    counts = ends - starts
    offsets = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    a, b = above[offsets + np.arange(len(offsets))], np.repeat(below, counts)
    rank -= int(starts.sum())
    return float(np.partition((a - b) / (a + b), rank)[rank])
