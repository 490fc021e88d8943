"""What the detectors for time series share: from a column to readings in time order, and back."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cache
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints, Rows, as_list
from ...lazy import cached_property
from ...parallel import CACHED_VALUES, blocks
from ...profile.codes import is_like_nines
from ...stats.fence import Fence, FenceOptions
from ...table import Column, Table, Timeline
from ...table.long_frames import warn_of_repeated_times, with_regular_times, with_times
from ...table.timeline import nearest_usable
from ..base import Tags
from ..check import ColumnCheck
from ..detection import Detection
from ..fences.base import beyond
from ..findings import Findings
from ..unjudged import TOO_SHORT, warn_of_unjudged
from .grid import Clock
from .readings import Readings


class Band(NamedTuple):
    """A fence for each reading, in less than half of its memory."""

    low: Floats
    high: Floats
    reach: Floats
    threshold: float

    def fence(self, places: Rows = slice(None)) -> Fence:
        low, high, reach = self.low[places], self.high[places], self.reach[places]
        return Fence.beyond(low / 2 + high / 2, (low, high), (reach, reach), self.threshold)


@dataclass(frozen=True)
class Track:
    """The finite values of a column, in the rows that have a time."""

    timeline: Timeline
    # With an entry per row of the table.
    values: Floats
    noise: float

    @cached_property
    def finite(self) -> Bools:
        """Which rows of the timeline hold a reading."""
        return self.timeline.arrange(np.isfinite(self.values))  # type: ignore[no-any-return]

    @cached_property
    def sizes(self) -> Ints:
        """How many readings each group has."""
        timeline = self.timeline
        absent = timeline.group_of(np.flatnonzero(~self.finite))
        return timeline.sizes - np.bincount(absent, minlength=len(timeline.sizes))

    @cached_property
    def readings(self) -> Readings:
        """A series for each group that has a reading."""
        return Readings(self.select(self.values), self.sizes[self.sizes > 0], self.noise)

    @property
    def times(self) -> Any:
        return self._finite_only(self.timeline.times)

    @property
    def local_times(self) -> Any:
        return self._finite_only(self.timeline.local_times)

    @cached_property
    def clock(self) -> Clock:
        return Clock.of(self.readings, self.local_times, self.timeline.ticks_per_second)

    def select(self, per_row: Any) -> Any:
        """From an entry per row to one per reading."""
        return self._finite_only(self.timeline.arrange(per_row))

    def per_row(self, per_reading: Any, elsewhere: Any = np.nan) -> Any:
        """From an entry per reading to one per row."""
        if self._is_whole:
            return per_reading
        per_row = np.full(len(self.values), elsewhere, dtype=per_reading.dtype)
        order = self.timeline.order
        per_row[self.finite if order is None else self._finite_only(order)] = per_reading
        return per_row

    def rows_of_series(self, chosen: Bools) -> Bools:
        """The rows of some series of the readings, with their missing and infinite cells."""
        groups = np.zeros(len(self.sizes), dtype=bool)
        groups[self.sizes > 0] = chosen
        rows, order = np.zeros(len(self.values), dtype=bool), self.timeline.order
        rows[slice(None) if order is None else order] = np.repeat(groups, self.timeline.sizes)
        return rows

    def beyond(
        self, fence: Fence, column: Column, options: FenceOptions, rule: str, basis: str
    ) -> Findings:
        """The spikes outside a fence per reading. `basis` names the expected value's source."""
        return beyond(self.fence_per_row(fence), column, options, rule, "spike", basis=basis)

    def beyond_band(
        self, band: Band, column: Column, options: FenceOptions, rule: str, basis: str
    ) -> Findings:
        """As `beyond`. The whole fence is built only for those who ask for more than the flags."""
        whole = cache(lambda: self.beyond(band.fence(), column, options, rule, basis))
        column = column.read_as(options.type)
        if np.isinf(column.values).any():
            return whole()
        values, mask = self.select(column.values), np.empty(len(band.low), dtype=bool)
        for block in blocks(len(mask), CACHED_VALUES):
            edges, slack = options.edges(band.fence(block))
            mask[block] = (values[block] < edges[0] - slack[0]) | (
                values[block] > edges[1] + slack[1]
            )
        return Findings(
            column,
            self.per_row(mask, False),
            rule,
            "spike",
            scores=lambda _: whole().scores,
            bounds=lambda _: whole().bounds,
            expected=lambda _: whole().expected,
            reasons=lambda _: whole().reasons,
            cutoff=band.threshold,
            transform=options.transform,
        )

    def fence_per_row(self, fence: Fence) -> Fence:
        """A missing or infinite cell gets the bounds of a reading next to it."""
        if self._is_whole:
            return fence
        sources = np.cumsum(self.finite) - 1
        absent = np.flatnonzero(~self.finite)
        before, after = nearest_usable(self.finite, absent, self.timeline.sizes)
        nearest = np.where(before < 0, after, before)
        sources[absent] = np.where(nearest < 0, -1, sources[nearest])
        per_row = np.full(len(self.values), -1)
        per_row[self.timeline.rows] = sources
        return fence.take(per_row)

    def periods(self, period: Any) -> list[float] | None:
        """Counts of steps as integers, and spans as seconds in floats."""
        if period is None:
            return None
        return [
            int(each) if isinstance(each, Integral) else self.timeline.seconds(each, "period")
            for each in as_list(period)
        ]

    @property
    def _is_whole(self) -> bool:
        return self.timeline.order is None and bool(self.finite.all())

    def _finite_only(self, in_order: Any) -> Any:
        return in_order if self.finite.all() else in_order[self.finite]


def with_mere_repeats(column: Column) -> Floats:
    """The values, with those that an audit hid only because they are far and recur.

    A stretch of rounded readings has many such, and they are no codes.
    """
    if column.hidden is None or column.kind != "number":
        return column.values
    values, typed = column.values.copy(), column.whole.values[column.hidden]
    values[column.hidden] = np.where((typed > 0) & ~is_like_nines(typed), typed, np.nan)
    return values


@dataclass(frozen=True, kw_only=True)
class SeriesDetector(ColumnCheck[Any]):
    """A subclass gives `along`, which sees one column. There is nothing to learn."""

    @abstractmethod
    def along(self, column: Column, table: Table) -> Findings: ...

    @property
    def tags(self) -> Tags:
        return Tags(kind="spike", learns_from="neighbours", can_fit=False)

    def ordered(self, table: Table) -> Table:
        """The table with the times by which this detector orders it."""
        return with_regular_times(table)

    def detect(self, table: Table) -> Detection:
        table = self.ordered(table)
        # A column of dates that does not order the rows still shows that they are several series.
        warn_of_repeated_times(with_times(table), only_with_key=table.timeline.source is None)
        return super().detect(table)

    def find_in(self, state: Any, column: Column, table: Table, places: Ints) -> Findings:
        return self.along(column, table)

    def warn_of_left_out(self, column: Column, track: Track, judged: int) -> None:
        """Warn if `judged` readings are notably fewer than the column's finite values."""
        total = int(np.count_nonzero(np.isfinite(track.values)))
        warn_of_unjudged(self.name, total - judged, total, TOO_SHORT, column.label)
