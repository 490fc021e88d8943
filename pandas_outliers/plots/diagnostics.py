"""The kinds that show how a method works: "score", "influence" and "scalers"."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats
from ..detectors.detection import Detection
from ..detectors.regression.result import RegressionDetection
from ..scaling import METHODS, scale
from ..table import Request, Table
from . import marks, words
from .along import row_axis
from .axis import Axis
from .hist import bars
from .marks import Flags
from .parts import Canvas
from .scatter import Side, cloud
from .ticks import NumberFormat, RoundTicks
from .words import has_levels

_MOST_CUTOFFS = 12


def score(detection: Detection, canvas: Canvas) -> None:
    table, (ax,) = detection.table, canvas.panels([4.2])
    everyone = np.arange(len(table))
    if detection.judges_rows:
        rows, scores, flagged = everyone, detection.row_scores(), detection.rows
        cutoffs = np.unique(detection.cutoffs[np.isfinite(detection.cutoffs)])
    else:
        results = detection.results()
        rows = np.tile(everyone, len(results))
        scores = np.concatenate([np.zeros(0), *(result.scores for result in results)])
        flagged = np.concatenate([np.zeros(0, dtype=bool), *(result.mask for result in results)])
        cutoffs = np.unique([v.cutoff for v in results if v.cutoff is not None])
    if len(cutoffs) > _MOST_CUTOFFS:
        cutoffs = cutoffs[[0, -1]]
    side, value = Side.computed(f"{detection.name} score", scores), words.quantity("score", scores)
    if isinstance(detection, RegressionDetection):
        cloud(ax, detection, Side(*row_axis(table, ax.xaxis)), side, value, canvas)
        target, line = ax.yaxis, ax.axhline
    else:
        side.axis.dress(ax.xaxis, side.points, flagged)
        strip = bars(ax, side.points, flagged, canvas.style)
        hits, name = np.flatnonzero(flagged), words.rows(table)
        x, y = side.points[hits], np.full(len(hits), strip)
        flags = Flags(
            x,
            y,
            scores[hits],
            lambda i: name(rows[hits[i]]),
            lambda i: value(hits[i]),
            is_strip=True,
        )
        marks.flagged_points(ax, flags)
        target, line = ax.xaxis, ax.axvline
    for cutoff in marks.in_sight(target, cutoffs, side.points):
        line(cutoff, label="cutoff", **marks.BOUND_LINE)


def influence(detection: Detection, canvas: Canvas) -> None:
    regression = detection if isinstance(detection, RegressionDetection) else None
    if not regression or not regression.has_response:
        raise ValueError(
            "kind='influence' needs a regression, as in plot('cooks', y='price', kind='influence')."
        )
    (ax,) = canvas.panels([4.2])
    leverage, studentized = regression.diagnostic("leverage"), regression.diagnostic("studentized")
    x, y = Side.computed("leverage", leverage), Side.computed("studentized residual", studentized)
    cloud(ax, detection, x, y, words.quantity("residual", studentized), canvas)
    ax.axhline(0, color=marks.BOUND, linewidth=0.5)
    if regression.parts:
        with marks.keeping_the_frame(ax):
            _cooks_contours(ax, regression)


def _cooks_contours(ax: Any, regression: RegressionDetection) -> None:
    widest, highest = ax.get_xlim()[1], max(np.abs(ax.get_ylim()))
    for distance, dashes in {regression.cooks_cutoff: "--", 0.5: "-.", 1.0: ":"}.items():
        hat, curve = regression.cooks_contour(distance, widest)
        style = marks.BOUND_LINE | {"linestyle": dashes, "label": f"Cook's {distance:.2g}"}
        if (curve < highest).any():
            ax.plot(np.r_[hat, np.nan, hat], np.r_[curve, np.nan, -curve], **style)


def scalers(detection: Detection, canvas: Canvas) -> None:
    results = [result for result in detection.results() if not has_levels(result.column)]
    if not results:
        raise ValueError("kind='scalers' needs a numeric column. For categories, use 'counts'.")
    flags = [result.mask.sum() for result in results]
    results = [results[i] for i in np.sort(canvas.most_flagged(flags, 2, "columns"))]
    names = [words.short(result.column.name, 24) for result in results]
    values = pd.DataFrame({i: result.column.absolute.values for i, result in enumerate(results)})
    values = values.where(np.isfinite(values))
    flagged = np.any([result.mask for result in results], axis=0)
    views = {"unscaled": values.to_numpy()} | _scaled(values)
    if canvas.room(2 * len(views)) < 2 * len(views):
        raise ValueError(f"kind='scalers' draws {2 * len(views)} panels. Leave ax= out.")
    axes = canvas.panels([2.2] * 2 * len(views), 4, 3.1)
    for i, (method, scaled) in enumerate(views.items()):
        for ax, is_zoomed in zip(axes[2 * i : 2 * i + 2], (False, True), strict=True):
            _draw(ax, scaled, flagged, is_zoomed, canvas.style)
            canvas.name(ax, f"{method}, inliers" if is_zoomed else method)
            ax.tick_params(labelsize="x-small")
            for label, name in zip((ax.set_xlabel, ax.set_ylabel), names, strict=False):
                label(name, fontsize="small", parse_math=False)


def _scaled(values: pd.DataFrame) -> dict[str, Floats]:
    views = {}
    for method in METHODS:
        if method == "unit-norm" and values.shape[1] < 2:
            continue
        try:
            scaled = scale(
                Table(values, Request()),
                method=method,
                reference=None,
                inverse=False,
                feature_range=None,
            )
        except ValueError:
            # The data lies outside this method's domain.
            continue
        views[method] = scaled.to_numpy()
    return views


def _draw(ax: Any, scaled: Floats, flagged: Bools, is_zoomed: bool, style: dict[str, Any]) -> None:
    """No axis is compressed here: how far a scaler squashes the inliers is what this shows."""
    scaled = Axis("")(scaled[~flagged] if is_zoomed else scaled)
    x, flagged = scaled[:, 0], flagged[~flagged] if is_zoomed else flagged
    for target in (ax.xaxis, ax.yaxis):
        target.set_major_locator(RoundTicks())
        target.set_major_formatter(NumberFormat())
    if scaled.shape[1] == 2:
        y = scaled[:, 1]
        marks.plain_points(ax, x, y, flagged, {"s": 3} | style)
    else:
        y = np.full(len(x), bars(ax, x, flagged, style))
    ax.scatter(x[flagged], y[flagged], 14, color=marks.FLAGGED, marker="x", linewidth=1)
