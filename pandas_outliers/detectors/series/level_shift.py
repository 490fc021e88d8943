"""Lasting steps: the series moves at once, and stays there."""

from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...options import Extent, Positive
from ...parallel import in_threads
from ...stats.reducers.windows import ranges, window_blocks
from ...stats.spreads import LONE_VALUE_SPREADS
from ...table import Column, Table
from ...table.long_frames import is_span, with_times
from .. import wording
from ..base import Tags
from ..findings import Findings
from .base import SeriesDetector, Track
from .readings import Readings, medians
from .spike import SpikeSearch

# The readings on each side that show whether a move is sudden. With fewer, none is lasting.
NEAR = 5
# A single jump counts from this many large steps: a little more than a spike needs. Prices and
# other series that wander need more, up to the second figure.
_JUMP, _SURE_JUMP = 3.0, 5.5
# In noise, a move counts once it is as large as the range of each side, less its outer twentieths.
_OUTER_SHARE = 0.05
# The narrowest such range in large steps, and the widest that noise makes. White noise has 1.4.
_LEAST_RANGE, _RANGE_OF_NOISE = 0.8, 1.8
# The share of such a move that must come at once. A random walk spreads it out.
_SUDDEN_SHARE = 0.75
# On shorter sides, steady growth would seem to come at once too.
_FEWEST_FOR_A_RANGE = 3 * NEAR

# Long enough to know each side's range, and short enough for the level to stand still.
_WINDOW = 30
_FEW_MOVES = 10


class Shifts(NamedTuple):
    """For each reading: the score of a step there, and the median levels before and after."""

    scores: Floats
    before: Floats
    after: Floats


def shifts(readings: Readings, step: Floats, window: Ints) -> Shifts:
    """`step` is the size of a large step, and `window` has a count of readings for each series."""
    values, places = readings.values, np.arange(len(readings))
    start, end = readings.each(readings.starts), readings.each(readings.ends)
    window = readings.each(window)
    low_before, before, high_before = _levels(values, np.maximum(places - window, start), places)
    low_after, after, high_after = _levels(values, places, np.minimum(places + window, end))

    sign, lasting = np.sign(after - before), np.abs(after - before)
    jump = sign * readings.steps()
    near = np.minimum(window, NEAR)
    sudden = medians(values, places, np.minimum(places + near, end))
    sudden = sign * (sudden - medians(values, np.maximum(places - near, start), places))
    width = np.maximum((high_before - low_before + high_after - low_after) / 2, _LEAST_RANGE * step)
    # Sides that are wider than noise show a series that wanders, and has large steps now and then.
    wandering = np.minimum(width + 2 * (width - _RANGE_OF_NOISE * step), _SURE_JUMP * step)
    # Most of a jump must remain just after it, and half through the window.
    by_jump = np.minimum(jump, np.minimum(sudden / _SUDDEN_SHARE, 2 * lasting)) / np.fmax(
        _JUMP * step, wandering
    )

    are_apart = (low_after > high_before) | (high_after < low_before)
    is_step = (
        are_apart & (sudden > _SUDDEN_SHARE * lasting) & _is_highest(jump, readings, NEAR // 2)
    )
    is_step &= np.minimum(window, np.minimum(places - start, end - places)) >= _FEWEST_FOR_A_RANGE
    by_range = np.where(is_step, np.minimum(sudden, lasting) / np.fmax(width, wandering), 0)

    scores = np.fmax(np.fmax(by_jump, by_range), 0)
    scores[np.minimum(places - start, end - places) < near] = 0
    scores[~_is_highest(scores, readings, NEAR)] = 0
    return Shifts(scores, before, after)


def _levels(values: Floats, starts: Ints, ends: Ints) -> Floats:
    """A low value, the median and a high value of each stretch."""

    def of(block: slice) -> Floats:
        stretches = ranges(values, starts[block], ends[block])
        outer = (_OUTER_SHARE * stretches.count).astype(np.intp)
        low, high = stretches.at(np.stack([outer, stretches.count - 1 - outer]))
        return np.stack([low, stretches.median(), high])

    parts = in_threads(of, window_blocks(len(values), int((ends - starts).max(initial=1))))
    return np.concatenate(parts, axis=1)


def _is_highest(amounts: Floats, readings: Readings, reach: int) -> Bools:
    """Whether each is the first of the highest within `reach` places of its series."""
    series = readings.each(np.arange(len(readings.sizes)))
    is_highest = np.ones(len(amounts), dtype=bool)
    for away in range(1, reach + 1):
        is_same = series[away:] == series[:-away]
        is_highest[away:] &= ~(is_same & (amounts[:-away] >= amounts[away:]))
        is_highest[:-away] &= ~(is_same & (amounts[away:] > amounts[:-away]))
    return is_highest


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
