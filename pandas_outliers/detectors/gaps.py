"""The good cells on either side of each flagged one, in time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..table import Timeline
from ..table.timeline import nearest_usable
from .findings import Findings


@dataclass(frozen=True)
class Gaps:
    """The flagged cells that have a time, as places of a timeline. -1 stands for no neighbour."""

    timeline: Timeline
    # The rows of all flagged cells, with or without a time.
    flagged: Ints
    places: Ints
    previous: Ints
    following: Ints

    @classmethod
    def of(cls, timeline: Timeline, result: Findings) -> "Gaps":
        places = np.flatnonzero(timeline.arrange(result.mask))
        neighbours = nearest_usable(timeline.arrange(result.good), places, timeline.sizes)
        return cls(timeline, result.flagged, places, *neighbours)

    def per_flag(self, per_place: Any, elsewhere: Any) -> Any:
        """With an entry per flagged cell, in the order of the rows."""
        per_flag = np.full(len(self.flagged), elsewhere)
        per_flag[np.searchsorted(self.flagged, self.timeline.rows_at(self.places))] = per_place
        return per_flag


def nearest_neighbour_value(timeline: Timeline, result: Findings) -> Floats:
    """For each flagged cell, that one of its two good neighbours which is closer in value."""
    gaps, values = Gaps.of(timeline, result), result.column.values
    before, after = (
        np.where(places < 0, np.nan, values[timeline.rows_at(places)])
        for places in (gaps.previous, gaps.following)
    )
    low, high = np.fmin(before, after), np.fmax(before, after)
    is_high = values[timeline.rows_at(gaps.places)] > low / 2 + high / 2
    nearest: Floats = gaps.per_flag(np.where(is_high, high, low), np.nan)
    return nearest
