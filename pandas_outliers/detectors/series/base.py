"""What the detectors for time series share."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Ints
from ...table import Column, Table
from ...table.long_frames import warn_of_repeated_times, with_regular_times, with_times
from ..base import Tags
from ..check import ColumnCheck
from ..detection import Detection
from ..findings import Findings
from ..unjudged import TOO_SHORT, warn_of_unjudged
from .track import Track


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
