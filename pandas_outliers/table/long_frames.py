"""Help with frames whose times are in a column, and that may hold many series."""

from collections.abc import Hashable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, as_list, distinct
from ..errors import warn
from .column import Column
from .table import Table
from .timeline import Timeline

# Two series in one table repeat half of their times.
_MANY_REPEATS = 0.4
# This share of the intervals must be the usual one, give or take what months differ by. Business
# days have four fifths, and events that come at random about a tenth.
_REGULAR_SHARE, JITTER = 0.6, 0.15
# A few repeated times, as when the clocks go back, do not make a series any less of one.
_FEW_REPEATS = 0.01
_FEWEST_INTERVALS = 4
# An interval of more than this many usual ones is a pause. A long weekend is four business days.
PAUSE_STEPS = 5
# The search for a group key looks at no more rows and columns than this.
_ROWS_SEARCHED, _COLUMNS_SEARCHED = 20_000, 50


def is_span(option: Any) -> bool:
    """Whether an option such as `window` is a span of time, or a list that holds one."""
    return any(part is not None and not isinstance(part, Integral) for part in as_list(option))


def with_times(table: Table) -> Table:
    """For work that needs times: where the call gives none, the frame's only datetime column."""
    column = _only_time_column(table)
    return table if column is None else table.with_request(on=column.label)


def with_regular_times(table: Table) -> Table:
    """As `with_times`, if that column is regular and unique within the groups.

    Otherwise the table itself: dates of birth or of orders do not make its rows a series.
    """
    timed = with_times(table)
    return timed if timed is table or is_regular(timed) else table


def is_regular(table: Table) -> bool:
    """Whether the rows have times at an even pace, few of which repeat within a group."""
    intervals = _intervals(table.timeline)
    if _are_often_zero(intervals):
        return False
    steps = intervals[intervals > 0]
    if not table.timeline.is_time or len(steps) < max(_FEWEST_INTERVALS, len(table) / 2):
        return False
    # Each series may have a pace of its own, so an interval is compared with the next.
    is_even = np.abs(steps[1:] / steps[:-1] - 1) < JITTER
    is_usual = np.abs(steps / np.quantile(steps, 0.5, method="lower") - 1) < JITTER
    return bool(max(is_even.mean(), is_usual.mean()) >= _REGULAR_SHARE)


def has_repeated_times(table: Table) -> bool:
    """Whether more than a few rows share their time with another of their group."""
    return _are_often_zero(_intervals(table.timeline))


def _are_often_zero(intervals: Any) -> bool:
    most = max(_FEW_REPEATS * len(intervals), min(len(intervals) // 10, 3))
    return bool(np.count_nonzero(intervals == 0) > most)


def usual_intervals(timeline: Timeline) -> Floats:
    """For each place, a long but usual interval: of its group, or nearby where the pace is slow."""
    from scipy.ndimage import median_filter

    intervals = np.diff(timeline.times, prepend=timeline.times[:1]).astype(float)
    intervals[np.diff(timeline.ids, prepend=-1) != 0] = 0
    in_groups = pd.Series(intervals).where(intervals > 0).groupby(timeline.ids)
    usual = in_groups.transform("quantile", 0.9, interpolation="lower").to_numpy()
    return np.asarray(np.maximum(usual, median_filter(intervals, 11)))


def warn_of_repeated_times(table: Table, *, only_with_key: bool = False) -> None:
    """Warn where the rows look like several series that are judged as one."""
    if table.timeline.source is None:
        return
    intervals = _intervals(table.timeline)
    repeats = np.count_nonzero(intervals == 0)
    if repeats < max(_MANY_REPEATS * len(intervals), _FEWEST_INTERVALS):
        return
    problem = f"{repeats:,} of {len(table):,} rows repeat the time of another row."
    key = _separating_key(table)
    if key is not None:
        given = table.groups.keys.names
        by = [*given, key] if given else key
        warn(f"{problem} Give by={by!r} to judge each series on its own.")
    elif not only_with_key:
        warn(f"{problem} If they hold several series, name what tells those apart with by=.")


def _only_time_column(table: Table) -> Column | None:
    if table.is_series or table.timeline.source is not None:
        return None
    keys = table.groups.key_positions
    found = [c for c in table.columns if c.position not in keys and _holds_dates(c)]
    found = [column for column in found if not column.dates] or found
    return found[0] if len(found) == 1 else None


def _holds_dates(column: Column) -> bool:
    if column.dates:
        return not column.dates.is_open
    return isinstance(column.series.dtype, pd.PeriodDtype) or column.kind == "datetime"


def _intervals(timeline: Timeline) -> Any:
    """The time from each row to the next of its group."""
    borders = np.cumsum(timeline.sizes[timeline.sizes > 0])[:-1] - 1
    intervals = np.diff(timeline.times)
    return np.delete(intervals, borders) if len(borders) else intervals


def _separating_key(table: Table) -> Hashable | None:
    """The column or index level with the fewest values that tells apart the rows of one time."""
    timeline, index = table.timeline, table.data.index
    rows = timeline.rows[:_ROWS_SEARCHED]
    moments = pd.DataFrame(
        {"group": timeline.ids[: len(rows)], "time": timeline.times[: len(rows)]}
    )
    moment = moments.groupby(["group", "time"]).ngroup().to_numpy()
    keys = {name: index.get_level_values(i) for i, name in enumerate(index.names)}
    if not table.is_series:
        keys |= {c.label: pd.Index(c.series) for c in table.columns[:_COLUMNS_SEARCHED]}
    found = {}
    for name, key in keys.items():
        if name is None or key.dtype.kind == "f" or not pd.api.types.is_hashable(key[0]):
            continue
        ids, levels = key.take(rows).factorize(use_na_sentinel=False)
        # In a panel, most series are present at most times.
        is_panel = len(levels) <= 2 * np.bincount(moment).max()
        if is_panel and len(distinct(moment * len(levels) + ids)) >= (1 - _FEW_REPEATS) * len(rows):
            found[name] = len(levels)
    return min(found, key=found.__getitem__, default=None)
