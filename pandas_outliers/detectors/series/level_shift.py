"""The detector for lasting steps."""

from dataclasses import dataclass
from functools import partial
from numbers import Integral

import numpy as np

from ...arrays import Floats, Ints
from ...options import Extent, Positive
from ...stats.spreads import LONE_VALUE_SPREADS
from ...table import Column, Table
from ...table.long_frames import is_span, with_times
from .. import wording
from ..base import Tags
from ..findings import Findings
from .base import SeriesDetector
from .bursts import SpikeSearch
from .shifts import NEAR, shifts
from .track import Track

# Long enough to know each side's range, and short enough for the level to stand still.
_WINDOW = 30
_FEW_MOVES = 10


@dataclass(frozen=True, kw_only=True)
class LevelShift(SeriesDetector):
    name = "level_shift"

    threshold: Positive = 1
    window: Extent | None = None

    @property
    def tags(self) -> Tags:
        return Tags(kind="shift", learns_from="neighbours", can_fit=False, has_bounds=False)

    def ordered(self, table: Table) -> Table:
        return with_times(table) if is_span(self.window) else super().ordered(table)

    def along(self, column: Column, table: Table) -> Findings:
        track = Track(table.timeline, column.values, column.noise)
        readings = track.readings
        search = SpikeSearch(readings, track.clock)
        season, step = search.season_and_step()
        # An outage is no new level.
        level = readings.with_values(readings.values - season).bridged(search.gross)
        # In a mostly constant series, the few steps must not set the scale that judges them.
        moves = readings.total(readings.moves)
        is_resting = (moves <= _FEW_MOVES) & (moves * _WINDOW / 2 <= readings.sizes)
        step = step / readings.each(np.where(is_resting, LONE_VALUE_SPREADS, 1))
        found = shifts(readings.with_values(level), step, self._windows(track))

        scores = np.where(np.isinf(column.values), np.inf, track.per_row(found.scores))
        before, after = (track.per_row(side + season) for side in found[1:])
        self.warn_of_left_out(column, track, int(readings.sizes[readings.sizes >= 2 * NEAR].sum()))
        return Findings(
            column,
            scores > self.threshold,
            self.name,
            "shift",
            scores=scores,
            expected=before,
            reasons=partial(_reasons, after),
            cutoff=self.threshold,
        )

    def _windows(self, track: Track) -> Ints:
        """For each series, the readings on either side that are compared."""
        window, sizes = self.window or _WINDOW, track.readings.sizes
        if isinstance(window, Integral):
            return np.minimum(int(window), sizes)
        steps = track.timeline.seconds(window, "window") / track.clock.step
        return np.asarray(np.clip(np.rint(steps), 1, sizes), dtype=np.intp)


def _reasons(after: Floats, found: Findings) -> list[str]:
    column, rows, reasons = found.column, found.flagged, []
    levels = (wording.decoded(column, side, rows).tolist() for side in (found.expected, after))
    for cells in zip(wording.cells_of(column, rows).tolist(), *levels, strict=True):
        value, old, new = wording.distinctly(*cells)
        step = f"where the level steps from about {old} to about {new}"
        reasons.append(f"{column.name} is {value}, {step if old else 'which is not finite'}")
    return reasons
