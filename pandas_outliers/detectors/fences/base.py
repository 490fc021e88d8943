"""Detectors that find a lower and an upper bound, and the findings that follow from those."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeAlias

import numpy as np

from ...arrays import Bools, Floats, Ints, pick
from ...errors import one_warning
from ...options import Distance, Extent
from ...parallel import CACHED_VALUES, blocks
from ...stats.fence import Fence, FenceOptions, learn_fences, per_column, shortest
from ...stats.reducers import Reducer
from ...stats.reducers.windows import Windows
from ...table import Column, Groups, Table
from ...table.long_frames import is_span, warn_of_repeated_times, with_times
from .. import wording
from ..base import Tags
from ..check import ColumnCheck
from ..detection import Detection
from ..findings import Findings
from ..unjudged import TOO_SHORT, warn_of_few_values, warn_of_unjudged
from ..wording import NEARBY

Side: TypeAlias = Literal["both", "lower", "upper"]
TransformName: TypeAlias = Literal["log", "log1p", "sqrt"]
# What is learned of a column: a fence with an entry per group, and how to read the values.
KnownFence: TypeAlias = tuple[Fence, FenceOptions]

_LARGEST = float(np.finfo(np.float64).max)


@dataclass(frozen=True, kw_only=True)
class BoundsDetector(ColumnCheck[Any]):
    """The options of every detector that finds bounds on one column, fixed or moving."""

    side: Side = "both"
    min_deviation: Distance = 0
    transform: TransformName | None = None

    def options_for(self, column: Column) -> FenceOptions:
        column.require_numbers()
        if self.transform and column.is_time:
            raise TypeError(
                f"transform={self.transform!r} needs numbers, but {column.name!r} holds "
                f"{column.kind}s. Convert them to the seconds that have passed, or leave it out."
            )
        deviation = column.encode_distance(self.min_deviation, "min_deviation")
        scale = column.absolute if self.transform else column
        return FenceOptions(scale.type, column.noise, self.side, deviation, self.transform)


@dataclass(frozen=True, kw_only=True)
class FenceDetector(BoundsDetector):
    """A subclass gives `fence`, and so serves whole columns, groups and Dask alike."""

    def fence(self, values: Reducer) -> Fence:
        raise NotImplementedError

    def fences(self, values: Reducer, options: Sequence[FenceOptions]) -> Fence:
        """The fence of several columns. The samples run by column, then by group."""
        return per_column(self.fence, values, options)

    @property
    def tags(self) -> Tags:
        return Tags(learns_from="quantiles")

    def learn(self, table: Table, columns: list[Column]) -> Mapping[Hashable, Any]:
        options, known = list(map(self.options_for, columns)), {}
        learned = self.fences_with_counts(table, columns, options)
        with one_warning():
            for column, own, (fence, count) in zip(columns, options, learned, strict=True):
                self.warn_of_small_groups(column, table, fence, count)
                known[column.label] = fence, own
        return known

    def fences_with_counts(
        self, table: Table, columns: list[Column], options: list[FenceOptions]
    ) -> Sequence[tuple[Fence, Ints]]:
        """For each column, its fence and the count of each group."""
        return learn_fences(self.fences, columns, options, table.groups)

    def find_in(self, state: KnownFence, column: Column, table: Table, places: Ints) -> Findings:
        fence, options = state[0].take(places), state[1].for_column(column)
        return beyond(fence, column, options, self.name, self.tags.kind, table.groups)

    def warn_of_small_groups(self, column: Column, table: Table, fence: Fence, count: Ints) -> None:
        unit = "groups" if table.groups.keys.names else "column"
        warn_of_few_values(self.name, column.label, fence, count, count < fence.fewest, unit)


@dataclass(frozen=True, kw_only=True)
class WindowedDetector(FenceDetector):
    """A fence that `window=` makes local."""

    window: Extent | None = None
    center: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.center and self.window is None:
            raise ValueError("center=False applies to windows. Give window= too, or leave it out.")

    @property
    def tags(self) -> Tags:
        if self.window is None:
            return super().tags
        return Tags(kind="spike", learns_from="neighbours", can_fit=False)

    def detect(self, table: Table) -> Detection:
        table = with_times(table) if is_span(self.window) else table
        detection = super().detect(table)
        if self.window is not None:
            warn_of_repeated_times(table)
        return detection

    def learn(self, table: Table, columns: list[Column]) -> Mapping[Hashable, Any]:
        if self.window is None:
            return super().learn(table, columns)
        return dict.fromkeys(column.label for column in columns)

    def find_in(self, state: KnownFence, column: Column, table: Table, places: Ints) -> Findings:
        if self.window is None:
            return super().find_in(state, column, table, places)
        options, timeline = self.options_for(column), table.timeline
        values = options.values(column)
        windows = Windows.along(timeline, values, self.window, self.center, column.noise)
        fence, finite = Fence.concat(windows.map(self.fence)), np.isfinite(windows.values)
        short = finite & (windows.count < fence.fewest)
        # Windows may shrink at the ends of a series, but not in most of it.
        is_mostly_short = 2 * np.bincount(windows.ids, short) > np.bincount(windows.ids, finite)
        short &= is_mostly_short[windows.ids]
        warn_of_few_values(self.name, column.label, fence, finite * 1, short, "windows")
        if timeline.order is not None:
            fence = fence.take(timeline.places(len(values)))
        finite = np.isfinite(values)
        count = int((np.isnan(fence.lower) & finite).sum())
        warn_of_unjudged(self.name, count, int(finite.sum()), TOO_SHORT, column.label)
        return beyond(fence, column, options, self.name, self.tags.kind, basis=NEARBY)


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
    scores = np.where(np.isnan(values), np.nan, 0)
    if options.side != "upper":
        under = per_row(fence.lower_hinge) - values
        scores = np.where(under > slack, under / per_row(fence.lower_spread), scores)
    if options.side != "lower":
        over = values - per_row(fence.upper_hinge)
        scores = np.where(over > slack, over / per_row(fence.upper_spread), scores)
    if (is_unjudged := np.isnan(fence.lower)).any():
        scores = np.where(per_row(is_unjudged), np.nan, scores)
    scores[found.mask & np.isinf(values)] = np.inf
    return scores


def _outside(values: Floats, lower: Floats, upper: Floats) -> Bools:
    mask = np.empty(len(values), dtype=bool)
    # A block is still in the cache for its second comparison.
    for block in blocks(len(values), 4 * CACHED_VALUES):
        np.less(values[block], pick(lower, block), out=mask[block])
        mask[block] |= values[block] > pick(upper, block)
    return mask
