"""A point per row on two axes, as scatter plots and diagnostics draw it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats
from ..detectors.detection import Detection
from ..detectors.findings import Findings
from ..table import Column
from . import marks, words
from .axis import Axis, LevelAxis, axis_for, level_axis
from .canvas import Canvas
from .labels import Flags
from .words import has_levels

# How far unflagged points scatter around their level, so that their number shows.
_JITTER = 0.3


class Side(NamedTuple):
    """One axis of a cloud, with each row's coordinate."""

    axis: Axis
    points: Floats

    @classmethod
    def of(cls, column: Column, transform: str | None = None, target: Any = None) -> "Side":
        if has_levels(column):
            return cls(*level_axis(column))
        axis = axis_for(column, transform, target)
        return cls(axis, axis(column.values))

    @classmethod
    def computed(cls, label: str, values: Floats) -> "Side":
        axis = Axis(label)
        return cls(axis, axis(values))

    def jittered(self, seed: int) -> Floats:
        if not isinstance(self.axis, LevelAxis):
            return self.points
        return self.points + np.random.default_rng(seed).uniform(-1, 1, len(self.points)) * _JITTER


def cloud(
    ax: Any,
    detection: Detection,
    x: Side,
    y: Side,
    value: Callable[[int], str],
    canvas: Canvas,
    result: Findings | None = None,
) -> None:
    """Points are flagged as their row is, or as its cell in `result`. Labels quote `value`."""
    flagged = result.mask if result else detection.rows
    scores = result.scores if result else detection.row_scores()
    x.axis.dress(ax.xaxis, x.points, flagged)
    y.axis.dress(ax.yaxis, y.points, flagged)
    unjudged = np.isnan(scores) if detection.judges_rows else False
    marks.plain_points(ax, x.jittered(0), y.jittered(1), flagged | unjudged, canvas.style)
    rows, name = np.flatnonzero(flagged), words.rows(detection.table)
    flags = Flags(
        x.points[rows],
        y.points[rows],
        scores[rows],
        lambda i: name(rows[i]),
        lambda i: value(rows[i]),
    )
    marks.flagged_points(ax, flags)
    if unplaced := np.count_nonzero(np.isnan(flags.x) | np.isnan(flags.y)):
        canvas.name(ax, f"{unplaced:,} not drawn, for a missing or infinite value")
