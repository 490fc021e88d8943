"""The "scatter" kind: two columns, a regression, or a projection of many columns."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from matplotlib.patches import Polygon

from ..arrays import pick
from ..detectors.detection import Detection
from ..detectors.regression.design import trend_axis
from ..detectors.regression.result import RegressionDetection
from . import marks, parts, words
from .along import row_axis
from .axis import axis_for
from .canvas import Canvas
from .cloud import Side, cloud, principal_components
from .hist import histogram
from .parts import Part

_MOST_PANELS, _MOST_CURVES, _MOST_RANGES = 6, 12, 100
# An ellipse is worth seeing whole, so it may widen the frame by this share of the data's range.
_OUTLINE_REACH = 0.6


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
    shown = parts.columns(detection.table, detection.results(), canvas, _MOST_PANELS)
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
