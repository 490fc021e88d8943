"""The detector for changes that are too fast, or that go the wrong way."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ...arrays import Floats, is_number
from ...options import Valid
from ...stats.fence import Fence, FenceOptions
from ...table import Column, Table
from ...table.long_frames import with_times
from ...table.timeline import as_span
from .. import wording
from ..base import Tags
from ..detection import Detection
from ..fences.base import beyond
from ..findings import Findings
from .base import SeriesDetector, Track

_SPANS = (str, timedelta, np.timedelta64, pd.offsets.BaseOffset)
_CHANGE = Valid(
    lambda x: (is_number(x) and x == x) or isinstance(x, _SPANS),
    "a number, or for a column of times a span",
)
_SPAN = Valid(lambda x: isinstance(x, _SPANS), "a fixed span such as '1h', or None for each step")


@dataclass(frozen=True, kw_only=True)
class Rate(SeriesDetector):
    name = "rate"

    lower: Annotated[Any, _CHANGE] | None = None
    upper: Annotated[Any, _CHANGE] | None = None
    per: Annotated[Any, _SPAN] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.per is not None:
            as_span(self.per, "per")

    @property
    def tags(self) -> Tags:
        return Tags(kind="out of range", learns_from="neighbours", can_fit=False)

    def ordered(self, table: Table) -> Table:
        return super().ordered(table) if self.per is None else with_times(table)

    def detect(self, table: Table) -> Detection:
        if self.lower is None and self.upper is None:
            raise ValueError("rate needs lower= or upper=. For a counter, give lower=0.")
        return super().detect(table)

    def along(self, column: Column, table: Table) -> Findings:
        track = Track(table.timeline, column.values, column.noise)
        readings = track.readings
        lower = -np.inf if self.lower is None else column.encode_distance(self.lower, "lower")
        upper = np.inf if self.upper is None else column.encode_distance(self.upper, "upper")
        if lower > upper:
            raise ValueError(f"lower={self.lower!r} is above upper={self.upper!r}. Exchange them.")

        elapsed = self._elapsed(track)
        previous = np.roll(readings.values, 1)
        previous[np.isnan(elapsed)] = np.nan
        hinges = previous + lower * elapsed, previous + upper * elapsed
        # A score is how far the rate lies outside its limits.
        fence = track.fence_per_row(Fence.beyond(previous, hinges, (elapsed, elapsed), 0.0))
        options = FenceOptions(column.type, column.noise)
        self.warn_of_left_out(column, track, int(readings.sizes[readings.sizes > 1].sum()))
        return beyond(fence, column, options, self.name, self.tags.kind).changed(reasons=_reasons)

    def _elapsed(self, track: Track) -> Floats:
        """The steps or spans since the reading before; NaN where there are none."""
        if self.per is None:
            # A missing cell is a step too.
            elapsed = track.readings.steps(np.flatnonzero(track.finite))
        else:
            elapsed = track.readings.steps(track.times) / track.timeline.ticks(self.per, "per")
        return np.where(elapsed > 0, elapsed, np.nan)


def _reasons(found: Findings) -> list[str]:
    assert found.bounds is not None
    name, reasons = found.column.name, []
    figures = wording.figures(found.column, found.flagged, found.expected, found.bounds)
    for value, previous, lower, upper in figures:
        ends = [f"at least {lower}"] * bool(lower) + [f"at most {upper}"] * bool(upper)
        allowed = f" after {previous}; the limits allow {' and '.join(ends)}"
        reasons.append(f"{name} is {value}{allowed if previous else ', which is not finite'}")
    return reasons
