"""The "hist" kind: a histogram for each column or group."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Bools, Floats
from ..detectors.detection import Detection
from . import marks, parts, spread
from .axis import axis_for, is_free, set_scale
from .canvas import Canvas
from .counts import level_bars
from .parts import Part
from .ticks import NumberFormat, RoundTicks, Squeeze

_MOST_PANELS = 9
# As shares of the tallest bar: a bar too low to notice, and the strip of marks below the bars.
_LOW_BAR, _STRIP = 0.02, 0.045


def hist(detection: Detection, canvas: Canvas) -> None:
    shown = parts.columns_by_group(detection.table, detection.results(), canvas, _MOST_PANELS)
    width, height = (7.5, 3.8) if len(shown) < 2 else (4.2, 2.6)
    axes = canvas.panels([height] * len(shown), 2 if len(shown) == 4 else 3, width)
    for ax, part in zip(axes, shown, strict=True):
        histogram(ax, part, canvas.style)
    parts.name_panels(canvas, shown)


def histogram(ax: Any, part: Part, style: Mapping[str, Any]) -> None:
    if part.has_levels:
        level_bars(ax, part, 10)
        return
    axis = axis_for(part.result.column, part.result.transform)
    points = axis(part.result.column.values[part.rows])
    axis.dress(ax.xaxis, points, part.flagged)
    strip = bars(ax, points, part.flagged, style)
    for bound in marks.in_sight(ax.xaxis, axis(part.bounds), points):
        ax.axvline(bound, label="bounds", **marks.BOUND_LINE)
    marks.flagged_points(ax, part.flags(points, strip), spread.lone_piles(ax, part, points, strip))


def bars(ax: Any, points: Floats, flagged: Bools, style: Mapping[str, Any]) -> float:
    """Draw the histogram, and return the height of the strip for single points below it."""
    ax.set_ylabel("count")
    usable = spread.placeable(ax.xaxis, points)
    if not usable.any():
        return 0.0
    ordinary, suspects = points[usable & ~flagged], points[usable & flagged]
    defaults = {"bins": spread.bin_edges(ax.xaxis, points[usable]), "color": marks.DATA}
    # One outline draws much faster than many bars, which the caller's keywords may be meant for.
    defaults |= {"alpha": 0.8, "histtype": "bar" if style else "stepfilled"}
    heights, edges, _ = ax.hist(ordinary, **marks.styled(defaults, style))
    # The caller's keywords may have turned the counts into something else.
    if len(suspects) and not {"density", "cumulative", "weights"} & set(style):
        piled = heights + np.histogram(suspects, edges)[0]
        spread.fill_bins(ax, edges, heights, piled, marks.FLAGGED)
        heights = piled
    if not is_free(ax.yaxis):
        return float(ax.get_ylim()[0])
    tallest = linear = float(np.nanmax(heights, initial=0)) or 1.0
    squeeze = None
    if second := spread.below_tower(heights):
        linear = 1.1 * second
        set_scale(ax.yaxis, squeeze := Squeeze(0, 0, linear, tallest))
        ax.set_ylabel("count\n(tallest bar compressed)")
    is_low = np.r_[True, heights < _LOW_BAR * linear, True]
    spread.dots(ax, ordinary[is_low[np.searchsorted(edges, ordinary, "right")]], -_STRIP * linear)
    ax.set_ylim(-2 * _STRIP * linear, (1.3 if second else 1.05) * tallest)
    ax.yaxis.set_major_locator(RoundTicks(squeeze, whole=tallest >= 1))
    ax.yaxis.set_major_formatter(NumberFormat())
    return -_STRIP * linear
