"""The "scatter" kind: a point per row on two axes, which may stand for many columns."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.patches import Polygon

from ..arrays import Bools, Floats, Ints, pick, subsample
from ..detectors.detection import Detection
from ..detectors.findings import Findings
from ..detectors.regression.design import trend_axis
from ..detectors.regression.result import RegressionDetection
from ..table import Column
from . import marks, parts, words
from .along import row_axis
from .axis import Axis, LevelAxis, axis_for, level_axis
from .hist import histogram
from .marks import Flags
from .parts import MOST_PANELS, Canvas, Part
from .words import SAMPLED_POINTS, has_levels

# How far unflagged points scatter around their level, so that their number shows.
_JITTER = 0.3

# In standard deviations: where infinity is drawn, and the most that a value counts for.
_INFINITY, _FURTHEST = 1e3, 1e100

_MOST_CURVES, _MOST_RANGES = 12, 100
# An ellipse is worth seeing whole, so it may widen the frame by this share of the data's range.
_OUTLINE_REACH = 0.6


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
    """Of the standardized unflagged rows, with a 0/1 column per level. NaN counts as the mean."""
    ordinary = np.flatnonzero(~flagged)
    sample = ordinary[subsample(len(ordinary), SAMPLED_POINTS)]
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


def scatter(detection: Detection, canvas: Canvas) -> None:
    results = detection.results()
    if isinstance(detection, RegressionDetection) and detection.has_response:
        _regression(detection, canvas)
    elif any(result.predictors is not None for result in results):
        _against_expected(detection, canvas)
    elif len(results) < 2:
        raise ValueError(
            "kind='scatter' needs two numeric columns or categories. For one, use 'hist'."
        )
    elif len(results) == 2:
        _two_columns(detection, canvas)
    else:
        first, second = principal_components([r.column for r in results], detection.rows)
        x = Side.computed("first principal component", first)
        y = Side.computed("second principal component", second)
        cloud(canvas.panels([4.5])[0], detection, x, y, _blamed_cell(detection), canvas)


def _two_columns(detection: Detection, canvas: Canvas) -> None:
    (ax,), results = canvas.panels([4.5]), detection.results()
    x, y = (
        Side.of(result.column, result.transform, target)
        for result, target in zip(results, (ax.xaxis, ax.yaxis), strict=True)
    )
    texts = [words.cells(result.column) for result in results]
    cloud(ax, detection, x, y, lambda row: " and ".join(text(row) for text in texts), canvas)
    sides = zip(results, (x, y), (ax.xaxis, ax.yaxis), (ax.axvline, ax.axhline), strict=True)
    for result, side, target, line in sides:
        bounds = side.axis(Part(detection.table, result).bounds)
        for bound in marks.in_sight(target, bounds, side.points):
            line(bound, label="bounds", **marks.BOUND_LINE)
    outlines = detection.outlines()
    for outline in outlines if len(outlines) <= _MOST_CURVES else ():
        corners = np.column_stack([x.axis(outline[:, 0]), y.axis(outline[:, 1])])
        near = [
            marks.in_sight(target, [ends.min(), ends.max()], side.points, _OUTLINE_REACH)
            for target, side, ends in zip((ax.xaxis, ax.yaxis), (x, y), corners.T, strict=True)
        ]
        with marks.keeping_the_frame(ax):
            ax.add_patch(Polygon(corners, fill=False, label="cutoff", zorder=2, **marks.BOUND_LINE))
        if all(len(ends) == 2 for ends in near):
            ax.update_datalim(corners)
            ax.autoscale_view()


def _blamed_cell(detection: Detection) -> Callable[[int], str]:
    """From a flagged row to the cell that is most to blame, or else to its score."""
    culprits = detection.culprits()

    def text(row: int) -> str:
        blamed = [result for result in culprits if result.mask[row]]
        if not blamed:
            return words.quantity("score", detection.row_scores())(row)
        column = max(blamed, key=lambda result: result.scores[row]).column
        return f"{words.short(column.name, 20)} = {words.cells(column)(row)}"

    return text


def _regression(detection: RegressionDetection, canvas: Canvas) -> None:
    table, response = detection.table, detection.response.column
    predictors = [column for column in detection.selection.columns[1:] if column.holds_numbers]
    (ax,) = canvas.panels([4.5])
    if detection.is_trend:
        x = Side(*row_axis(table, ax.xaxis))
        if table.timeline.source is None:
            x = Side(x.axis, trend_axis(table))
    elif predictors:
        x = Side.of(predictors[0], target=ax.xaxis)
    else:
        x = Side.computed("fitted value", detection.diagnostic("fitted"))
    y = Side.of(response)
    if detection.response_formula is not None:
        y = Side.computed(words.short(detection.response_formula), detection.observed)

    is_simple = len(predictors) <= 1 and not detection.has_categories
    with marks.keeping_the_frame(ax):
        for rows, part in detection.parts[:_MOST_CURVES]:
            order = np.argsort(x.points[rows])[
                np.linspace(0, len(part.fitted) - 1, 300).astype(int)
            ]
            along, fitted = x.points[rows][order], part.fitted[order]
            if not is_simple and np.ptp(along) > 0:
                # With several predictors, draw the trend of the fitted values along this one.
                fitted = np.polynomial.Polynomial.fit(x.points[rows], part.fitted, 1)(along)
            ax.plot(along, y.axis(fitted), color=marks.BOUND, linewidth=1.3, label="fit")
    cloud(ax, detection, x, y, words.cells(response), canvas)


def _against_expected(detection: Detection, canvas: Canvas) -> None:
    shown = parts.columns(detection.table, detection.results(), canvas, MOST_PANELS)
    width, height = (7.5, 4.5) if len(shown) == 1 else (4.2, 3.4)
    axes = canvas.panels([height] * len(shown), 2 if len(shown) == 4 else 3, width)
    for ax, part in zip(axes, shown, strict=True):
        result = part.result
        if part.has_levels or result.expected is None:
            histogram(ax, part, {})
            continue
        axis = axis_for(result.column, result.transform)
        x = Side(
            replace(axis, label=f"expected {axis.label}"), axis(pick(result.expected, part.rows))
        )
        y = Side(axis, axis(result.column.values))
        cloud(ax, detection, x, y, part.value, canvas, result)
        with marks.keeping_the_frame(ax):
            equal = np.sort(words.glance(x.points))
            ax.plot(equal, equal, color=marks.BOUND, linewidth=0.7, label="as expected")
        hits = np.flatnonzero(result.mask)
        if result.bounds is not None and 0 < len(hits) <= _MOST_RANGES:
            lower, upper = (axis(pick(bound, hits)) for bound in result.bounds)
            with marks.keeping_the_frame(ax):
                style = {"color": marks.BOUND, "alpha": 0.4, "linewidth": 3}
                ax.vlines(x.points[hits], lower, upper, label="range within bounds", **style)
    parts.name_panels(canvas, shown)
