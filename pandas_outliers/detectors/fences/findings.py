"""From a fence to the flags, scores, bounds and reasons of a column."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ...arrays import Bools, Floats, Ints, pick
from ...parallel import CACHED_VALUES, blocks
from ...stats.fence import Fence, FenceOptions, shortest
from ...table import Column, Groups
from .. import wording
from ..findings import Findings

_LARGEST = float(np.finfo(np.float64).max)


def beyond(
    fence: Fence,
    column: Column,
    options: FenceOptions,
    rule: str,
    kind: str,
    groups: Groups | None = None,
    basis: str = "",
) -> Findings:
    """The cells outside a fence that has an entry per group, or per row where `groups` is None.

    For bounds that move, `basis` names the source of the expected value, as "nearby values are".
    """
    column = column.read_as(options.type)

    def per_row(values: Any) -> Any:
        return values if groups is None else groups.per_row(values)

    @cache
    def tidy_edges() -> Any:
        return tuple(shortest(*options.edges(fence)))

    edges, slack = options.edges(fence)
    # Without a bound, only infinity lies outside.
    ends = np.where(np.isnan(edges), [[-_LARGEST], [_LARGEST]], edges + slack * [[-1], [1]])
    return Findings(
        column,
        _outside(column.values, *map(per_row, ends)),
        rule,
        kind,
        scores=lambda found: _scores(found, fence, options, per_row),
        bounds=lambda _: tuple(map(per_row, tidy_edges())),
        group_bounds=None if groups is None else lambda _: tidy_edges(),
        expected=lambda _: per_row(options.in_own_units(fence.centre)) if fence.fewest else None,
        reasons=lambda found: bound_reasons(found, found.flagged, groups, basis),
        cutoff=fence.cutoff,
        transform=options.transform,
    )


def bound_reasons(
    found: Findings,
    rows: Ints,
    groups: Groups | None = None,
    basis: str = "",
    aside: Callable[[int], str] = lambda row: "",
) -> list[str]:
    """`aside` gives what a row's reason says between the value and its bound."""
    assert found.bounds is not None
    name, reasons = found.column.name, []
    figures = wording.figures(found.column, rows, found.expected, found.bounds)
    are_low = found.column.values[rows] < pick(found.bounds[0], rows)
    for row, is_low, (value, typical, lower, upper) in zip(rows, are_low, figures, strict=True):
        if not (lower or upper) or (groups is None and typical):
            reasons.append(wording.compared(name, basis, value, typical, lower, upper))
            continue
        side = "below the lower" if is_low else "above the upper"
        reasons.append(
            f"{name} is {value}, {aside(row)}{side} bound of {lower if is_low else upper}"
            + wording.for_group(groups, row)
            + (f"; a typical value is {typical}" if typical else "")
        )
    return reasons


def _scores(
    found: Findings, fence: Fence, options: FenceOptions, per_row: Callable[[Any], Any]
) -> Floats:
    values = options.values(found.column)
    slack = per_row(options.noise * np.abs(np.nan_to_num(fence.centre)))
    scores = np.zeros(len(values))
    if options.side != "upper":
        under = per_row(fence.lower_hinge) - values
        np.divide(under, per_row(fence.lower_spread), out=scores, where=under > slack)
    if options.side != "lower":
        over = values - per_row(fence.upper_hinge)
        np.divide(over, per_row(fence.upper_spread), out=scores, where=over > slack)
    scores[np.isnan(values) | per_row(np.isnan(fence.lower))] = np.nan
    scores[found.mask & np.isinf(values)] = np.inf
    return scores


def _outside(values: Floats, lower: Floats, upper: Floats) -> Bools:
    mask = np.empty(len(values), dtype=bool)
    # A block is still in the cache for its second comparison.
    for block in blocks(len(values), CACHED_VALUES):
        np.less(values[block], pick(lower, block), out=mask[block])
        mask[block] |= values[block] > pick(upper, block)
    return mask
