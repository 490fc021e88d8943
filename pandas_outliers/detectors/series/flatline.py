"""The detector for stuck sensors."""

from dataclasses import dataclass
from numbers import Integral
from typing import Annotated, Any

import numpy as np

from ...arrays import Floats, as_list, is_number
from ...options import Extent, Valid
from ...table import Column, Table
from ...table.long_frames import is_span, with_times
from .. import wording
from ..base import Tags
from ..findings import Findings
from .base import SeriesDetector
from .readings import members
from .stuck import Runs, longest_by_chance
from .track import Track

_NUMBERS = Valid(
    lambda x: x is None or all(map(is_number, as_list(x))), "a number, a list of numbers, or None"
)


@dataclass(frozen=True, kw_only=True)
class Flatline(SeriesDetector):
    name = "flatline"

    min_length: Extent | None = None
    ignore: Annotated[Any, _NUMBERS] | None = 0

    @property
    def tags(self) -> Tags:
        return Tags(kind="stuck", learns_from="neighbours", can_fit=False, has_bounds=False)

    def ordered(self, table: Table) -> Table:
        return with_times(table) if is_span(self.min_length) else super().ordered(table)

    def along(self, column: Column, table: Table) -> Findings:
        track = Track(table.timeline, column.values, column.noise)
        readings = track.readings
        runs = Runs.of(readings)
        runs = runs.where(~np.isin(readings.values[runs.starts], self._ignored(column)))

        # The first reading of a run is good.
        repeats = members(runs.starts + 1, runs.lengths - 1)
        scores, lengths = np.zeros(len(readings)), np.zeros(len(readings), dtype=np.intp)
        scores[repeats] = np.repeat(self._scores(runs, track), runs.lengths - 1)
        lengths[repeats] = np.repeat(runs.lengths, runs.lengths - 1)
        scores = np.where(np.isinf(column.values), np.inf, track.per_row(scores))
        lengths = track.per_row(lengths, 0)[scores > 1]
        self.warn_of_left_out(column, track, int(readings.sizes[readings.sizes > 1].sum()))

        def reasons(found: Findings) -> list[str]:
            return [
                f"{column.name} stays at {value} for {length:,} readings in a row"
                if length
                else f"{column.name} is {value}, which is not finite"
                for value, length in zip(
                    wording.values_of(column, found.flagged), lengths, strict=True
                )
            ]

        return Findings(
            column, scores > 1, self.name, "stuck", scores=scores, reasons=reasons, cutoff=1.0
        )

    def _scores(self, runs: Runs, track: Track) -> Floats:
        """The length of each run over the longest that stays."""
        if self.min_length is None:
            return runs.lengths / longest_by_chance(runs, track.readings.values[runs.starts])
        if isinstance(self.min_length, Integral):
            return runs.lengths / int(self.min_length)
        longest, times = track.timeline.ticks(self.min_length, "min_length"), track.times
        return np.asarray((times[runs.starts + runs.lengths - 1] - times[runs.starts]) / longest)

    def _ignored(self, column: Column) -> list[float]:
        values = [] if self.ignore is None else as_list(self.ignore)
        if column.kind == "timedelta":
            return [0.0] * (0 in values)
        return [] if column.is_time else [column.encode(value, "ignore") for value in values]
