"""A point per row on two axes, which may stand for many columns."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, subsample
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

_SAMPLE = 20_000
# In standard deviations: where infinity is drawn, and the most that a value counts for.
_INFINITY, _FURTHEST = 1e3, 1e100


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


def principal_components(columns: Sequence[Column], flagged: Bools) -> Floats:
    """Of the standardized unflagged rows, with a 0/1 column per level. A gap counts as the mean."""
    ordinary = np.flatnonzero(~flagged)
    sample = ordinary[subsample(len(ordinary), _SAMPLE)]
    matrix = np.vstack([_features(column, sample) for column in columns]).T
    known = np.clip(matrix[sample], -_INFINITY, _INFINITY)
    # With more features than rows, the smaller of the two products gives the same directions.
    if known.shape[1] > len(known) >= 2:
        directions = known.T @ np.linalg.eigh(known @ known.T)[1][:, [-1, -2]]
        directions /= np.maximum(np.linalg.norm(directions, axis=0), np.finfo(float).tiny)
    else:
        directions = np.linalg.eigh(known.T @ known)[1][:, [-1, -2]]
    projected: Floats = (matrix @ directions).T
    return projected


def _features(column: Column, sample: Ints) -> Floats:
    """A row per feature. All the levels of a column together weigh as much as one number."""
    if has_levels(column):
        axis, places = level_axis(column)
        features = (places == np.arange(len(axis.names))[:, None]).astype(float)
    else:
        features = column.values[None, :]
    known = features[:, sample][:, np.isfinite(features[:, sample]).all(axis=0)]
    if not known.size:
        return np.zeros((1, len(column.series)))
    known = np.clip(known, -_FURTHEST, _FURTHEST)
    spread = np.sqrt(known.var(axis=1).sum()) or 1.0
    standard = np.clip((features - known.mean(axis=1)[:, None]) / spread, -_FURTHEST, _FURTHEST)
    np.copyto(standard, np.sign(features) * _INFINITY, where=np.isinf(features))
    return np.asarray(np.nan_to_num(standard, copy=False))
