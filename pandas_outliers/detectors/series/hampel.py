"""The Hampel filter, made safe by a floor under its spread."""

from dataclasses import dataclass
from functools import cache
from numbers import Integral

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...lazy import cached_property
from ...options import Extent, Positive
from ...parallel import in_threads
from ...stats.fence import Fence, FenceOptions
from ...stats.reducers.windows import ranges, window_blocks
from ...stats.spreads import MAD_TO_SD
from ...table import Column, Table
from ...table.long_frames import is_span, with_times
from ..fences.base import BoundsDetector, bound_reasons
from ..findings import Findings
from ..unjudged import warn_of_few_values
from ..wording import NEARBY
from .base import SeriesDetector, Track
from .noise import Stepwise, gross_values, large_step

# The least spread, in large steps. White noise has 0.43; a little more spares weekends.
_FLOOR = 0.6
# A smaller window cannot hold a value outside its own bounds.
_FEWEST = 3


@dataclass(frozen=True, kw_only=True)
class Hampel(SeriesDetector, BoundsDetector):
    name = "hampel"

    window: Extent = 7
    threshold: Positive = 3
    center: bool = True
    floor: bool = True

    def ordered(self, table: Table) -> Table:
        return with_times(table) if is_span(self.window) else table

    def along(self, column: Column, table: Table) -> Findings:
        options = self.options_for(column)
        column = column.read_as(options.type)

        def make() -> _Filter:
            return _Filter(self, Track(table.timeline, options.values(column), options.noise))

        # Bounds and scores are worked out only if someone asks, to save their memory.
        @cache
        def complete() -> Findings:
            whole = make()
            fence = Fence.concat(in_threads(whole.fence, whole.blocks))
            return whole.track.beyond(fence, column, options, self.name, NEARBY)

        hampel = make()
        mask, short = hampel.flags(column, options)
        sizes, fence = hampel.track.readings.sizes, hampel.fence(slice(0, 0))
        # Windows may shrink at the ends of a series, but not in most of it.
        warn_of_few_values(self.name, column.label, fence, sizes, 2 * short > sizes, "windows")
        self.warn_of_left_out(column, hampel.track, int(sizes.sum()))
        return Findings(
            column,
            mask,
            self.name,
            self.tags.kind,
            scores=lambda _: complete().scores,
            bounds=lambda _: complete().bounds,
            expected=lambda _: complete().expected,
            reasons=lambda found: bound_reasons(found, found.flagged, basis=NEARBY),
            cutoff=self.threshold,
            transform=self.transform,
        )


@dataclass(frozen=True)
class _Filter:
    """The filter on one column. It works a block at a time, so it needs little memory."""

    detector: Hampel
    track: Track

    @cached_property
    def blocks(self) -> list[slice]:
        readings, window = self.track.readings, self.detector.window
        if isinstance(window, Integral):
            return window_blocks(len(readings), min(int(window), len(readings)))
        starts, ends = self._spans
        return window_blocks(len(readings), int((ends - starts).max(initial=1)))

    def flags(self, column: Column, options: FenceOptions) -> tuple[Bools, Ints]:
        """The mask of the column, and for each series how many of its windows are too small."""
        track, count = self.track, len(self.track.readings)
        self._prepared  # noqa: B018 (once, before the threads start)
        values = track.select(column.values) if options.transform else track.readings.values
        outside = np.zeros(count, dtype=bool)

        def judge(block: slice) -> Ints:
            (lower, upper), slack = options.edges(self.fence(block))
            outside[block] = (values[block] < lower - slack[0]) | (values[block] > upper + slack[1])
            starts, ends = self._windows(block)
            return track.readings.series_of(block.start + np.flatnonzero(ends - starts < _FEWEST))

        short = np.concatenate(in_threads(judge, self.blocks))
        mask = track.per_row(outside, False)
        for side, infinity in (("upper", -np.inf), ("lower", np.inf)):
            if options.side != side:
                mask |= column.values == infinity
        return mask, np.bincount(short, minlength=len(track.readings.sizes))

    def fence(self, block: slice) -> Fence:
        values, least = self._prepared
        windows = ranges(values, *self._windows(block))
        median = windows.median()
        spread = MAD_TO_SD * windows.mad(median)
        if least is not None:
            spread = np.fmax(spread, _FLOOR * least.at(block))
        return Fence.around(median, spread, self.detector.threshold, fewest=_FEWEST)

    @cached_property
    def _prepared(self) -> tuple[Floats, Stepwise | None]:
        """The values that the windows see, and the size of a large step."""
        readings, center = self.track.readings, self.detector.center
        if not self.detector.floor or not len(readings):
            return readings.values, None
        # What is gross shows only in the whole series, and a trailing window must not look ahead.
        gross = gross_values(readings) if center else np.zeros(len(readings), dtype=bool)
        least = large_step(readings, gross, center=center)
        return readings.bridged(gross), least

    def _windows(self, block: slice) -> tuple[Ints, Ints]:
        readings, window = self.track.readings, self.detector.window
        if not isinstance(window, Integral):
            return self._spans[0][block], self._spans[1][block]
        places = np.arange(block.start, block.stop)
        series = readings.series_of(places)
        ahead = (int(window) - 1) // 2 if self.detector.center else 0
        starts = np.maximum(places - (int(window) - 1 - ahead), readings.starts[series])
        return starts, np.minimum(places + 1 + ahead, readings.ends[series])

    @cached_property
    def _spans(self) -> tuple[Ints, Ints]:
        track, detector = self.track, self.detector
        starts, ends = track.timeline.windows(track.finite, detector.window, detector.center)
        return starts[track.finite], ends[track.finite]
