"""The "score" and "influence" kinds."""

from typing import Any

import numpy as np

from ..detectors.detection import Detection
from ..detectors.regression.result import RegressionDetection
from . import marks, words
from .along import row_axis
from .canvas import Canvas
from .cloud import Side, cloud
from .hist import bars
from .labels import Flags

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
