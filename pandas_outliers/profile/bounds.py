"""The bounds of `auto`, which go between the good values and those that were cut off."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Floats
from ..stats.fence import Fence, FenceOptions, per_column
from ..stats.reducers.base import Reducer
from .codes import PLACEHOLDER_DATES, NumberCodes, beside_other_groups, find_codes
from .cuts import (
    VISIBLE_SHARE,
    Tails,
    cut_far_values,
    cut_signs,
    cut_tails,
    fit_tails,
    have_refunds,
    short_sample_gap,
)
from .sides import FAR_GAP, OUTWARD, VISIBLE_GAP, Cut, Sides, cut_after

# This many values without a negative show that the column cannot have one.
ENOUGH_TO_KNOW_THE_SIGN = 100
# Good values that are all equal have no range. Their bound lies this share of the way to the rest.
_BESIDE_A_CONSTANT = 0.05


@dataclass(frozen=True)
class AutoBounds(Fence):
    # The parts of `NumberCodes`, as arrays so that they follow their samples.
    candidates: Floats = field(kw_only=True)
    strengths: Floats = field(kw_only=True)
    nines_beyond: Floats = field(kw_only=True)
    # The least, the median and the greatest of the values within the bounds.
    good: Floats = field(kw_only=True)

    @property
    def codes(self) -> NumberCodes:
        return NumberCodes(self.candidates, self.strengths, self.nines_beyond)


def auto_bounds(
    values: Reducer, options: Sequence[FenceOptions], threshold: float = 1
) -> AutoBounds:
    """The samples run by column, and then by group."""
    scale, distinct = options[0].type, set(options)
    is_dated = len(distinct) == 1 and scale.kind == "datetime"
    dates = PLACEHOLDER_DATES - scale.origin if is_dated else None

    def fence_of(samples: Reducer) -> AutoBounds:
        return AutoBounds.concat([_fence(batch, threshold, dates) for batch in samples.batches()])

    fence = per_column(fence_of, values, options)
    # Only the final bounds can tell which values are good.
    own = options[:1] if len(distinct) == 1 else options
    lower, upper = np.hstack([o.kept(f) for o, f in zip(own, fence.split(len(own)), strict=True)])
    under, last, first = values.split(np.array([lower, np.nextafter(upper, np.inf)]))
    median = values.between_ranks((under.sum(axis=0, keepdims=True) - 1) / 2)[0]
    good = np.where(under[1] > under[0], [first[0], median, last[1]], np.nan)
    codes = beside_other_groups(fence.codes, good, len(options))
    return replace(fence, good=good, **codes._asdict())


def _fence(values: Reducer, threshold: float, dates: Floats | None) -> AutoBounds:
    sides = Sides.of(values)
    rest = cut_signs(sides, cut_far_values(sides))
    tails = fit_tails(values, rest)
    good = cut_tails(sides, rest, tails)

    centre, bounds = tails.centre, _bounds(sides, good, tails)
    if good.beyond[0].any() and (mirrors := have_refunds(sides) & (good.beyond[0] > 0)).any():
        # A refund may be as large as a sale.
        bounds[0] = np.where(mirrors, bounds.max(axis=0), bounds[0])
        good = cut_after(values, bounds).where(mirrors & (OUTWARD < 0), good)
    distances = bounds - OUTWARD * centre
    lower, upper = OUTWARD * (bounds + (threshold - 1) * distances)
    # Where most values lie on a bound, as zeros can, the other side gives the scores their scale.
    spreads = np.where(distances > 0, distances, _BESIDE_A_CONSTANT * distances[::-1])
    return AutoBounds(
        *(lower + 0.0, upper, centre, centre, centre, spreads[0], spreads[1], threshold, 3),
        **find_codes(sides, good, dates)._asdict(),
        good=np.full((3, len(centre)), np.nan),
    )


def _bounds(sides: Sides, good: Cut, tails: Tails) -> Floats:
    """About where one more value would be cut off, and short of any that was."""
    values, span = sides.values, sides.rest(good.inner, good.inner)
    for_few = short_sample_gap(values.count - good.beyond.sum(axis=0))
    visible = (VISIBLE_GAP - 1) * (good.inner - sides.median)
    visible = np.maximum(visible, (VISIBLE_SHARE + for_few) * span)
    bounds = np.maximum(OUTWARD * tails.centre + tails.reach, good.inner + visible)
    bounds = np.minimum(bounds, good.inner + (FAR_GAP + for_few) * span)

    gap, halfway = good.outer - good.inner, good.inner / 2 + good.outer / 2
    bounds = np.where((span == 0) & (gap < np.inf), good.inner + _BESIDE_A_CONSTANT * gap, bounds)
    bounds = np.where(bounds < good.outer, bounds, halfway)
    is_positive = (
        values.is_as_typed & (values.count >= ENOUGH_TO_KNOW_THE_SIGN) & (good.inner[0] <= 0)
    )
    bounds[0] = np.where(is_positive, np.minimum(bounds[0], 0), bounds[0])
    return np.where(values.count > 0, bounds, np.nan)
